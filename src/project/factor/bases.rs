//! Near-copies as bases and overrides: one base for all, one for each plan name, and one for each folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::{Standalone, commonest};
use crate::plan::yaml::{KeyPath, NAME_LISTS, PlanFile, PlanLine, Yaml};
use crate::text::source::Source;

/// A base's folder, its name, and whose lines it has.
type BaseName = (PathBuf, String, String);

/// A plan on its way to a few overrides.
struct Member<'a> {
    plan: &'a Standalone,
    inherited: BTreeMap<KeyPath, PlanLine>,
    bases: Vec<PathBuf>,
}

/// Plans that have at least half of their pools in common with the first of them.
pub(super) fn families(plans: &[Standalone]) -> Vec<Vec<&Standalone>> {
    let mut families: Vec<Vec<&Standalone>> = Vec::new();
    for candidate in plans {
        let own = &candidate.plan.pools;
        let family = families.iter_mut().find(|family| {
            let first = &family[0].plan.pools;
            2 * own.keys().filter(|path| first.contains_key(*path)).count()
                >= own.len().max(first.len())
        });
        match family {
            Some(family) => family.push(candidate),
            None => families.push(vec![candidate]),
        }
    }
    families
}

/// The new bases, and the new text of each plan. `free_path` gives an unused path for a folder and a name.
pub(super) fn extract(
    family: &[&Standalone],
    free_path: &mut dyn FnMut(&Path, &str) -> PathBuf,
) -> (Vec<Source>, Vec<String>) {
    let mut members = family
        .iter()
        .map(|&plan| Member { plan, inherited: BTreeMap::new(), bases: Vec::new() })
        .collect_vec();
    let top = family[0]
        .folder
        .ancestors()
        .find(|above| family.iter().all(|plan| plan.folder.starts_with(above)));
    let top = top.unwrap_or(Path::new(""));
    let (mut bases, mut done) = (Vec::new(), BTreeSet::new());
    let groupings: [&dyn Fn(&Standalone) -> BaseName; 3] = [
        &|_| (top.to_owned(), "base".to_owned(), "the plans".to_owned()),
        &|plan| {
            (
                top.to_owned(),
                plan.plan.name.value.clone(),
                format!("all plans named {}", plan.plan.name.value),
            )
        },
        &|plan| {
            let name = plan.folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (plan.folder.clone(), name, "the plans in this folder".to_owned())
        },
    ];
    for grouping in groupings {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, plan) in family.iter().enumerate() {
            groups.entry(grouping(plan)).or_default().push(index);
        }
        for ((folder, name, whose), group) in groups {
            let lines = shared(&group.iter().map(|&index| &members[index]).collect_vec());
            let values = lines.iter().filter(|(_, line)| line.value.is_some()).count();
            // A base must save more lines than it takes to name it.
            if values * (group.len() - 1) < 3 || !done.insert(group.clone()) {
                continue;
            }
            let path = free_path(&folder, &name);
            for &index in &group {
                members[index].inherited.extend(lines.iter().cloned());
                members[index].bases.push(path.clone());
            }
            let header = vec![PlanFile::comment(&format!("What {whose} share."))];
            let file = PlanFile { header, lines: lines.into_iter().collect(), footer: Vec::new() };
            bases.push(Source::new(path.display().to_string(), &file.text()));
        }
    }
    (bases, members.iter().map(Member::text).collect())
}

/// The lines that all members have a value for, where a base spares them overrides.
fn shared(group: &[&Member<'_>]) -> Vec<(KeyPath, PlanLine)> {
    let paths = group[0].plan.file.lines.keys();
    let paths =
        paths.filter(|path| !["name", "status", "renamed_from"].contains(&path[0].as_str()));
    let lines = paths.filter_map(|path| {
        let own: Vec<&PlanLine> =
            group.iter().map(|member| member.plan.file.lines.get(path)).collect::<Option<_>>()?;
        let served = group
            .iter()
            .zip(&own)
            .filter(|(member, line)| member.inherited.get(path) == Some(**line))
            .count();
        let (line, count) = commonest(own.iter().copied())?;
        // Names move between layers, and entries add up, so no override could take one back.
        let is_list = ["mappings", "tests"].contains(&path[0].as_str())
            || NAME_LISTS.contains(&path.last()?.as_str());
        let spares_overrides = count > served + 1;
        if spares_overrides && (!is_list || count == group.len()) {
            Some((path.clone(), line.clone()))
        } else {
            None
        }
    });
    lines.collect()
}

impl Member<'_> {
    fn text(&self) -> String {
        let mut file = self.plan.file.clone();
        file.lines.retain(|path, line| match self.inherited.get(path) {
            None => true,
            Some(inherited) if inherited == line => false,
            // A key with others below it is written anyway, if one of those stays.
            Some(_) => line.value.is_some() || line.has_comments(),
        });
        let paths = self.bases.iter().map(|base| {
            let path =
                pathdiff::diff_paths(base, &self.plan.folder).unwrap_or_else(|| base.clone());
            Yaml::path(&path.display().to_string())
        });
        if !self.bases.is_empty() {
            let extends = paths.exactly_one().unwrap_or_else(|paths| Yaml::List(paths.collect()));
            file.set(vec!["extends".to_owned()], extends);
        }
        file.text()
    }
}
