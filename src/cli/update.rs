//! `hiveplan import --update`: plan files rewritten to match the server.

use std::path::PathBuf;

use itertools::Itertools as _;

use super::exit::Outcome;
use super::{files, plans, terminal};
use crate::hive::stored::{Plans, StoredPlan};
use crate::pipeline::{self, Request, Surroundings, adopted_status};
use crate::report;

pub(super) struct Updated {
    /// The plans that have a file.
    pub declared: Vec<String>,
    /// Some change is left to the user, or the files have errors now.
    pub needs_attention: bool,
}

/// `wanted` are the live plans to adopt.
pub(super) fn update(
    paths: &[PathBuf],
    live: &Plans,
    wanted: &[&str],
    request: &Request,
) -> Outcome<Updated> {
    let sources = files::read_plans(paths)?;
    let declared = plans::load(&sources, request, None)?;
    let target = request.target(None);
    let mut changed = 0;
    let mut needs_attention = false;
    // A plan that another extends goes first, so that the other can override what it then inherits.
    let in_order =
        declared.iter().zip(paths.iter().zip(&sources)).sorted_by_key(|(plan, _)| plan.depth);
    for (plan, (path, source)) in in_order {
        let name = plan.name.as_str();
        let Some(stored) = live.get(name).filter(|_| wanted.contains(&name)) else {
            if !live.contains_key(name) {
                terminal::note(&format!(
                    "plan `{name}` is not on the server; {} is left alone",
                    path.display()
                ));
            }
            continue;
        };
        let new =
            StoredPlan { status: adopted_status(plan.status, stored.status), ..stored.clone() };
        match pipeline::update(source, &files::read_base, target, &new) {
            Ok(updated) if updated.text() == source.text() => {}
            Ok(updated) => {
                terminal::print_styled(&report::diff::unified(
                    source.name(),
                    source.text(),
                    source.name(),
                    updated.text(),
                ))?;
                files::rewrite(path, updated.text())?;
                changed += 1;
            }
            Err(cause) => {
                needs_attention = true;
                terminal::error(&format!(
                    "{} is left alone, as {cause}\nMake this change by hand:",
                    path.display()
                ));
                terminal::print_styled(&report::diff::plans(
                    name,
                    ("file", Some(&plan.lower())),
                    ("live", Some(&new)),
                ))?;
            }
        }
    }
    let findings = pipeline::check(
        &files::read_plans(paths)?,
        &files::read_base,
        target,
        &Surroundings::default(),
    );
    let errors = findings
        .into_iter()
        .filter(|finding| finding.severity() == crate::diagnostic::Severity::Error)
        .collect_vec();
    terminal::findings(&errors);
    terminal::say(&format!("Updated {}.", report::count(changed, "file")));
    Ok(Updated {
        declared: declared.into_iter().map(|plan| plan.name.value).collect(),
        needs_attention: needs_attention || !errors.is_empty(),
    })
}
