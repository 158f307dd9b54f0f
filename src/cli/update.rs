//! `hiveplan import --update`: plan files rewritten to match the server.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::exit::Outcome;
use super::project::Project;
use super::{files, plans, terminal};
use crate::hive::stored::{Plans, StoredPlan};
use crate::pipeline::{self, Request, Surroundings, adopted_status};
use crate::report;
use crate::source::Source;

pub(super) struct Updated {
    /// The plans that have a file, under their name or one that they are yet to be renamed from.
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
    let adopted =
        declared.iter().zip(paths).filter(|(plan, _)| wanted.contains(&plan.name.as_str()));
    let bystanders = bystanders(paths, &adopted.map(|(_, path)| path).collect_vec())?;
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
        let updated =
            pipeline::update(source, &files::read_base, target, &new).and_then(|updated| {
                let mut others = bystanders.iter().filter(|_| updated.text() != source.text());
                others.try_for_each(|other| is_unaffected(other, path, &updated)).map(|()| updated)
            });
        match updated {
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
        declared: declared
            .into_iter()
            .flat_map(|plan| {
                [
                    plan.renamed_from.filter(|_| !live.contains_key(&plan.name.value)),
                    Some(plan.name.value),
                ]
            })
            .flatten()
            .collect(),
        needs_attention: needs_attention || !errors.is_empty(),
    })
}

/// The plan files, of this and of other environments, that are not being updated.
fn bystanders(paths: &[PathBuf], adopted: &[&PathBuf]) -> Outcome<Vec<PathBuf>> {
    let mut all = paths.to_vec();
    if let Some(project) = paths
        .first()
        .map(|path| Project::above(path.parent().unwrap_or(path)))
        .transpose()?
        .flatten()
    {
        all.extend(
            project
                .environments
                .iter()
                .filter_map(|environment| {
                    files::plan_paths(&[project.path(&environment.plans)]).ok()
                })
                .flatten(),
        );
    }
    let place = |path: &Path| std::path::absolute(path).map(path_clean::clean).ok();
    let adopted = adopted.iter().map(|path| place(path)).collect_vec();
    Ok(all.into_iter().filter(|path| !adopted.contains(&place(path))).collect())
}

/// Another plan may extend the file, or be a link to it.
fn is_unaffected(other: &Path, changed: &Path, updated: &Source) -> Result<(), String> {
    let then = |path: &Path| {
        let source = files::read_base(path)?;
        Ok(if path.canonicalize().ok() == changed.canonicalize().ok() {
            Source::new(source.name(), updated.text())
        } else {
            source
        })
    };
    let meaning = |bases: crate::yaml::Bases<'_>| pipeline::meaning(&bases(other)?, bases, None);
    if meaning(&files::read_base) == meaning(&then) {
        Ok(())
    } else {
        Err(format!("that would change {} too", other.display()))
    }
}
