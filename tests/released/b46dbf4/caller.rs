//! A program written against the second release. Never edit it: it has to keep compiling and passing.

use std::fmt::{Debug, Display};
use std::io;
use std::num::NonZeroU16;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hiveplan::{
    Approvals, Beeline, Disk, Dump, Effect, Entity, EntityType, Error, ErrorKind, Files, Finding,
    Hazard, HazardKind, Memory, Options, Pattern, Plan, Pool, Query, Report, Rewrite, Scope,
    Script, Server, ServerError, Source, Stage, Status, Step, Trigger, UnknownHazard, Version,
    Wait, Workspace,
};

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn is_portable<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
fn is_value<T: Eq + Ord + Clone>() {}
fn is_default<T: Default>() {}
fn is_shown<T: Display>() {}
fn is_copied<T: Copy + Send + Sync>() {}
fn is_error<T: std::error::Error + Send + Sync + 'static>() {}

/// A file system of the program's own.
struct Mounted(Memory);

impl Files for Mounted {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.0.list(folder)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.0.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.0.real_path(path)
    }
}

/// A server of the program's own, made of the model.
struct Rehearsed(Source);

impl Server for Rehearsed {
    fn dump(&mut self, _: Option<&str>) -> Result<Dump, ServerError> {
        Dump::parse(&self.0).map_err(ServerError::lost)
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        for statement in statements {
            let sql = Source::new("sql", statement);
            let after = hiveplan::rehearse(&sql, Some(&self.0), &Options::default());
            self.0 = Source::new("dump", &after.map_err(ServerError::refused)?);
            done();
        }
        Ok(())
    }

    fn metrics(&mut self) -> Option<Result<String, ServerError>> {
        None
    }
}

const PROJECT: &str = "\
policies: [{name: small, pools: '**', max_parallelism: 20}]
environments:
  prod:
    plans: plans
    url_variable: RELEASED_PROD_URL
    hive: 4
    schedule: {timezone: UTC, default: night, rules: [{plan: day, hours: '07:00-19:00'}]}
";

fn plan(name: &str, slots: u32) -> Source {
    let text = format!(
        "name: {name}\ndefault_pool: etl\npools:\n  \
         bi: {{fraction: 0.75, parallelism: {slots}, users: [ann], triggers: [slow]}}\n  \
         etl: {{fraction: 0.25, parallelism: 2}}\n\
         triggers:\n  slow: {{when: ELAPSED_TIME > 30s, do: move to etl}}\n"
    );
    Source::new(format!("plans/{name}.yaml"), &text)
}

fn files(day_slots: u32) -> Mounted {
    let all = [Source::new("hiveplan.yaml", PROJECT), plan("day", day_slots), plan("night", 4)];
    Mounted(all.into_iter().collect())
}

fn at_hour(hour: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_hours(24 * 20_000 + hour)
}

