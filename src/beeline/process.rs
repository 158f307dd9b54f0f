//! One run of Beeline on one script.

use std::io::{BufRead as _, BufReader, Read, Write as _};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::Beeline;
use super::failure::{Failure, Output};
use super::secrets::secrets;

/// Beeline takes `-u NAME` from the variable `BEELINE_URL_NAME`.
const URL_ALIAS: &str = "HIVEPLAN";
/// Under `LC_ALL=C` Beeline garbles names both ways and still exits 0.
const JAVA_OPTIONS: &str =
    "-Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8 -Djline.terminal=jline.UnsupportedTerminal";
/// These come after the user's arguments, and override what `~/.beeline` has saved.
const FIXED_ARGUMENTS: [&str; 6] = [
    "--silent=true",
    "--outputformat=tsv2",
    "--showHeader=true",
    "--nullemptystring=false",
    "--numberFormat=default",
    "--color=false",
];
const POLL: Duration = Duration::from_millis(50);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

enum Line {
    Out(String),
    Err(String),
}

impl Beeline {
    /// `on_line` sees each line of stdout as it comes.
    pub(super) fn execute(
        &self,
        script: &str,
        force: bool,
        on_line: &mut dyn FnMut(&str),
    ) -> Result<Output, Failure> {
        // Beeline runs in a process group of its own, which Ctrl-C does not reach.
        static HANDLER: Once = Once::new();
        HANDLER
            .call_once(|| drop(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))));

        let unwritable = |error| Failure::Io("cannot write a script for Beeline".to_owned(), error);
        let mut file = tempfile::Builder::new()
            .prefix("hiveplan-")
            .suffix(".sql")
            .tempfile()
            .map_err(unwritable)?;
        file.write_all(script.as_bytes()).map_err(unwritable)?;
        let read_password = |path: &Path| {
            std::fs::read(path)
                .map_err(|error| Failure::Io(format!("cannot read {}", path.display()), error))
        };
        let password =
            self.password_file.as_deref().map(read_password).transpose()?.unwrap_or_default();
        let password = String::from_utf8_lossy(&password);
        let mut hidden = secrets(&self.url);
        hidden.extend(Some(password.trim()).filter(|password| !password.is_empty()));

        let spawned = self.command(file.path(), force).spawn();
        let mut child =
            spawned.map_err(|cause| Failure::Missing { program: self.program.clone(), cause })?;
        let collected = self.collect(&mut child, on_line);
        if collected.is_err() {
            kill(&mut child);
        }
        let status = child
            .wait()
            .map_err(|error| Failure::Io("cannot wait for Beeline".to_owned(), error))?;
        let (stdout, stderr) = collected?;
        let secrets = hidden.into_iter().map(str::to_owned).collect();
        Ok(Output { succeeded: status.success(), stdout, stderr, secrets })
    }

    fn command(&self, script: &Path, force: bool) -> Command {
        let mut command = Command::new(&self.program);
        if secrets(&self.url).is_empty() {
            command.args(["-u", &self.url]);
        } else {
            command.args(["-u", URL_ALIAS]).env(format!("BEELINE_URL_{URL_ALIAS}"), &self.url);
        }
        if let Some(user) = &self.user {
            command.args(["-n", user]);
        }
        if let Some(file) = &self.password_file {
            command.arg("-w").arg(file);
        }
        command
            .args(&self.arguments)
            .args(FIXED_ARGUMENTS)
            .arg(format!("--force={force}"))
            .arg("-f")
            .arg(script);
        let users_options = std::env::var("JAVA_TOOL_OPTIONS").unwrap_or_default();
        command.env("JAVA_TOOL_OPTIONS", format!("{users_options} {JAVA_OPTIONS}").trim_start());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    fn collect(
        &self,
        child: &mut Child,
        on_line: &mut dyn FnMut(&str),
    ) -> Result<(String, String), Failure> {
        let (sender, lines) = mpsc::channel();
        forward(child.stdout.take(), sender.clone(), Line::Out);
        forward(child.stderr.take(), sender, Line::Err);
        let (mut stdout, mut stderr, mut last_sign) =
            (String::new(), String::new(), Instant::now());
        loop {
            match lines.recv_timeout(POLL) {
                Ok(Line::Out(line)) => {
                    on_line(&line);
                    stdout.push_str(&(line + "\n"));
                    last_sign = Instant::now();
                }
                Ok(Line::Err(line)) => stderr.push_str(&(line + "\n")),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok((stdout, stderr)),
            }
            if INTERRUPTED.swap(false, Ordering::Relaxed) {
                return Err(Failure::Interrupted);
            }
            if last_sign.elapsed() > self.timeout {
                return Err(Failure::TimedOut(self.timeout.as_secs()));
            }
        }
    }
}

fn forward(
    stream: Option<impl Read + Send + 'static>,
    sender: Sender<Line>,
    wrap: fn(String) -> Line,
) {
    let Some(stream) = stream else { return };
    std::thread::spawn(move || {
        let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(wrap(String::from_utf8_lossy(&line).into_owned())))
    });
}

/// `beeline` is a shell script, and the JVM that it starts would go on running statements.
fn kill(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    let _ = child.kill();
}
