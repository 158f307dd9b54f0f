//! `hiveplan lsp`

use clap::Args;

use super::exit::{CliResult, Exit, Stop};

/// Run a language server for editors, on standard input and output
#[derive(Args)]
#[command(after_help = "Example, as the command in an editor's settings:\n  hiveplan lsp --stdio")]
pub(super) struct Lsp {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
}

pub(super) fn run() -> CliResult {
    let input = std::io::BufReader::new(std::io::stdin());
    let was_shut_down = crate::lsp::serve(input, std::io::stdout().lock()).map_err(Stop::Output)?;
    if was_shut_down { Ok(()) } else { Err(Stop::Quietly(Exit::Invalid)) }
}
