//! From valid plans and a dump to a migration with all that a session needs round it.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::due::{choose_active, wrong_active};
use super::reverse::reverse;
use super::section::Section;
use super::stages::{Stage, stages};
use super::{Bug, Goal, Irreversible, Migration, Step, Strategy, guard, migrate};
use crate::change::drain::Wait;
use crate::change::options::{Mismatch, Options};
use crate::hive::database::Database;
use crate::hive::dump::Dump;
use crate::hive::hiveql::{WITHOUT_JOBS, literal, set_namespace, set_role};
use crate::hive::names::{
    ANY_POOL_SETTING, DEFAULT_NAMESPACE, NAMESPACE_SETTING, QUEUE_SETTING, is_copy,
};
use crate::hive::statement::{Edit, Statement};
use crate::hive::stored::active_plan;
use crate::hive::version::{Target, Version};
use crate::plan::policy::breaches;
use crate::plan::{Plan, failed_tests};
use crate::text::diagnostic::{self, Finding};

/// A migration, with all that a session needs round it.
#[derive(Clone, Debug)]
pub struct Script {
    /// With a drain, all of its stages in one.
    pub(crate) migration: Migration,
    /// Empty without a drain.
    pub(crate) stages: Vec<Stage>,
    declared: BTreeSet<String>,
    pub(crate) strategy: Strategy,
    pub(crate) options: Options,
    /// With none, nothing is known of what runs on the server.
    pub(crate) dump: Option<Dump>,
    pub(crate) warnings: Vec<String>,
    /// What may differ without the dump showing it.
    pub(crate) unknown: Vec<String>,
    /// Why the plan that is active at the end is the wrong one, where no file says which is right.
    pub(crate) wrong_active: Option<String>,
}

#[derive(Debug)]
pub(crate) enum ScriptError {
    Findings(Vec<Finding>),
    Mismatch(Mismatch),
    Bug(Bug),
}

impl Script {
    /// Whether the live plans differ from the wanted ones, as `diff --check` decides it.
    #[must_use]
    pub fn differs(&self) -> bool {
        self.migration.differs() || self.wrong_active.is_some()
    }

    /// Each stage and its waits. Without a drain, the whole migration is the only one.
    pub(crate) fn parts(&self) -> Vec<(&Migration, &[Wait])> {
        if self.stages.is_empty() {
            return vec![(&self.migration, &[])];
        }
        self.stages.iter().map(|stage| (&stage.migration, stage.waits())).collect()
    }

    /// One stage as a script of its own.
    pub(crate) fn of_stage(&self, stage: &Stage) -> Self {
        Self { migration: stage.migration.clone(), stages: Vec::new(), ..self.clone() }
    }

    pub(crate) fn declares(&self, plan: &str) -> bool {
        self.declared.contains(plan)
    }

    pub(crate) fn any_declared(&self) -> Option<&str> {
        self.declared.first().map(String::as_str)
    }

    /// The most Tez AMs that any stage needs, if there are several.
    pub(crate) fn peak_ams(&self) -> Option<i64> {
        self.stages.iter().map(Stage::ams).max().filter(|_| self.stages.len() > 1)
    }

