//! One of Hadoop's XML files, with those that it includes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use roxmltree::{Document, Node, ParsingOptions};

use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding, MAX_VALUES, Open, Unreadable, at_most};
use crate::text::source::{Source, Span};

const MAX_INCLUDES: usize = 100;

#[derive(Clone)]
pub(crate) struct Property {
    pub name: String,
    pub value: Text,
    pub is_final: bool,
}

#[derive(Default)]
pub(crate) struct Site {
    /// In the order in which Hadoop meets them.
    pub properties: Vec<Property>,
    /// The paths of the included files.
    pub included: Vec<String>,
    /// The settings to which an included file gives another value than the lines above it.
    pub replaced_by_include: Vec<String>,
}

impl Site {
    pub(crate) fn read(source: &Source, open: Open<'_>) -> Result<Self, Finding> {
        let folder = Path::new(source.name()).with_file_name("");
        let mut reader = SiteReader { site: Self::default(), open, folder, reading: Vec::new() };
        reader.file(source)?;
        Ok(reader.site)
    }
}

struct SiteReader<'a> {
    site: Site,
    open: Open<'a>,
    /// Of the outermost file.
    folder: PathBuf,
    /// The files that are open, from the outermost on.
    reading: Vec<String>,
}

pub(super) fn is_missing(cause: &Unreadable) -> bool {
    matches!(cause, Unreadable::Io { cause, .. } if cause.kind() == std::io::ErrorKind::NotFound)
}

fn refuse(at: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::InvalidCluster, at, message)
}

impl SiteReader<'_> {
    fn file(&mut self, source: &Source) -> Result<(), Finding> {
        let line = |number: u32| {
            let index = number.saturating_sub(1) as usize;
            source.lines().nth(index).unwrap_or_else(|| source.span(0..0))
        };
        at_most(source, MAX_VALUES, b"<=", "tags and attributes")?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(source.text(), options).map_err(|error| {
            let at = line(error.pos().row);
            match error {
                roxmltree::Error::UnknownEntityReference(name, _) => {
                    refuse(&at, format!("the entity `{name}` has no text in this file"))
                        .help("other files are read only through <xi:include>")
                }
                _ => refuse(&at, format!("this is not XML: {error}")),
            }
        })?;
        let root = document.root_element();
        let is_included_property = !self.reading.is_empty() && root.has_tag_name("property");
        if !root.has_tag_name("configuration") && !is_included_property {
            return Err(refuse(
                &line(1),
                "this is not a Hadoop configuration: it has no <configuration>",
            ));
        }
        self.reading.push(source.name().to_owned());
        self.elements(root, source)?;
        self.reading.pop();
        Ok(())
    }

    fn elements(&mut self, top: Node<'_, '_>, source: &Source) -> Result<(), Finding> {
        let mut to_visit = vec![top];
        while let Some(element) = to_visit.pop() {
            match element.tag_name().name() {
                "property" => self.property(element, source)?,
                "include" => to_visit.extend(self.include(element, source)?),
                _ => to_visit.extend(element.children().filter(Node::is_element).rev()),
            }
        }
        Ok(())
    }

    fn property(&mut self, property: Node<'_, '_>, source: &Source) -> Result<(), Finding> {
        if let Some(include) =
            property.descendants().find(|node| node.tag_name().name() == "include")
        {
            return Err(refuse(
                &source.span(include.range()),
                "Hadoop includes only whole properties",
            ));
        }
        let part = |name: &str| {
            let Some(element) = property.children().find(|child| child.has_tag_name(name)) else {
                return Some(
                    source
                        .span(property.range())
                        .with_value(property.attribute(name)?.trim().to_owned()),
                );
            };
            let text: String =
                element.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
            Some(source.span(element.range()).with_value(text.trim().to_owned()))
        };
        if let (Some(name), Some(value)) = (part("name"), part("value")) {
            let is_final = part("final").is_some_and(|flag| flag.value == "true");
            self.site.properties.push(Property { name: name.value, value, is_final });
        }
        Ok(())
    }

    /// Reads the file. If that is missing, returns the `<xi:fallback>` to read in its place.
    fn include<'n, 'text>(
        &mut self,
        include: Node<'n, 'text>,
        source: &Source,
    ) -> Result<Option<Node<'n, 'text>>, Finding> {
        let at = source.span(include.range());
        let href =
            include.attribute("href").ok_or_else(|| refuse(&at, "this include has no href"))?;
        let path = local_path(href).ok_or_else(|| {
            refuse(&at, "only local files are included")
                .help("save that file beside this one, and name it by its path")
        })?;
        // Hadoop looks on its class path first, and there it has the folder of the outermost file.
        let mut found = (self.open)(&self.folder.join(&path));
        if found.as_ref().is_err_and(is_missing) {
            found = (self.open)(&Path::new(source.name()).with_file_name("").join(&path));
        }
        let fallback = include.children().find(|child| child.tag_name().name() == "fallback");
        let included = match found {
            Ok(included) => included,
            Err(cause) if is_missing(&cause) && fallback.is_some() => {
                return Ok(fallback);
            }
            Err(cause) => return Err(refuse(&at, cause.to_string())),
        };
        if self.reading.iter().any(|name| name == included.name()) {
            return Err(refuse(&at, format!("{} includes itself", included.name())));
        }
        if self.site.included.len() == MAX_INCLUDES {
            return Err(refuse(
                &at,
                format!("there are more than {MAX_INCLUDES} includes, which is the limit"),
            ));
        }
        self.site.included.push(included.name().to_owned());
        let above = self.site.properties.len();
        self.file(&included)?;

        let (earlier, new) = self.site.properties.split_at(above);
        let earlier: BTreeMap<&str, &Property> =
            earlier.iter().map(|each| (each.name.as_str(), each)).collect();
        for property in new {
            if let Some(old) = earlier.get(property.name.as_str())
                && old.value.value != property.value.value
                && old.value.span.source.name() == source.name()
            {
                self.site.replaced_by_include.push(property.name.clone());
            }
        }
        Ok(None)
    }
}

/// `None` for the URL of anything but a file on this computer.
fn local_path(href: &str) -> Option<PathBuf> {
    let Some(rest) = href.strip_prefix("file:") else {
        return if href.contains("://") { None } else { Some(href.into()) };
    };
    let path = match rest.strip_prefix("//") {
        Some(with_host) => with_host.trim_start_matches("localhost"),
        None => rest,
    };
    if !path.starts_with('/') {
        return None;
    }
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}
