//! From plan files to valid plans and findings.

use std::collections::BTreeMap;

use super::Problem;
use crate::diagnostic::{self, Finding, has_errors};
use crate::dump::{Dump, Gaps};
use crate::hive::version::Target;
use crate::plan::Plan;
use crate::plan::validate::{check_together, validate};
use crate::source::Source;
use crate::yaml::read_plan;

pub(crate) struct Loaded {
    /// Those that have no errors of their own.
    pub plans: Vec<Plan>,
    pub findings: Vec<Finding>,
}

impl Loaded {
    pub(crate) fn valid(self) -> Result<Vec<Plan>, Problem> {
        if has_errors(&self.findings) {
            Err(Problem::Findings(self.findings))
        } else {
            Ok(self.plans)
        }
    }
}

/// Reads and validates the plans of one server.
pub(crate) fn load(sources: &[Source], target: Option<Target>) -> Loaded {
    let (mut drafts, mut plans, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for source in sources {
        let mut own = Vec::new();
        if let Some(draft) = read_plan(source, &mut own) {
            plans.extend(validate(&draft, target, &mut own));
            drafts.push(draft);
        }
        findings.extend(own);
    }
    findings.extend(check_together(&drafts.iter().collect::<Vec<_>>()));
    diagnostic::sort(&mut findings);
    Loaded { plans, findings }
}

pub(crate) fn check(sources: &[Source], target: Option<Target>) -> Loaded {
    load(sources, target)
}

/// The server as it would be with exactly these plans.
pub(crate) fn plans_as_dump(plans: &[Plan], origin: &Source) -> Dump {
    let stored = plans.iter().map(|plan| (plan.name.value.clone(), plan.lower())).collect();
    Dump {
        span: origin.span(0..0),
        target: Target::Both,
        namespaces: BTreeMap::from([(None, stored)]),
        gaps: Gaps::default(),
        settings: BTreeMap::new(),
        warnings: Vec::new(),
    }
}