    /// All that a reader must be warned of.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().chain(&self.unknown).chain(&self.wrong_active)
    }

    /// What to say when nothing differs.
    pub(crate) fn all_clear(&self) -> &'static str {
        if self.unknown.is_empty() {
            "No differences"
        } else {
            "Nothing differs that the dump shows, but some of it is unknown"
        }
    }

    /// All that a script for a person starts with.
    pub(crate) fn opening(&self) -> Vec<Section> {
        let mut sections = self.preamble();
        if let Some(dump) = self.dump.as_ref().filter(|_| self.options.guard) {
            sections.extend(guard::setting(dump));
            sections.push(guard::section(&self.migration, dump, self.options.namespace.as_deref()));
        }
        if sections
            .iter()
            .flat_map(|section| &section.statements)
            .any(|text| text.starts_with("SELECT"))
        {
            sections.insert(
                0,
                Section::new(
                    "These keep the queries below from becoming cluster jobs.",
                    WITHOUT_JOBS,
                ),
            );
        }
        let role = self
            .options
            .role
            .iter()
            .map(|role| Section::new("Statements on plans need this role.", [set_role(role)]));
        role.chain(sections).collect()
    }

    /// What has to run first in each session, once it has its role and starts no jobs.
    pub(crate) fn preamble(&self) -> Vec<Section> {
        let encoding = self.migration.steps.iter().any(|step| !step.sql.is_ascii()).then(|| {
            let reason = "This stops a Beeline that would garble names. If it fails, set JAVA_TOOL_OPTIONS=-Dfile.encoding=UTF-8.";
            Section::new(reason, ["SELECT assert_true('é' = '\\u00e9') AS reads_utf8"])
        });
        self.namespace_section().into_iter().chain(encoding).collect()
    }

    /// An authorizer refuses to SET the namespace, so a session is only checked where that will do.
    fn namespace_section(&self) -> Option<Section> {
        const REASON: &str = "Run this on a HiveServer2 that serves this namespace.";
        if self.strategy.server.target == Target::Only(Version::Hive3) {
            return None;
        }
        let dump = self.dump.as_ref();
        // A dump from SHOW may have entered its namespace.
        let stated =
            dump.filter(|dump| !dump.gaps.is_from_show || self.options.namespace.is_none());
        let home = stated.and_then(|dump| dump.settings.get(NAMESPACE_SETTING)?.as_deref());
        if let Some(asked) = self.options.namespace.as_deref().filter(|&asked| Some(asked) != home)
        {
            return Some(Section::new(REASON, [set_namespace(asked)]));
        }
        // Servers that share a metastore may start their sessions in any of its namespaces.
        let (home, all) = (dump?.home_namespace(), &dump?.namespaces);
        let is_in_doubt = self.options.namespace.is_some()
            || home != DEFAULT_NAMESPACE
            || all.keys().flatten().any(|name| name != home);
        let check = format!(
            "SELECT assert_true('${{hiveconf:{NAMESPACE_SETTING}}}' = {}) AS in_namespace",
            literal(home)
        );
        is_in_doubt.then(|| Section::new(REASON, [check]))
    }

    /// The script that undoes this one, behind a guard if the server has the `sys` tables for one.
    pub(crate) fn rollback(&self) -> Result<Self, Irreversible> {
        let mut rollback = self.reversed()?;
        rollback.options.guard = self.dump.as_ref().is_some_and(|dump| !dump.gaps.is_from_show);
        Ok(rollback)
    }

    /// The script that undoes this one once it has run.
    pub(crate) fn reversed(&self) -> Result<Self, Irreversible> {
        let unseen =
            self.dump.iter().flat_map(|dump| dump.unseen_plans(self.options.namespace.as_deref()));
        let mut lost =
            unseen.filter(|name| !is_copy(name) && !self.migration.after.contains_key(name));
        if let Some(plan) = lost.next() {
            return Err(Irreversible::Unshown(plan));
        }
        let migration = reverse(&self.migration, &self.strategy)?;
        let mut reversed =
            Self { migration, stages: Vec::new(), wrong_active: None, ..self.clone() };
        reversed.options.drain = false;
        let creates_mapping = |step: &Step| {
            matches!(step.statement, Statement::Edit { edit: Edit::CreateMapping { .. }, .. })
        };
        let is_from_show = self.dump.as_ref().is_some_and(|dump| dump.gaps.is_from_show);
        if is_from_show && reversed.migration.steps.iter().any(creates_mapping) {
            let warning = "SHOW did not tell the order of the mappings that this creates again, so they get order 0";
            reversed.migration.steps[0].comments.insert(0, format!("Mind: {warning}."));
            reversed.warnings.push(warning.to_owned());
        }
        Ok(reversed)
    }
}

