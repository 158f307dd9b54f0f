//! A mapped name is written as a pattern or a list.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

/// A regular expression, a glob, SQL's LIKE or YARN's `%user`. Real names have `$`, `\`, `+`, `^` and brackets
/// too, as in `host$`, `corp\dan` and `tableau [prod]`, so those count only where a pattern has them.
fn is_pattern(name: &str) -> bool {
    let has_brackets = |open, close| name.contains(open) && name.contains(close);
    name.contains(['*', '?', '|'])
        || name.starts_with(['^', '%'])
        || name.ends_with(['%', '+']) && !name.ends_with("++")
        || name.contains(".+")
        || !name.contains(' ') && (has_brackets('[', ']') || has_brackets('{', '}'))
}

/// The commas of `cn=sales,dc=example` are part of one name.
fn is_list(name: &str) -> bool {
    name.contains(',') && !name.contains('=')
}

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for group in &view.plan.mappings {
        for entity in &group.entities {
            let (kind, name) = (entity.kind.word(), &entity.name);
            let help = if is_pattern(name) {
                "Hive has no patterns: list each name, or map a group; `default_pool` takes everybody else"
            } else if is_list(name) {
                "write each name as an item of the list, outside the quotes"
            } else {
                continue;
            };
            let message = format!("this matches only the {kind} whose name is exactly `{name}`");
            hits.add([&group.notes], hits.warning(&entity.span, message).help(help));
        }
    }
}
