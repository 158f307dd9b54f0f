//! Imports point one way, as the table in docs/architecture.md has it.

use std::collections::BTreeMap;

use crate::support::cli::{repository, shipped};

#[test]
fn a_module_imports_only_from_the_layers_above_and_only_the_last_ones_touch_the_world() {
    let page = shipped("docs/architecture.md");
    let rows =
        page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next()).enumerate();
    let layer_of: BTreeMap<&str, usize> = rows
        .flat_map(|(layer, cell)| {
            cell.split(", ").map(move |name| (name.trim_matches([' ', '`']), layer))
        })
        .collect();
    let mut imports = 0;
    for path in
        walkdir::WalkDir::new(repository("src")).into_iter().map(|entry| entry.unwrap().into_path())
    {
        let relative = path.strip_prefix(repository("src")).unwrap().display().to_string();
        let is_product = path.extension().is_some_and(|extension| extension == "rs")
            && !["lib.rs", "main.rs"].contains(&relative.as_str());
        if !is_product {
            continue;
        }
        let (module, text) =
            (relative.split(['/', '.']).next().unwrap(), std::fs::read_to_string(&path).unwrap());
        for rest in text.split("crate::").skip(1) {
            let names = rest
                .strip_prefix('{')
                .map_or(rest.split([':', ';']).next(), |list| list.split('}').next());
            for other in names
                .unwrap()
                .split(',')
                .map(str::trim)
                .filter(|other| !["", module].contains(other))
            {
                assert!(layer_of[other] < layer_of[module], "{relative} imports {other}");
                imports += 1;
            }
        }
        let touches_world = ["std::fs", "std::env", "std::process", "::now()", "println!"]
            .iter()
            .any(|sign| text.contains(sign));
        assert!(
            !touches_world
                || ["cli", "connect", "jobs"].contains(&module)
                || ["project/workspace/files.rs", "project/workspace/write.rs", "api/server.rs"]
                    .contains(&relative.as_str()),
            "{relative}"
        );
    }
    assert!(imports > 100);
    let mut modules: Vec<String> = repository("src")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path().file_stem().unwrap().display().to_string())
        .collect();
    modules.retain(|module| module != "lib" && module != "main");
    modules.sort();
    assert_eq!(layer_of.keys().collect::<Vec<_>>(), modules.iter().collect::<Vec<_>>());
}

/// Each file of the product below `src`, and its text.
fn files() -> BTreeMap<std::path::PathBuf, String> {
    let paths = walkdir::WalkDir::new(repository("src"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn no_two_files_of_a_module_import_each_other_in_a_circle() {
    let files = files();
    let mut graph = petgraph::graphmap::DiGraphMap::<&std::path::Path, ()>::new();
    for (path, text) in files.iter().filter(|(path, _)| !path.ends_with("mod.rs")) {
        let imports =
            text.split("super::").skip(1).map(|rest| rest.split([';', '(', ':']).next().unwrap());
        let names = imports
            .flat_map(|list| list.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        for (other, _) in
            names.filter_map(|name| files.get_key_value(&path.with_file_name(format!("{name}.rs"))))
        {
            graph.add_edge(path, other, ());
        }
    }
    let circles: Vec<_> =
        petgraph::algo::tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1).collect();
    assert!(circles.is_empty() && graph.edge_count() > 100, "{circles:?}");
}
