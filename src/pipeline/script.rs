//! From valid plans and a dump to a migration with all that a session needs round it.

use itertools::Itertools as _;

use super::{Problem, Request, guard};
use crate::dump::{Dump, Gaps};
use crate::hive::names::{NAMESPACE_SETTING, is_copy};
use crate::hive::statement::{Edit, Statement};
use crate::hive::stored::active_plan;
use crate::hive::version::{Target, Version};
use crate::hiveql::print;
use crate::migrate::{Bug, Goal, Irreversible, Migration, Settings, Step, migrate, reverse};
use crate::plan::Plan;

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub migration: Migration,
    pub settings: Settings,
    /// The namespace that the session must be set to.
    pub namespace: Option<String>,
    /// The value of the `sys` tables' `ns` column, where they have one.
    dumped_namespace: Option<String>,
    stated_version: Option<Version>,
    is_guarded: bool,
    gaps: Gaps,
    /// There was no dump, so nothing is known of what runs on the server.
    pub is_compiled: bool,
    pub warnings: Vec<String>,
}

impl Script {
    /// The text of each step.
    pub(crate) fn statements(&self) -> Result<Vec<String>, Bug> {
        self.migration
            .steps
            .iter()
            .map(|step| print(&step.statement).map_err(|error| Bug(error.to_string())))
            .collect()
    }

    /// What has to run first in each session, with the reason for each.
    pub(crate) fn preamble(&self, statements: &[String]) -> Vec<(&'static str, String)> {
        let namespace = self.namespace.iter().map(|name| {
            (
                "Run this on a HiveServer2 that serves this namespace.",
                format!("SET {NAMESPACE_SETTING}={name}"),
            )
        });
        let encoding = statements.iter().any(|text| !text.is_ascii()).then(|| {
            let reason = "This stops a Beeline that would garble names. If it fails, set JAVA_TOOL_OPTIONS=-Dfile.encoding=UTF-8.";
            (reason, "SELECT assert_true('é' = '\\u00e9') AS reads_utf8".to_owned())
        });
        let for_guards = guard::setting(self.stated_version).filter(|_| self.is_guarded);
        namespace.chain(encoding).chain(for_guards).collect()
    }

    /// Queries that fail if the server is no longer as dumped.
    pub(crate) fn guards(&self) -> Vec<String> {
        if self.is_guarded {
            guard::queries(&self.migration, self.dumped_namespace.as_deref())
        } else {
            Vec::new()
        }
    }

    /// With a guard, if the server has the `sys` tables for one.
    pub(crate) fn guarded(self) -> Self {
        Self { is_guarded: !self.gaps.is_from_show, ..self }
    }

    /// The script that undoes this one once it has run.
    pub(crate) fn reversed(&self) -> Result<Self, Problem> {
        let is_lost = |name: &&String| !is_copy(name) && !self.migration.after.contains_key(*name);
        if let Some(plan) = self.gaps.unshown.iter().find(is_lost) {
            return Err(Irreversible::Unshown(plan.clone()).into());
        }
        let mut reversed =
            Self { migration: reverse(&self.migration, &self.settings)?, ..self.clone() };
        let creates_mapping = |step: &Step| {
            matches!(step.statement, Statement::Edit { edit: Edit::CreateMapping { .. }, .. })
        };
        if self.gaps.is_from_show && reversed.migration.steps.iter().any(creates_mapping) {
            let warning = "SHOW did not tell the order of the mappings that this creates again, so they get order 0";
            reversed.migration.steps[0].comments.insert(0, format!("Mind: {warning}."));
            reversed.warnings.push(warning.to_owned());
        }
        Ok(reversed)
    }
}

/// With no dump, the script is for a server that has none of the plans.
pub(crate) fn script(
    plans: &[Plan],
    dump: Option<&Dump>,
    request: &Request,
) -> Result<Script, Problem> {
    request.check_namespace(dump)?;
    let goals: Vec<Goal<'_>> = plans.iter().map(Goal::declared).collect();
    let target = request.target(dump).unwrap_or_else(|| declared_target(plans));
    let settings = Settings {
        server: request.server(dump, target),
        prune: request.prune,
        keep_old: request.keep_old,
        reload: request.reload,
        supervised: request.supervised,
    };
    let live = dump.map(|dump| dump.plans(request.namespace.as_deref())).unwrap_or_default();
    let mut warnings = Vec::new();
    if let Some(dump) = dump {
        for goal in &goals {
            dump.tells_about(&goal.name)?;
            goal.renamed_from
                .filter(|_| !live.contains_key(&goal.name))
                .map(|old| dump.tells_about(old))
                .transpose()?;
        }
        if request.guard && dump.gaps.is_from_show {
            return Err(Problem::Usage(
                "--guard queries the `sys` tables, so it needs a dump of them, not of SHOW"
                    .to_owned(),
            ));
        }
        warnings = dump_warnings(dump, request);
    }
    let migration = migrate(live, &goals, &settings)?;
    if let Some(dump) = dump {
        let outgoing = active_plan(&migration.before)
            .filter(|&name| active_plan(&migration.after) != Some(name));
        if let Some(name) = outgoing.filter(|name| dump.gaps.unshown.contains(*name)) {
            warnings.push(format!("the dump does not show the active plan `{name}`, so the hazards of leaving it are not known"));
        }
    }
    // A server that is shared between namespaces may start its sessions in any of them.
    let is_shared = dump.is_some_and(|dump| {
        dump.namespaces.keys().flatten().any(|name| name != dump.home_namespace())
    });
    let home = dump
        .filter(|dump| is_shared || dump.home_namespace() != crate::hive::names::DEFAULT_NAMESPACE);
    let namespace = request.namespace.clone().or(home.map(|dump| dump.home_namespace().to_owned()));
    let namespace = namespace.filter(|_| target != Target::Only(Version::Hive3));
    let with_column = dump.filter(|dump| {
        dump.namespaces.keys().any(Option::is_some) || dump.target == Target::Only(Version::Hive4)
    });
    let dumped_namespace = with_column
        .map(|dump| request.namespace.as_deref().unwrap_or(dump.home_namespace()).to_owned());
    Ok(Script {
        migration,
        settings,
        namespace,
        dumped_namespace,
        stated_version: dump.and_then(|dump| dump.stated_version),
        is_guarded: request.guard,
        gaps: dump.map(|dump| dump.gaps.clone()).unwrap_or_default(),
        is_compiled: dump.is_none(),
        warnings,
    })
}

/// A script has to run only where all its plans can.
fn declared_target(plans: &[Plan]) -> Target {
    plans.iter().filter_map(|plan| plan.hive).all_equal_value().ok().into()
}

fn dump_warnings(dump: &Dump, request: &Request) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(stated) = request.hive.filter(|&stated| !dump.target.includes(stated)) {
        warnings
            .push(format!("the dump is not from {stated}, so the plans must suit both versions"));
    }
    if dump.gaps.is_from_show {
        warnings.push(
            "SHOW does not tell the order of mappings, so it is not compared, and not changed"
                .to_owned(),
        );
    }
    let in_use =
        dump.namespaces.iter().filter(|(_, plans)| plans.keys().any(|name| !is_copy(name)));
    let others = in_use
        .filter_map(|(name, _)| name.as_deref())
        .filter(|name| *name != dump.home_namespace())
        .join(", ");
    if request.namespace.is_none() && !others.is_empty() {
        let home = dump.home_namespace();
        warnings.push(format!("this is for the namespace {home}, and the server also has plans in {others}; choose with --namespace"));
    }
    warnings
}
