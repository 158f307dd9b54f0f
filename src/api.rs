//! The library's public functions. What is here must keep working in every later release.

use std::fmt;
use std::path::Path;

use crate::diagnostic::{Finding, has_errors};
use crate::dump::{Dump, read_dump};
use crate::hive::version::Version;
use crate::pipeline::{self, Problem, Request, Surroundings};
use crate::report;
use crate::source::Source;

/// What is known about the server.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The server's version. It overrides the `hive` key of plans.
    pub hive: Option<Version>,
    /// The server gives new plans no `default` pool.
    pub no_implicit_pool: bool,
}

impl Options {
    fn request(&self) -> Request {
        Request { hive: self.hive, no_implicit_pool: self.no_implicit_pool, ..Request::default() }
    }
}

/// Why there is no result. It displays as the command would print it.
#[derive(Debug)]
pub struct Error(Problem);

impl Error {
    /// The findings in the input, if the input is the cause.
    #[must_use]
    pub fn findings(&self) -> &[Finding] {
        match &self.0 {
            Problem::Findings(findings) => findings,
            _ => &[],
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Problem::Findings(findings) => {
                write!(f, "{}", anstream::adapter::strip_str(&report::findings::human(findings)))
            }
            other => other.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// All findings in the plans of one server, one plan to a source.
///
/// Here and in [`compile`] and [`diff`], `extends` names another of the sources, as a path from the
/// source's own name. A source named `_*` is only a base.
#[must_use]
pub fn check(plans: &[Source], options: &Options) -> Vec<Finding> {
    pipeline::check(
        &without_bases(plans),
        &among(plans),
        options.request().target(None),
        &Surroundings::default(),
    )
}

/// The SQL that creates the plans on a server that has none of them.
///
/// # Errors
/// If a plan is invalid.
pub fn compile(plans: &[Source], options: &Options) -> Result<String, Error> {
    script(plans, None, options).map_err(Error)
}

/// The SQL that turns the plans in `dump` into these. It is empty if they do not differ.
///
/// # Errors
/// If a plan is invalid, or the dump is broken or incomplete.
pub fn diff(plans: &[Source], dump: &Source, options: &Options) -> Result<String, Error> {
    script(plans, Some(&read(dump)?), options).map_err(Error)
}

/// Runs SQL on the model of Hive, from `dump` or from nothing, and returns a dump of the end state.
///
/// # Errors
/// If a statement fails, or the dump is broken or incomplete.
pub fn rehearse(
    script: &Source,
    dump: Option<&Source>,
    options: &Options,
) -> Result<String, Error> {
    let dump = dump.map(read).transpose()?;
    let rehearsal =
        pipeline::rehearse(script, dump.as_ref(), &options.request(), false).map_err(Error)?;
    if has_errors(&rehearsal.findings) {
        return Err(Error(Problem::Findings(rehearsal.findings)));
    }
    Ok(rehearsal.dump())
}

fn without_bases(sources: &[Source]) -> Vec<Source> {
    sources
        .iter()
        .filter(|source| !crate::yaml::is_base(Path::new(source.name())))
        .cloned()
        .collect()
}

fn among(sources: &[Source]) -> impl Fn(&Path) -> Result<Source, String> + Sync {
    |path| {
        let found = sources
            .iter()
            .find(|source| path_clean::clean(source.name()) == path_clean::clean(path));
        found.cloned().ok_or_else(|| {
            format!("there is no source named {}", path_clean::clean(path).display())
        })
    }
}

fn read(dump: &Source) -> Result<Dump, Error> {
    read_dump(dump, &[]).map_err(|finding| Error(finding.into()))
}

fn script(plans: &[Source], dump: Option<&Dump>, options: &Options) -> Result<String, Problem> {
    let request = options.request();
    let plans =
        pipeline::load(&without_bases(plans), &among(plans), request.target(dump)).valid()?;
    Ok(report::sql::script(&pipeline::script(&plans, dump, &request)?)?)
}
