//! The top help, with the commands grouped by job. clap can only list them all in one.

use clap::Command;
use itertools::Itertools as _;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Start", &["init", "import", "suggest"]),
    ("Write and review plans", &["check", "show", "route", "factor", "explain"]),
    ("Change a cluster", &["diff", "apply", "compile", "rehearse", "dump"]),
    ("Run a cluster", &["schedule", "activate"]),
    ("On call", &["status", "override", "rollback", "runs", "report"]),
    ("Size and tune", &["size", "capacity", "simulate", "tune"]),
    ("Set up editors and shells", &["lsp", "schema", "completions", "man"]),
];

pub(super) fn grouped(top: Command) -> Command {
    let (heading, literal) = (top.get_styles().get_header(), top.get_styles().get_literal());
    let line = |name: &&str| {
        let about = top.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
        format!("  {literal}{name:<12}{literal:#} {}\n", about.unwrap_or_default())
    };
    let groups = GROUPS
        .iter()
        .map(|(job, names)| {
            format!("{heading}{job}:{heading:#}\n{}", names.iter().map(line).join(""))
        })
        .join("\n");
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    top.help_template(template)
}