impl Script {
    /// With no dump, the script is for a server that has none of the plans.
    pub(crate) fn of(
        plans: &[Plan],
        dump: Option<&Dump>,
        options: &Options,
    ) -> Result<Self, ScriptError> {
        options.check(dump).map_err(ScriptError::Mismatch)?;
        let mut goals: Vec<Goal<'_>> = plans.iter().map(Goal::declared).collect();
        let mut failures = plans
            .iter()
            .zip(&goals)
            .flat_map(|(plan, goal)| failed_tests(plan, &goal.plan))
            .chain(plans.iter().flat_map(|plan| breaches(plan, &options.policies)))
            .collect_vec();
        if !failures.is_empty() {
            diagnostic::sort(&mut failures);
            return Err(ScriptError::Findings(failures));
        }
        let target = options.target(dump).unwrap_or_else(|| declared_target(plans));
        let strategy = Strategy {
            server: options.server(dump, target),
            tries_names: dump.is_none_or(|dump| dump.database != Database::DerbyOrPostgres),
            prune: options.prune,
            keep_old: options.keep_old,
            reload: options.reload,
            supervised: options.supervised,
        };
        let namespace = options.namespace.as_deref();
        let live = dump.map(|dump| dump.plans(namespace)).unwrap_or_default();
        let is_real = dump.is_some_and(|dump| !dump.is_from_plans && !dump.gaps.is_unlisted);
        let is_chosen = is_real || options.activates.is_some();
        let timing =
            is_chosen.then(|| choose_active(&mut goals, active_plan(&live), options)).flatten();
        let former = goals
            .iter()
            .filter_map(|goal| goal.renamed_from.filter(|_| !live.contains_key(&goal.name)));
        let compared: BTreeSet<&str> =
            goals.iter().map(|goal| goal.name.as_str()).chain(former).collect();
        if let Some(dump) = dump {
            dump.tells_about(namespace, compared.iter().copied())
                .map_err(|finding| ScriptError::Findings(vec![finding]))?;
        }
        let mut migration = migrate(live, &goals, &strategy).map_err(ScriptError::Bug)?;
        let stages = options.drain.then(|| stages(&migration, &goals, &strategy)).transpose();
        let stages = stages.map_err(ScriptError::Bug)?.unwrap_or_default();
        if let Some(last) = stages.last() {
            migration.steps = stages.iter().flat_map(Stage::steps).cloned().collect();
            migration.after.clone_from(&last.migration.after);
        }
        // Every other plan is left alone by an activation, which is not worth a word.
        migration.notes.retain(|_| options.activates.is_none());
        migration.notes.extend(drain_notes(&migration, &stages));
        let any_pool = dump.and_then(|dump| dump.settings.get(ANY_POOL_SETTING)?.as_deref());
        let is_porous =
            stages.len() > 1 && any_pool.is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let mut warnings = dump.map(|dump| warnings(dump, options, &migration)).unwrap_or_default();
        warnings.extend(timing);
        warnings.extend(
            dump.and_then(|dump| breaks_manager(dump, &migration)).map(|cause| cause.to_string()),
        );
        warnings.extend(is_porous.then(|| format!(
            "{ANY_POOL_SETTING} is on, so a client that names a draining pool with wmPool still gets in, and its query may be killed"
        )));
        Ok(Self {
            warnings,
            stages,
            declared: goals.iter().map(|goal| goal.name.clone()).collect(),
            unknown: dump.map(|dump| dump.blind_spots(namespace, &compared)).unwrap_or_default(),
            wrong_active: wrong_active(active_plan(&migration.after), &goals, options)
                .filter(|_| is_real),
            migration,
            strategy,
            options: options.clone(),
            dump: dump.cloned(),
        })
    }
}

/// On 3.1.3 and 4.0.1, `WorkloadManager` takes a plan's list of pools without asking whether it has one.
#[derive(Debug, thiserror::Error)]
#[error(
    "plan `{0}` has no pools, and would crash this server's workload manager as it becomes active; give it one pool with no mapping"
)]
pub(crate) struct BreaksManager(String);

pub(crate) fn breaks_manager(dump: &Dump, migration: &Migration) -> Option<BreaksManager> {
    let has_manager =
        dump.settings.get(QUEUE_SETTING)?.as_deref().is_some_and(|queue| !queue.is_empty());
    let (name, plan) = active_plan(&migration.after).zip(migration.active_after())?;
    let goes_live = migration.changed_plans().contains(&name);
    (has_manager && goes_live && plan.pools.is_empty()).then(|| BreaksManager(name.to_owned()))
}

fn drain_notes(migration: &Migration, stages: &[Stage]) -> Vec<String> {
    let unfinished = migration.is_in_drain().then_some(
        "the active plan is a stage of a drain that has not finished; `hiveplan apply --drain` carries on from it",
    );
    let by_name = (stages.len() > 1).then_some(
        "while pools drain, the others have smaller shares, and a client that asks for a draining pool with wmPool runs unmanaged",
    );
    unfinished.into_iter().chain(by_name).map(str::to_owned).collect()
}

/// A script has to run only where all its plans can.
fn declared_target(plans: &[Plan]) -> Target {
    plans.iter().filter_map(|plan| plan.hive).all_equal_value().ok().into()
}

fn warnings(dump: &Dump, options: &Options, migration: &Migration) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(stated) = options.hive.filter(|&stated| !dump.target.includes(stated)) {
        warnings
            .push(format!("the dump is not from {stated}, so the plans must suit both versions"));
    }
    let in_use =
        dump.namespaces.iter().filter(|(_, plans)| plans.keys().any(|name| !is_copy(name)));
    let others = in_use
        .filter_map(|(name, _)| name.as_deref())
        .filter(|name| *name != dump.home_namespace())
        .join(", ");
    if options.namespace.is_none() && !others.is_empty() {
        let home = dump.home_namespace();
        warnings.push(format!("this is for the namespace {home}, and the server also has plans in {others}; choose with --namespace"));
    }
    let outgoing =
        active_plan(&migration.before).filter(|&name| active_plan(&migration.after) != Some(name));
    if let Some(name) =
        outgoing.filter(|name| dump.unseen_plans(options.namespace.as_deref()).contains(*name))
    {
        warnings.push(format!("the dump does not show the active plan `{name}`, so the hazards of leaving it are not known"));
    }
    warnings
}
