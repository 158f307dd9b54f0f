//! `hiveplan activate`

use clap::Args;

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::flags::{AtFlag, ServerFlags};
use super::plans::EnvFlag;
use super::run::RunFlags;
use super::terminal;
use crate::change::apply::{Activation, activation};
use crate::change::options::Options;
use crate::hive::names::normalize;
use crate::jobs::error::Error;
use crate::project::workspace::Scope;
use crate::text::printable;

/// Switch to a plan that is on the server already, on every instance
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan activate --due --env prod --drain\n  hiveplan activate night --env prod"
)]
pub(super) struct Activate {
    /// The plan's name
    #[arg(required_unless_present = "due")]
    plan: Option<String>,
    /// The plan that the environment's schedule says is due
    #[arg(long, conflicts_with = "plan")]
    due: bool,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    at: AtFlag,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Activate {
    pub(super) fn run(self) -> CliResult {
        let scope = WORKSPACE.one_scope(&[], self.env.name())?;
        let wanted = || -> CliResult<String> {
            let due = || -> CliResult<String> {
                Ok(scope.timetable()?.1.due(self.at.moment(&scope)?).to_owned())
            };
            self.plan.as_deref().map_or_else(due, |name| Ok(normalize(name)))
        };
        let mut name = wanted()?;
        let _lock = match self.run.lock(&scope) {
            // That run asks again what is due when it has finished.
            Err(super::exit::Stop::Busy) if self.due => {
                return terminal::print(
                    "Another run is switching or draining this environment; nothing was changed.\n",
                );
            }
            lock => lock?,
        };
        loop {
            self.switch_to(&name, &scope)?;
            if std::mem::replace(&mut name, wanted()?) == name {
                return Ok(());
            }
        }
    }

    fn switch_to(&self, name: &str, scope: &Scope) -> CliResult {
        let options = Options { drain: self.run.drain, ..scope.complete(self.server.options()) };
        let sources = WORKSPACE.read_all(&scope.files)?;
        let (connected, dump) = self.run.connect(scope, &options)?;
        let plans = WORKSPACE.load(&sources, options.target(Some(&dump))).valid()?;
        let shown = printable(name);
        match activation::<Error>(&plans, name, &dump, &options, connected.has_peers())? {
            Activation::Needless { differs } => {
                if differs {
                    terminal::warning(&format!(
                        "on the server, `{name}` is not as its file has it; see `hiveplan diff`"
                    ));
                }
                terminal::print(&format!("`{shown}` is active already; nothing was changed.\n"))
            }
            Activation::Script(script) => {
                self.run.approve(&script, &plans, scope, None)?;
                self.run.carry_out(connected, &dump, &script)?;
                terminal::print(&format!("`{shown}` is now active.\n"))
            }
        }
    }
}
