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
            && !["lib.rs", "main.rs", "fuzzing.rs", "apply/tests.rs", "simulate/scenarios.rs"]
                .contains(&relative.as_str());
        if !is_product {
            continue;
        }
        let (module, text) =
            (relative.split(['/', '.']).next().unwrap(), std::fs::read_to_string(&path).unwrap());
        for rest in text.split("crate::").skip(1) {
            let names = rest
                .strip_prefix('{')
                .map_or(rest.split([':', ';']).next(), |list| list.split('}').next());
            for other in names.unwrap().split(',').map(str::trim).filter(|other| *other != module) {
                assert!(layer_of[other] < layer_of[module], "{relative} imports {other}");
                imports += 1;
            }
        }
        let touches_world = ["std::fs", "std::env", "std::process", "::now()", "println!"]
            .iter()
            .any(|sign| text.contains(sign));
        assert!(!touches_world || ["cli", "beeline"].contains(&module), "{relative}");
    }
    assert!(imports > 100);
}
