//! Random commands from three machines that share only the URL, some at once and some cut off.
//!
//! What each may do is worked out here from what was asked, with none of the product's code.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::proxy::{self, Fate, has};
use crate::record::{PROJECT, commit, machine, write_plan};
use crate::server::Hive;
use crate::support::cli::{Run, Scratch};

crate::on_both_servers!(three_machines_at_random);

const DRAIN: &str = "--drain --drain-wait 1ms";

/// The active plan's name and slots, and the slots of `day`.
fn live(hive: &Hive) -> (String, u64, u64) {
    let state = hive.state();
    let slots = |name: &str| {
        let pool = state[name].iter().find_map(|fact| fact.strip_prefix("pool a ")).unwrap();
        pool.split(' ').nth(1).unwrap().parse().unwrap()
    };
    let name = state.keys().find(|name| state[*name].contains("status ACTIVE")).unwrap();
    (name.clone(), slots(name), slots("day"))
}

fn three_machines_at_random(hive: &Hive) {
    // 200 are too slow to repeat on each server of the matrix, so it has a part for them.
    let steps = if std::env::var_os("LONG_TEAM_TRIAL").is_some() { 200 } else { 12 };
    let mut random = fastrand::Rng::with_seed(u64::from(hive.version));
    let [mut ci, mut cron, mut dba] = ["ci", "cron", "dora"].map(|user| machine(hive, user));
    // The connection is lost at the statement that brings this to 0.
    let fuse = Arc::new(AtomicUsize::new(usize::MAX));
    let burning = Arc::clone(&fuse);
    let url = proxy::start(&hive.url, move |call| {
        let is_on_a_plan = ["RESOURCE PLAN ", " POOL "].iter().any(|words| has(call, words))
            && !has(call, "hiveplan.run_")
            && !has(call, "SHOW ");
        if is_on_a_plan && burning.fetch_sub(1, SeqCst) == 1 {
            Fate::AnswerIsLost
        } else {
            Fate::Passes
        }
    });
    // ZooKeeper leads round the proxy, so no run is cut off there.
    let url = std::env::var(format!("HIVE{}_TEAM_URL", hive.version)).unwrap_or(url);
    for scratch in [&mut ci, &mut cron, &mut dba] {
        scratch.env.extend([
            ("HIVEPLAN_URL".into(), url.clone()),
            ("HIVEPLAN_CONNECT".into(), "direct".into()),
        ]);
    }
    ci.write("hiveplan.yaml", PROJECT);
    write_plan(&ci, "night", 3);

    let (mut hour, mut wanted, mut counts) = (12, 4, [0; 5]);
    for step in 0..steps {
        let at = format!("--at 2040-01-{:02}T{:02}:00", 1 + hour / 24 % 28, hour % 24);
        let run = |scratch: &Scratch, command: &str| scratch.run(&format!("{command} {DRAIN}"));
        let (kind, slots) = (if step == 0 { 0 } else { random.usize(..7) }, random.u64(2..9));
        let (who, command) = match kind {
            0 | 1 => {
                wanted = slots;
                write_plan(&ci, "day", slots);
                commit(&ci, "Slots\\n\\nHiveplan-Allow: rolled-back");
                (&ci, format!("apply {at}"))
            }
            2 => (&cron, format!("activate --due {at}")),
            3 => (&dba, format!("override --set a.parallelism={slots} --for 5h {at}")),
            4 => (&dba, format!("override --end {at}")),
            5 => (&dba, format!("activate night {at}")),
            _ => (&dba, "rollback --allow drops-plan".to_owned()),
        };
        // The first `apply` has created the plans.
        if kind == 6 && counts[0] < 2 {
            continue;
        }
        let trouble = if step == 0 { 0 } else { random.usize(..4) };
        let mut first: Run = if trouble == 1 {
            std::thread::scope(|scope| {
                let beside = scope.spawn(|| run(&cron, &format!("activate --due {at}")));
                let own = run(who, &command);
                beside.join().unwrap().exits(0);
                own
            })
        } else {
            fuse.store(if trouble == 2 { random.usize(1..14) } else { usize::MAX }, SeqCst);
            run(who, &command)
        };
        fuse.store(usize::MAX, SeqCst);
        let has_yielded = first.stderr.contains("another run is changing");
        let is_cut_off = first.stderr.contains("connection to HiveServer2 is lost");
        counts[3] += usize::from(has_yielded);
        counts[4] += usize::from(is_cut_off);
        if has_yielded || is_cut_off || kind == 2 && trouble == 1 {
            first = run(who, &command);
        }
        let case = format!("step {step}: {command}\n{}", first.all());
        let may_refuse = ["Name the one to undo", "no change was undone", "would take it away"];
        if kind == 6 && first.code == 4 && may_refuse.iter().any(|words| case.contains(words)) {
            counts[2] += 1;
            continue;
        }
        let kills =
            |line: &str| line.contains("kills-queries") && !line.ends_with("is active by then)");
        assert!(first.code == 0 && !case.lines().any(kills), "{case}");

        let (name, active_slots, day) = live(hive);
        assert!(!name.contains("drain_stage"), "{name} after {case}");
        match kind {
            0 | 1 => assert_eq!(day, wanted, "{case}"),
            3 => assert!(name.contains("override") && active_slots == slots, "{case}"),
            4 => assert!(!name.contains("override"), "{case}"),
            5 => assert_eq!(name, "night", "{case}"),
            _ => {}
        }
        counts[0] += usize::from(kind < 2 && first.stdout.starts_with("Applied"));
        counts[1] += usize::from(kind == 6 && first.stdout.starts_with("Undid"));
        hour += random.u64(..4);
    }
    // It refuses a plan that is not as the record has it.
    write_plan(&ci, "day", 40);
    ci.run(&format!("apply {DRAIN}")).ok();
    println!(
        "Hive {}: applies, rollbacks, refused rollbacks, races lost and cuts: {counts:?}",
        hive.version
    );
}
