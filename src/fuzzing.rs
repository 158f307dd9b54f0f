//! What must hold for any bytes at all. The targets in .fuzz/ call these, and each panics on a fault.

#![expect(clippy::missing_panics_doc, reason = "to panic is their job")]

use std::path::Path;
use std::sync::LazyLock;

use crate::diagnostic::decode;
use crate::dump::{Dump, read_dump};
use crate::history::{CACHE_COUNTERS, Wanted, read_groups, read_history};
use crate::hive::statement::Statement;
use crate::hive::trigger::{Action, Condition, Counter, CounterKind};
use crate::hive::version::{Target, Version};
use crate::hiveql::{Command, print, read_script};
use crate::migrate::Irreversible;
use crate::pipeline::{self, Problem, Request};
use crate::plan::{Plan, units};
use crate::report::{self, simulation::Simulation};
use crate::simulate::{Rules, replay};
use crate::source::Source;

static DAYTIME: LazyLock<Vec<Plan>> = LazyLock::new(|| {
    let source = Source::new("daytime.yaml", include_str!("../plans/daytime.yaml"));
    pipeline::load(&[source], &|_| Err(String::new()), None).valid().unwrap()
});

fn text(bytes: &[u8]) -> Option<Source> {
    decode("input", bytes).map_err(|finding| report::findings::human(&[finding])).ok()
}

fn statements_in(source: &Source) -> Vec<Statement> {
    let commands = read_script(source, Target::Both).into_iter();
    let statements = commands.filter_map(|command| match command.value {
        Command::Statement(statement) => Some(statement),
        _ => None,
    });
    statements.collect()
}

/// Each statement that can be printed reads back as itself, and what a script leaves can be migrated.
pub fn statements(bytes: &[u8]) {
    let Some(script) = text(bytes) else { return };
    for statement in statements_in(&script) {
        if let Ok(printed) = print(&statement) {
            assert_eq!(statements_in(&Source::new("printed", &printed)), [statement], "{printed}");
        }
    }
    let request = Request { hive: Some(Version::Hive3), ..Request::default() };
    let rehearsal = pipeline::rehearse(&script, None, &request, true).unwrap();
    report::findings::human(&rehearsal.findings);
    report::rehearsal::human(&rehearsal);
    dumps(rehearsal.dump().as_bytes());
}

/// A condition or an action means the same once stored, and a limit once written for people.
pub fn triggers(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(condition) = Condition::read(&text, Target::Both) {
        assert_eq!(Condition::read(&condition.to_string(), Target::Both), Ok(condition));
    }
    if let Some(action) = Action::read(&text, Target::Both) {
        assert_eq!(Action::read(&action.to_string(), Target::Both), Some(action));
    }
    for kind in [CounterKind::Time, CounterKind::Size, CounterKind::Custom] {
        if let Ok(amount) = units::amount(text.rsplit('>').next().unwrap(), kind) {
            assert_eq!(units::amount(&units::readable(amount, kind), kind), Ok(amount));
        }
    }
}

/// A dump is refused, or can be imported and migrated from, and that undone.
pub fn dumps(bytes: &[u8]) {
    let Some(source) = text(bytes) else { return };
    let dump = match read_dump(&source, &[]) {
        Ok(dump) => dump,
        Err(finding) => return drop(report::findings::human(&[finding])),
    };
    let plans = dump.plans(None);
    let names: Vec<&str> = plans.keys().map(String::as_str).collect();
    for file in pipeline::import(&plans, &names, dump.target, Path::new(""), "") {
        let findings = report::findings::human(&file.findings);
        assert!(file.findings.iter().all(|finding| finding.rule() != "yaml-syntax"), "{findings}");
    }
    migrate_from(&dump);
}

fn migrate_from(dump: &Dump) {
    let request = Request { prune: true, keep_old: Some(0), ..Request::default() };
    let scripts = pipeline::script(&DAYTIME, Some(dump), &request)
        .and_then(|script| Ok([script.reversed()?, script]));
    match scripts {
        Ok(scripts) => scripts.iter().for_each(|script| drop(report::sql::script(script).unwrap())),
        Err(Problem::Bug(bug) | Problem::Irreversible(Irreversible::Bug(bug))) => {
            panic!("{bug}\n{}", dump.span.source.text());
        }
        Err(_) => {}
    }
}

/// A history is refused, or each of its queries is routed once in a replay.
pub fn history(bytes: &[u8]) {
    let groups = text(bytes).and_then(|source| read_groups(&source).ok());
    let counters = ["HDFS_BYTES_READ", CACHE_COUNTERS[0], CACHE_COUNTERS[1]]
        .map(|name| Counter::read(name, Target::Both).unwrap());
    let wanted = Wanted { renames: &[], counters: &counters, groups: groups.as_ref() };
    let Ok(history) = read_history(bytes, &wanted) else { return };
    let outcomes =
        [(Version::Hive3, false), (Version::Hive4, true)].map(|(version, delayed_move)| {
            let rules = Rules { version, delayed_move, allow_any_pool: true };
            let outcome = replay(&DAYTIME[0], &DAYTIME[0].lower(), &history, rules, &|_| {});
            let routed: usize = outcome.pools.values().map(|pool| pool.queries).sum();
            assert_eq!(routed + outcome.unmanaged.queries, history.queries.len());
            outcome
        });
    Simulation::new(&history, outcomes.into(), Vec::new()).text();
}

#[test]
fn the_seeds_and_all_that_the_fuzzer_has_found_hold() {
    let checks: [fn(&[u8]); 4] = [statements, triggers, dumps, history];
    for (target, check) in ["statements", "triggers", "dumps", "history"].into_iter().zip(checks) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/fuzz").join(target);
        let inputs = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        assert!(inputs.map(|path| check(&std::fs::read(path).unwrap())).count() > 0, "{target}");
    }
}
