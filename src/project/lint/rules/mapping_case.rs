//! A mapped name is written with capitals.

use crate::hive::stored::EntityType;
use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::text::diagnostic::Fix;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for group in &view.plan.mappings {
        for (entity, written) in group
            .entities
            .iter()
            .zip(&group.spellings)
            .filter(|(entity, written)| entity.name != **written)
        {
            let (kind, name) = (entity.kind.word(), &entity.name);
            let change = match entity.kind {
                EntityType::User => format!("have the client log in as `{name}`"),
                EntityType::Group => format!("have Hadoop's group mapping return `{name}`"),
                EntityType::Application => {
                    format!("have the client send `applicationName={name}`")
                }
            };
            let finding = hits.warning(&entity.span, format!("the {kind} `{written}` never matches: Hive stores `{name}` and compares exactly"));
            hits.add(
                [&group.notes],
                finding
                    .help(format!("{change}; no spelling here can match capitals"))
                    .fix(Fix::within(&entity.span, written, name)),
            );
        }
    }
}
