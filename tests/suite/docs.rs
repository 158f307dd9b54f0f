//! Every example in the docs prints what the page shows. tests/hive runs those that need a server.

use crate::support::cli::{Run, Scratch, repository, shipped};
use crate::support::manual::run_page;

/// rules.md is run by the tests of the warnings.
const RUN_ELSEWHERE: [&str; 3] = ["docs/tutorial.md", "docs/runbook.md", "docs/rules.md"];

fn pages() -> Vec<String> {
    let docs = repository("docs")
        .read_dir()
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    docs.chain(["README.md".to_owned(), "CONTRIBUTING.md".to_owned()]).collect()
}

#[test]
fn the_examples_print_what_the_pages_show() {
    let commands =
        pages().into_iter().filter(|page| !RUN_ELSEWHERE.contains(&page.as_str())).map(|page| {
            let scratch = Scratch::new();
            Run::of(
                scratch
                    .command("cp")
                    .arg("-R")
                    .args(["plans", "examples"].map(repository))
                    .arg("."),
            )
            .ok();
            run_page(&page, &scratch)
        });
    assert!(commands.sum::<usize>() >= 10);
}

#[test]
fn links_between_pages_lead_somewhere() {
    for page in pages() {
        for target in
            shipped(&page).split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                repository(&page).parent().unwrap().join(target).exists(),
                "{page} links to {target}"
            );
        }
    }
}
