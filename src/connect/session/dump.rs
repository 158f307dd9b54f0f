//! Asking a server for its plans, in the way that its metastore and its authorizer allow.

use itertools::Itertools as _;

use super::settings::{Settings, WITH_DUMP};
use super::{Connector, Output, Session};
use crate::connect::failure::Failure;
use crate::connect::server::Depth;
use crate::hive::dump::{Dump, SysFault, queries, read_dump, read_glance};
use crate::hive::hiveql::OnError;
use crate::hive::names::{NAMESPACE_SETTING, OldCopy, working_copy, working_copy_of};
use crate::hive::stored::{Plans, Status};
use crate::hive::writable::is_nameable;
use crate::text::diagnostic::Code;
use crate::text::source::Source;

const DUMP_TRIES: u32 = 3;

/// How SHOW prints a plan.
#[derive(Clone, Copy, PartialEq)]
enum ShowFormat {
    Text,
    Json,
}

impl Session {
    /// The tables are not one snapshot, so their rows may not fit together while another run changes a plan.
    pub(super) fn dump(&mut self, namespace: Option<&str>, depth: Depth) -> Result<Dump, Failure> {
        for _ in 1..DUMP_TRIES {
            match self.dump_once(namespace, depth) {
                Err(Failure::Unreadable(finding)) if finding.code() == Code::BrokenDump => {}
                result => return result,
            }
        }
        self.dump_once(namespace, depth)
    }

    /// Reads the `sys` tables, and asks SHOW for what they lack. With no `sys`, SHOW is all there is.
    fn dump_once(&mut self, namespace: Option<&str>, depth: Depth) -> Result<Dump, Failure> {
        let output = self.ask_sys()?;
        self.has_sys = output.is_whole;
        if output.is_whole {
            return self.complete(&output.results, namespace, depth);
        }
        if !output.lacks_sys() {
            return Err(output.failure());
        }
        let home = queries::answer(&output.results, NAMESPACE_SETTING);
        let enter = namespace.filter(|name| home.is_some_and(|home| home != *name));
        // JSON needs a setting that an authorizer refuses by default. Text cuts long lists of names.
        let is_guarded =
            queries::answer(&output.results, queries::AUTHORIZATION_SETTING) == Some("true");
        let format = if is_guarded { ShowFormat::Text } else { ShowFormat::Json };
        let listed = self.show(enter, format, &[])?;
        let names = wanted(&listed, namespace, depth, listed.gaps.unshown.iter());
        match self.show(enter, format, &names) {
            Err(Failure::Unreadable(_)) if is_guarded => self.show(enter, ShowFormat::Json, &names),
            shown => shown,
        }
    }

    pub(super) fn glance(
        &mut self,
        namespace: Option<&str>,
        names: &[&str],
        lists_all: bool,
    ) -> Result<Option<Plans>, Failure> {
        // Next to the start of a Beeline, the queries take no time.
        if !self.has_sys || matches!(self.connector, Connector::Beeline(_)) {
            return Ok(None);
        }
        let settings = self.settings()?;
        let own = settings.get(NAMESPACE_SETTING);
        let enter = namespace.filter(|name| own.is_some_and(|own| own != *name));
        let output = self.ask(&queries::glance(enter, names, lists_all), OnError::Stop)?;
        Ok(output.whole().ok().and_then(|answers| read_glance(&answers, lists_all)))
    }

    fn ask_sys(&mut self) -> Result<Output, Failure> {
        if self.is_for_one_dump || self.settings.is_some() {
            return self.ask(&queries::from_sys(), OnError::Stop);
        }
        let output = self.ask(&queries::from_sys_with(&WITH_DUMP), OnError::Stop)?;
        if output.is_whole || output.lacks_sys() {
            self.settings = Some(Settings::of(&output.results));
        }
        Ok(output)
    }

    fn complete(
        &mut self,
        text: &str,
        namespace: Option<&str>,
        depth: Depth,
    ) -> Result<Dump, Failure> {
        let dump = read(text)?;
        let plans = dump.plans(namespace);
        let names = wanted(&dump, namespace, depth, dump.incomplete_plans(namespace));
        let shows = names.into_iter().flat_map(|name| match depth {
            _ if !plans[name].pools.is_empty() => queries::show(name).into_iter().collect(),
            Depth::MayCopy => {
                let copy = working_copy(working_copy_of(name).unwrap_or(name), fastrand::u32(..));
                queries::show_as_copy(name, &copy)
            }
            _ => Vec::new(),
        });
        let shows = shows.collect_vec();
        if shows.is_empty() {
            return Ok(dump);
        }
        let has_namespaces = dump.namespaces.keys().any(Option::is_some);
        let enter = namespace.filter(|name| has_namespaces && *name != dump.session_namespace());
        match self.ask(&queries::completion(enter, shows), OnError::Stop)?.whole() {
            Ok(shown) => read(&format!("{text}{shown}")),
            // The dump says what is in doubt.
            Err(Failure::NotPermitted { .. }) if dump.gaps.sys_fault == SysFault::Unknown => {
                Ok(dump)
            }
            Err(failure) => Err(failure),
        }
    }

    /// SHOW crashes on a plan with no pools, so the script must go on after an error.
    fn show(
        &mut self,
        enter: Option<&str>,
        format: ShowFormat,
        plans: &[&str],
    ) -> Result<Dump, Failure> {
        let as_json = format == ShowFormat::Json;
        let output = self.ask(&queries::from_show(enter, as_json, plans), OnError::Continue)?;
        match (output.failure(), read(&output.results)) {
            (Failure::Refused(_) | Failure::EndedEarly(_), Ok(dump)) if !dump.gaps.is_unlisted => {
                Ok(dump)
            }
            (Failure::Refused(_) | Failure::EndedEarly(_), Err(unreadable))
                if output.is_whole && !plans.is_empty() =>
            {
                Err(unreadable)
            }
            (failure, _) => Err(failure),
        }
    }
}

/// A plan that no statement can name stays as it is.
fn wanted<'a>(
    dump: &Dump,
    namespace: Option<&str>,
    depth: Depth,
    names: impl Iterator<Item = &'a String>,
) -> Vec<&'a str> {
    let plans = dump.plans(namespace);
    let is_unused =
        |name: &str| OldCopy::parse(name).is_some() && plans[name].status == Status::Disabled;
    let names = names.map(String::as_str);
    names
        .filter(|name| is_nameable(name) && (depth == Depth::WithOldCopies || !is_unused(name)))
        .collect()
}

fn read(text: &str) -> Result<Dump, Failure> {
    read_dump(&Source::new("<the server's answer>", text), &[]).map_err(Failure::Unreadable)
}
