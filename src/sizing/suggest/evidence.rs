//! A suggestion as a plan file, with the figures behind each choice in its comments.

use itertools::Itertools as _;

use super::options::Kill;
use super::proposal::Proposal;
use super::split::{QueuedQuery, waits};
use crate::hive::trigger::CounterKind;
use crate::plan::units::readable;
use crate::plan::yaml::{PlanFile, Yaml, pool_path};
use crate::sizing::history::WORK_COLUMNS;
use crate::sizing::simulate::results::Spread;
use crate::text::{count, whole_duration};

/// A query is a runaway at this many times the longest of the history.
const RUNAWAY_FACTOR: i64 = 3;
const LIMITS_MIN: [i64; 9] = [10, 15, 30, 60, 120, 240, 480, 720, 1440];
const LEAST_WEIGHT: f64 = 5.0;

/// `verdict` says why there are so many pools.
#[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
pub(super) fn plan_file(proposal: &Proposal<'_>, verdict: &[String]) -> PlanFile {
    let (mut file, ams) = (proposal.skeleton(), proposal.ams());
    let (queries, until_killed) = (proposal.queries(), proposal.queries_until_killed());
    let (work, measure) = work(proposal, &queries);
    let wanted = proposal.slots.iter().zip(&work);
    let wanted = wanted.map(|(&slots, work)| work.max(slots as f64 / ams as f64)).collect_vec();
    let mut in_one_pool = vec![Vec::new(); proposal.slots.len()];
    for (query, wait) in waits(until_killed.iter(), ams) {
        in_one_pool[query.rank].push(wait);
    }
    let mut table = vec![format!(
        "{:<12} {:>8}  {:>24}  {:>24}",
        "", "queries", "wait here: p50, p95, max", "in one shared pool"
    )];
    for (index, (pool, &slots)) in proposal.pool_names().iter().zip(&proposal.slots).enumerate() {
        let is_here = |query: &&QueuedQuery| query.rank == index;
        let mut runs =
            queries.iter().filter(is_here).map(|query| query.run_ms.into()).collect_vec();
        let run = Spread::of(&mut runs);
        let here = waits(until_killed.iter().filter(is_here), slots).map(|(_, wait)| wait);
        let here = Spread::of(&mut here.collect_vec());
        let [shown_here, shown_shared] = [here, Spread::of(&mut in_one_pool[index])]
            .map(|wait| [wait.p50, wait.p95, wait.max].map(whole_duration).join(", "));
        table.push(format!("{pool:<12} {:>8}  {shown_here:>24}  {shown_shared:>24}", runs.len()));

        file.line(pool_path(pool, &[])).explain(&format!(
            "{} queries; half run within {}, 95% within {}, and the longest took {}.",
            runs.len(),
            whole_duration(run.p50),
            whole_duration(run.p95),
            whole_duration(run.max)
        ));
        let percent = 100.0 * wanted[index] / wanted.iter().sum::<f64>();
        let weight = (percent / LEAST_WEIGHT).round().max(1.0) * LEAST_WEIGHT;
        let why = format!(
            "{:.0}% of all {measure}, and {slots} of {}",
            100.0 * work[index],
            count(ams, "slot")
        );
        file.set(pool_path(pool, &["weight"]), Yaml::plain(&weight)).beside =
            Some(PlanFile::comment(&why));
        file.line(pool_path(pool, &["parallelism"])).beside =
            Some(PlanFile::comment(&format!("95% wait at most {}", whole_duration(here.p95))));
        if proposal.kill != Kill::Never {
            add_trigger(&mut file, proposal, index, &queries);
        }
    }
    let mut header = vec![format!(
        "Suggested from {} queries over {}, for {}.",
        queries.len(),
        whole_duration(proposal.history.span_ms()),
        count(ams, "Tez AM")
    )];
    header.extend_from_slice(verdict);
    header.push(String::new());
    header.extend(table);
    header.push(String::new());
    header.push(
        "Each query is taken to run as long as it did. Replay another day with `hiveplan simulate`."
            .to_owned(),
    );
    header.extend_from_slice(&proposal.history.notes);
    file.header = header.iter().map(|line| PlanFile::comment(line)).collect();
    file
}

/// Each pool's part of all work, and what that is measured in.
#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
fn work(proposal: &Proposal<'_>, queries: &[QueuedQuery]) -> (Vec<f64>, &'static str) {
    let task_ms = proposal.history.counters.get(WORK_COLUMNS[0]);
    let mut work = vec![0.0; proposal.slots.len()];
    for (query, past) in queries.iter().zip(&proposal.history.queries) {
        work[query.rank] += match task_ms {
            Some(times) => times[past.row as usize].max(0) as f64,
            None => query.run_ms.into(),
        };
    }
    let total = work.iter().sum::<f64>().max(1.0);
    let parts = work.iter().map(|part| part / total).collect();
    (parts, if task_ms.is_some() { "task time" } else { "run time" })
}

fn add_trigger(file: &mut PlanFile, proposal: &Proposal<'_>, pool: usize, queries: &[QueuedQuery]) {
    // Each is a pool and a run time.
    let finished = || queries.iter().map(|query| (query.rank, i64::from(query.run_ms)));
    let running = || {
        let run_times = proposal.history.running.iter().map(|query| query.run_ms);
        proposal.routes_of_running.iter().copied().zip(run_times)
    };
    // Anybody may turn up in the default pool.
    let may_meet = |(own, _): &(usize, i64)| *own == pool || pool == proposal.default;
    let longest_finished = finished().filter(may_meet).map(|(_, run)| run).max().unwrap_or(0);
    let longest = running().filter(may_meet).map(|(_, run)| run).fold(longest_finished, i64::max);

    let minutes = LIMITS_MIN.into_iter().chain((1..).map(|days| days * 1440));
    let usual = minutes.map(|minutes| minutes * 60_000).find(|&ms| ms >= RUNAWAY_FACTOR * longest);
    let Some(limit) = usual.into_iter().chain(proposal.kill.limit()).min() else { return };
    let why = if Some(limit) == proposal.kill.limit() {
        let own = || finished().chain(running()).filter(|(own, _)| *own == pool);
        let killed = own().filter(|(_, run)| *run > limit).count();
        format!("As the goal asks. It would have killed {killed} of {}.", own().count())
    } else {
        format!(
            "At least {RUNAWAY_FACTOR} times the longest that it may meet, {}{}.",
            whole_duration(longest),
            if longest > longest_finished { ", which had not ended" } else { "" }
        )
    };

    let pool = proposal.pool_names()[pool];
    let name = format!("{pool}_runaway");
    let key = |keys: &[&str]| {
        ["triggers", &name].iter().chain(keys).map(|key| (*key).to_owned()).collect()
    };
    let condition = format!("EXECUTION_TIME > {}", readable(limit, CounterKind::Time));
    file.line(key(&[])).explain(&why);
    file.set(key(&["when"]), Yaml::text(&condition));
    file.set(key(&["do"]), Yaml::text("kill"));
    file.set(pool_path(pool, &["triggers"]), Yaml::texts([&name]));
}