/// `folder` has this release's files.
pub(crate) fn run(folder: &Path) -> Outcome {
    is_portable::<(Approvals, Disk, Dump, Effect, Entity, EntityType, ErrorKind, Hazard)>();
    is_portable::<(HazardKind, Memory, Options, Pattern, Plan, Pool, Query, Report, Rewrite)>();
    is_portable::<(Scope, Script, Stage, Status, Step, Trigger, Wait)>();
    is_value::<(Entity, EntityType, HazardKind, Pattern, Query)>();
    is_default::<(Approvals, Disk, Memory, Options, Query, Scope, Status)>();
    is_copied::<(Workspace<'_>, Disk, ErrorKind, EntityType, HazardKind, Status, Version)>();
    let _ = [is_error::<Error>, is_error::<ServerError>, is_error::<UnknownHazard>];
    let _ = [is_shown::<Entity>, is_shown::<Hazard>, is_shown::<Pattern>, is_shown::<Wait>];
    reading()?;
    changing()?;
    rewriting()?;
    reporting(folder)
}

fn reading() -> Outcome {
    let (good, bad) = (files(8), files(21));
    let scope: Scope = Workspace::new(&good).scopes(&[], Some("prod"))?.remove(0);
    assert_eq!((scope.environment(), scope.due(at_hour(12))), (Some("prod"), Some("day")));
    assert_eq!(scope.files().collect::<Vec<&Path>>(), ["plans/day.yaml", "plans/night.yaml"]);
    let options: Options = scope.complete(Options::default());
    assert_eq!(options.hive, Some(Version::Hive4));

    let findings: Vec<Finding> = Workspace::new(&bad).check(&scope, &options)?;
    let breach = findings.iter().find(|finding| finding.rule() == "policy").ok_or("no breach")?;
    let _: (usize, Option<&str>) = (breach.column(), breach.advice());
    // Completed options bring the policies, also to plans that are only text.
    assert_eq!(hiveplan::compile(&[plan("day", 21)], &options).unwrap_err().findings().len(), 1);
    let broken = Workspace::new(&bad).plans(&scope, &options)?;
    assert_eq!(Script::new(&broken, None, &options).unwrap_err().kind(), ErrorKind::Invalid);

    let day: Plan = Workspace::new(&good).plans(&scope, &options)?.remove(0);
    assert_eq!(
        (day.name(), day.status(), day.default_pool()),
        ("day", Status::Enabled, Some("etl"))
    );
    let (path, bi): (&str, &Pool) = day.pools().next().ok_or("no pool")?;
    assert_eq!((path, bi.fraction(), bi.parallelism()), ("bi", 0.75, 8));
    assert_eq!(bi.triggers().collect::<Vec<&str>>(), ["slow"]);
    let (_, slow): (&str, &Trigger) = day.triggers().next().ok_or("no trigger")?;
    assert_eq!((slow.condition().as_str(), slow.moves_to()), ("ELAPSED_TIME > 30s", Some("etl")));
    let (ann, pool, order): (&Entity, Option<&str>, i32) = day.mappings().next().ok_or("none")?;
    assert_eq!((ann.kind(), ann.name(), pool, order), (EntityType::User, "ann", Some("bi"), 0));
    let mut query = Query::default();
    (query.user, query.groups) = ("ann".to_owned(), Vec::new());
    (query.application, query.requested_pool) = (None, None);
    assert_eq!(day.route(&query).as_deref(), Some("bi"));
    assert!(hiveplan::explain("root-sum").is_some());
    Ok(())
}

fn changing() -> Outcome {
    let files = files(8);
    let workspace = Workspace::new(&files);
    let scope = workspace.scopes(&[PathBuf::from("plans")], None)?.remove(0);
    let mut options = scope.complete(Options::default());
    (options.namespace, options.role, options.keep_old) = (None, None, Some(3));
    (options.prune, options.reload, options.guard) = (false, false, false);
    options.at = Some(at_hour(12));
    let plans = workspace.plans(&scope, &options)?;

    let empty = hiveplan::rehearse(&Source::new("sql", "SHOW RESOURCE PLANS;"), None, &options)?;
    let (mut server, mut approvals) =
        (Rehearsed(Source::new("dump", &empty)), Approvals::default());
    let script: Script = hiveplan::apply(&mut server, &plans, &options, &approvals)?;
    assert!(script.differs() && script.unknown().is_empty() && !script.reverse()?.sql().is_empty());
    assert!(hiveplan::activate(&mut server, &plans, "day", &options, &approvals)?.is_none());

    // At night the timetable has the smaller plan due.
    options.at = Some(at_hour(22));
    let sources = [plan("day", 8), plan("night", 4)];
    assert!(hiveplan::diff(&sources, &server.0, &options)?.contains("night ACTIVATE"));
    let dump: Dump = server.dump(None)?;
    let switch = Script::new(&plans, Some(&dump), &options)?;
    let step: &Step = switch.steps().last().ok_or("no step")?;
    assert!(
        step.sql().contains("ACTIVATE") && step.plan() == "night" && !step.hazards().is_empty()
    );
    let kill: &Hazard = switch.hazards().find(|each| each.kind().needs_allowing()).ok_or("none")?;
    assert!(matches!(kill.effect(), Effect::ParallelismLowered { from: 8, to: 4, .. }));
    assert_eq!((kill.kind(), kill.kind().name()), (HazardKind::KillsQueries, "kills-queries"));
    assert_eq!((kill.plan(), kill.only_if_active(), kill.names()), ("night", false, vec!["bi"]));
    let refusal = hiveplan::activate(&mut server, &plans, "night", &options, &approvals);
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Refused);
    assert!(hiveplan::status(Some(&switch), &[]).json().contains("\"matches_files\": false"));

    options.drain = true;
    let drained = Script::new(&plans, Some(&dump), &options)?;
    let stage: &Stage = &drained.stages()[0];
    let Wait { pool, at_most, slots, kill_limit, .. } = stage.waits()[0].clone();
    assert_eq!((pool.as_str(), at_most, slots, kill_limit), ("bi", 4, 8, None));
    assert!(stage.ams() == 14 && !stage.steps().is_empty());

    options.drain = false;
    approvals.allow = vec!["kills-queries:bi".parse::<Pattern>()?];
    (approvals.base, approvals.drain_timeout) = (Some(dump), Some(Duration::from_secs(1)));
    approvals.drain_wait = None;
    assert!(hiveplan::activate(&mut server, &plans, "night", &options, &approvals)?.is_some());
    let imported: Vec<Source> = hiveplan::import(&server.dump(None)?, &options)?;
    assert!(imported[1].name() == "night.yaml" && imported[1].text().contains("parallelism: 4"));

    let mut beeline = Beeline::new("jdbc:hive2://127.0.0.1:1").clone();
    (beeline.program, beeline.url) = (PathBuf::from("/no/beeline"), beeline.url.clone());
    (beeline.user, beeline.password_file, beeline.role) = (None, None, Some("admin".to_owned()));
    (beeline.arguments, beeline.timeout) = (Vec::new(), Duration::from_secs(1));
    let lost = hiveplan::apply(&mut beeline.connect()?, &plans, &options, &approvals);
    assert_eq!(lost.unwrap_err().kind(), ErrorKind::Usage);
    Ok(())
}

