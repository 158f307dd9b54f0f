//! Completion, hover, definitions and hints for one open file.

use std::path::Path;

use itertools::Itertools as _;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, Hover, HoverContents,
    InlayHint, InlayHintLabel, Location, MarkupContent, MarkupKind, TextEdit,
};

use super::cursor::Cursor;
use super::open_file::OpenFile;
use super::vocabulary::{PLAN, keys_at, keywords_at};
use super::wire::range_of;
use crate::hive::counters::known_names;
use crate::hive::names::{leaf, normalize, parent};
use crate::hive::shares::{percent, shares};
use crate::plan::yaml::{pool_names, pool_path};
use crate::report::hover;
use crate::text::diagnostic::{Class, Code};

/// What a value names.
#[derive(PartialEq)]
enum Referent {
    Pool,
    Trigger,
    Counter,
    Action,
    Warning,
    File,
}

impl OpenFile<'_> {
    fn referent(&self, cursor: &Cursor) -> Option<Referent> {
        let (key, above) =
            cursor.keys.split_last().filter(|_| std::ptr::eq(self.schema, &raw const *PLAN))?;
        // A pool may be called `pool`.
        keys_at(self.schema, above).iter().find(|(known, _)| known == key)?;
        Some(match key.as_str() {
            "default_pool" | "pool" | "expect" | "requested_pool" => Referent::Pool,
            "do" if cursor.lead.starts_with("move") => Referent::Pool,
            "do" => Referent::Action,
            "triggers" if !above.is_empty() => Referent::Trigger,
            "when" if cursor.lead.is_empty() => Referent::Counter,
            "allow" => Referent::Warning,
            "extends" | "include" => Referent::File,
            _ => return None,
        })
    }

    pub(super) fn complete(&self, offset: usize) -> Vec<CompletionItem> {
        let (cursor, declared) = (self.cursor(offset), self.declared.clone().unwrap_or_default());
        let range = range_of(&cursor.word, true);
        let item = |label: &str, text: String, kind, about: &str| CompletionItem {
            label: label.to_owned(),
            kind: Some(kind),
            documentation: (!about.is_empty()).then(|| Documentation::String(about.to_owned())),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit { range, new_text: text })),
            ..CompletionItem::default()
        };
        let values = |words: Vec<String>| {
            words
                .iter()
                .map(|word| item(word, word.clone(), CompletionItemKind::VALUE, ""))
                .collect()
        };
        match self.referent(&cursor) {
            Some(Referent::Pool) => values(declared.pools.into_keys().collect()),
            Some(Referent::Trigger) => values(declared.triggers.into_keys().collect()),
            Some(Referent::Counter) => values(known_names()),
            Some(Referent::Action) => values(
                declared
                    .pools
                    .keys()
                    .map(|path| format!("move to {path}"))
                    .chain(["kill".to_owned()])
                    .collect(),
            ),
            Some(Referent::Warning) => {
                let lints = Code::ALL.iter().filter(|code| code.class() == Class::Lint);
                lints
                    .map(|code| {
                        item(
                            code.name(),
                            code.name().to_owned(),
                            CompletionItemKind::VALUE,
                            code.summary(),
                        )
                    })
                    .collect()
            }
            _ if cursor.is_at_value => values(
                keywords_at(self.schema, &cursor.keys).into_iter().map(str::to_owned).collect(),
            ),
            _ => {
                let colon = if self.source.text()[cursor.word.range.end..].starts_with(':') {
                    ""
                } else {
                    ": "
                };
                // Under `pools`, the names of a base are what an override starts with.
                let inherited = declared.pools.keys().filter(|path| {
                    pool_path(parent(path).unwrap_or_default(), &["pools"]) == cursor.keys
                });
                let keys = keys_at(self.schema, &cursor.keys)
                    .into_iter()
                    .chain(inherited.map(|path| (leaf(path), "")));
                keys.map(|(key, about)| {
                    item(key, format!("{key}{colon}"), CompletionItemKind::PROPERTY, about)
                })
                .collect()
            }
        }
    }

    /// The path of the pool that is named or declared at the cursor.
    fn pool_at(&self, cursor: &Cursor) -> Option<String> {
        let mut declared = pool_names(self.source, self.mount()).into_iter();
        let declared = declared.find(|name| {
            name.span.range.start <= cursor.word.range.start
                && cursor.word.range.end <= name.span.range.end
        });
        declared
            .map(|name| name.value)
            .or((self.referent(cursor) == Some(Referent::Pool))
                .then(|| normalize(cursor.word.text())))
    }

    pub(super) fn hover(&self, offset: usize) -> Option<Hover> {
        let (cursor, findings) =
            (self.cursor(offset), self.documents.findings.get(Path::new(self.source.name())));
        let word = normalize(cursor.word.text());
        let own = match (self.pool_at(&cursor), self.referent(&cursor)) {
            (Some(path), _) => hover::pool(&self.plans, &path),
            (_, Some(Referent::Trigger)) => hover::trigger(&self.plans, &word),
            (_, Some(Referent::Warning)) => Code::named(&word).map(|code| code.page().to_owned()),
            _ if cursor.is_at_value => None,
            _ => keys_at(self.schema, &cursor.keys)
                .into_iter()
                .find(|(key, _)| *key == word)
                .map(|(_, about)| about.to_owned()),
        };
        let here = findings.into_iter().flatten().filter(|finding| {
            let range = &finding.details().span.range;
            (range.start..=range.end).contains(&offset)
        });
        let pages = here
            .unique_by(|finding| finding.rule())
            .map(|finding| format!("**{}**: {}", finding.rule(), finding.code().page()));
        let value = own.into_iter().chain(pages).join("\n\n---\n\n");
        (!value.is_empty()).then(|| Hover {
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
            range: Some(range_of(&cursor.word, true)),
        })
    }

    pub(super) fn definition(&self, offset: usize) -> Option<Location> {
        let cursor = self.cursor(offset);
        if self.referent(&cursor) == Some(Referent::File) {
            let file = self
                .documents
                .workspace()
                .open(&Path::new(self.source.name()).with_file_name(cursor.word.text()))
                .ok()?;
            return self.documents.location(&file.span(0..0));
        }
        let declared = self.declared.as_ref()?;
        let trigger = || {
            declared
                .triggers
                .get(&normalize(cursor.word.text()))
                .filter(|_| self.referent(&cursor) == Some(Referent::Trigger))
        };
        self.documents.location(
            self.pool_at(&cursor).and_then(|path| declared.pools.get(&path)).or_else(trigger)?,
        )
    }

    /// Each pool's share of the cluster. In a file that several plans read, its least and its most.
    pub(super) fn hints(&self) -> Vec<InlayHint> {
        let stored = self.plans.iter().map(|(_, plan)| plan.lower()).collect_vec();
        let shares = stored.iter().map(shares).collect_vec();
        let hints = pool_names(self.source, self.mount()).into_iter().filter_map(|name| {
            let own = shares.iter().filter_map(|shares| Some(shares.get(name.as_str())?.whole));
            let ends: [f64; 2] = own.minmax().into_option()?.into();
            Some(InlayHint {
                position: range_of(&name.span, true).end,
                label: InlayHintLabel::String(ends.map(percent).iter().dedup().join(" to ")),
                kind: None,
                text_edits: None,
                tooltip: Some("Its share of the cluster".to_owned().into()),
                padding_left: Some(true),
                padding_right: None,
                data: None,
            })
        });
        hints.sorted_by_key(|hint| hint.position).collect()
    }
}
