//! Lays out a value as a person would: blocks, short lists on one line, and quotes only where needed.

use itertools::Itertools as _;

pub(super) const WIDTH: usize = 100;
/// YAML reads a key of more than 1,024 characters only after a `?`.
const MAX_SIMPLE_KEY: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Yaml {
    /// A scalar as it is to be printed.
    Scalar(String),
    List(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
}

impl Yaml {
    /// A number or a keyword.
    pub(crate) fn plain(value: &impl ToString) -> Self {
        Self::Scalar(value.to_string())
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::Scalar(quote(text))
    }

    /// A relative path, which needs no quotes for its leading dots.
    pub(crate) fn path(path: &str) -> Self {
        let name = path.trim_start_matches("../");
        Self::Scalar(if quote(name) == name { path.to_owned() } else { quote(path) })
    }

    pub(crate) fn texts<'a>(texts: impl IntoIterator<Item = &'a String>) -> Self {
        Self::List(texts.into_iter().map(|text| Self::text(text)).collect())
    }

    /// A map without its absent and empty values.
    pub(crate) fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Option<Self>)>) -> Self {
        let mut present = Vec::new();
        for (key, value) in entries {
            match value {
                None => {}
                Some(Self::List(items)) if items.is_empty() => {}
                Some(Self::Map(entries)) if entries.is_empty() => {}
                Some(value) => present.push((key.to_owned(), value)),
            }
        }
        Self::Map(present)
    }

    /// The value on one line, if that suits it.
    pub(super) fn inline(&self, column: usize) -> Option<String> {
        match self {
            Self::Scalar(text) => Some(text.clone()),
            Self::Map(entries) if entries.is_empty() => Some("{}".to_owned()),
            Self::List(items) if items.is_empty() => Some("[]".to_owned()),
            Self::List(items) if items.iter().all(|item| matches!(item, Self::Scalar(_))) => {
                let line = self.flow();
                if column + line.len() <= WIDTH { Some(line) } else { None }
            }
            Self::Map(_) | Self::List(_) => None,
        }
    }

    /// The value in brackets, however long.
    pub(crate) fn flow(&self) -> String {
        match self {
            Self::Scalar(text) => text.clone(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::flow).join(", ")),
            Self::Map(entries) => format!(
                "{{{}}}",
                entries
                    .iter()
                    .map(|(key, value)| format!("{}: {}", quote(key), value.flow()))
                    .join(", ")
            ),
        }
    }

    /// The value as whole lines.
    pub(super) fn block(&self, indent: usize) -> String {
        let margin = " ".repeat(indent);
        match self {
            Self::Map(entries) if !entries.is_empty() => {
                entries.iter().map(|(key, value)| entry(key, value, indent)).join("")
            }
            Self::List(items) if !items.is_empty() => items
                .iter()
                .map(|item| format!("{margin}- {}", item.block(indent + 2).trim_start()))
                .join(""),
            _ => format!("{margin}{}\n", self.inline(0).unwrap_or_default()),
        }
    }
}

pub(super) fn entry(key: &str, value: &Yaml, indent: usize) -> String {
    let (margin, key) = (" ".repeat(indent), quote(key));
    let start = if key.len() > MAX_SIMPLE_KEY {
        format!("{margin}? {key}\n{margin}:")
    } else {
        format!("{margin}{key}:")
    };
    match value.inline(start.len() + 1) {
        Some(line) => format!("{start} {line}\n"),
        None => format!("{start}\n{}", value.block(indent + 2)),
    }
}

/// Plain only where YAML 1.1 and 1.2 both read it as this text, in a block and in brackets.
pub(super) fn quote(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_alphanumeric() || " _.-@/>\\$;()".contains(letter))
        && !text.ends_with(' ')
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    let needs_escape = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if is_plain {
        return text.to_owned();
    }
    if !text.contains(needs_escape) && !text.contains('\'') {
        return format!("'{text}'");
    }
    let mut escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '\n' => "\\n".to_owned(),
        _ if needs_escape(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", escaped.join(""))
}