fn rewriting() -> Outcome {
    let options = Options::default();
    let sql = hiveplan::compile(&[plan("day", 9), plan("night", 4)], &options)?;
    let dump = hiveplan::rehearse(&Source::new("sql", &sql), None, &options)?;
    let files = files(8);
    let workspace = Workspace::new(&files);
    let scopes = workspace.scopes(&[], None)?;
    let adopted: Vec<Rewrite> =
        workspace.adopt(&scopes[0], &Dump::parse(&Source::new("dump", &dump))?, &options)?;
    assert_eq!(adopted[0].before().text(), plan("day", 8).text());
    assert_eq!(adopted[0].after().text(), plan("day", 9).text());
    let _: Vec<Rewrite> = workspace.factor(&scopes)?;

    let slip = plan("day", 8).text().replace("default_pool", "defualt_pool");
    let files: Memory = [Source::new("plans/day.yaml", &slip)].into_iter().collect();
    let fixed = Workspace::new(&files).fix(&[], None, &options)?;
    assert_eq!(fixed[0].after().text(), plan("day", 8).text());
    Ok(Rewrite::save_all(&[])?)
}

fn reporting(folder: &Path) -> Outcome {
    let (workspace, options) = (Workspace::new(&Disk), Options::default());
    let scope = workspace.scopes(&[folder.join("daytime.yaml")], None)?.remove(0);
    let plan = workspace.plans(&scope, &options)?.remove(0);
    let history = std::fs::read(folder.join("morning.csv"))?;
    let metrics = Source::new("jmx", &std::fs::read_to_string(folder.join("jmx.json"))?);
    let ten = NonZeroU16::new(10).ok_or("zero")?;
    let reports: [Report; 6] = [
        plan.show(),
        plan.tune(&history[..], &["etl: p95 wait < 1h"], &options)?,
        hiveplan::simulate(&[&plan], &history[..], &options)?,
        hiveplan::size(ten, 256 << 10, 60 << 10, 16, Some(&plan))?,
        workspace.capacity(&plan, &folder.join("cluster/cluster.yaml"), &options)?,
        hiveplan::status(None, &[metrics]),
    ];
    for report in reports {
        assert!(report.json().contains("\"version\": 1") && !report.to_string().is_empty());
    }
    let suggested: Source = hiveplan::suggest(&history[..], ten, "first", &[])?;
    assert!(suggested.text().contains("name: first"));
    Ok(())
}
