//! The `hiveplan` command.

fn main() -> std::process::ExitCode {
    hiveplan::main()
}
