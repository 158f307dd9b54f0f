//! A mapped name is written with capitals.

use crate::hive::stored::SubjectKind;
use crate::lint::Hits;
use crate::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for group in &view.plan.mappings {
        for (subject, written) in group
            .subjects
            .iter()
            .zip(&group.spellings)
            .filter(|(subject, written)| subject.name != **written)
        {
            let (kind, name) = (subject.kind.word(), &subject.name);
            let change = match subject.kind {
                SubjectKind::User => format!("have the client log in as `{name}`"),
                SubjectKind::Group => format!("have Hadoop's group mapping return `{name}`"),
                SubjectKind::Application => {
                    format!("have the client send `applicationName={name}`")
                }
            };
            let finding = hits.warning(&subject.span, format!("the {kind} `{written}` never matches: Hive stores `{name}` and compares exactly"));
            hits.add(
                [&group.notes],
                finding.help(format!("{change}; no spelling here can match capitals")),
            );
        }
    }
}
