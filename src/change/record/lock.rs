//! The lock is the record's next number. Whoever has created the newest view holds it, for as long as they renew it.
//!
//! A holder renews and then looks for a newer view. A run that takes over creates its view and then looks for a
//! renewal. So at least one of the two sees the other.

use std::time::Duration;

use super::entry::{Body, Entry, SUMMARY, Summary};
use super::error::RecordError;
use super::head::{Head, LEASE, ask};
use crate::change::event::{Event, Tell};
use crate::change::run::{RunOutcome, RunRecord};
use crate::connect::clock::{Clock, despite_interrupt};
use crate::connect::server::{Server, ServerError, Trouble};
use crate::hive::views::{self, DATABASE};

const BETWEEN_RENEWALS: Duration = Duration::from_secs(10);
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// What must be left of the lock as a swap is sent. A Beeline has yet to start then.
const TIME_FOR_A_SWAP: Duration = Duration::from_secs(25);
const RUNS_KEPT: usize = 200;

/// What a run does about one that has the lock.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// It is started again in a minute anyway.
    None,
    /// It waits to see whether that run is alive.
    Waits,
    /// The same, but it takes over from a drain that is waiting.
    TakesOver,
}

/// The record, once no live run has the lock.
pub(crate) fn wait_for_turn(
    server: &mut dyn Server,
    namespace: Option<&str>,
    patience: Patience,
    clock: &dyn Clock,
    tell: Tell<'_>,
) -> Result<Option<Head>, RecordError> {
    let mut first_look = None;
    loop {
        let asked_at = clock.elapsed();
        let head = Head::read(server, namespace, clock)?;
        let Some(holder) = head.as_ref().and_then(Head::holder) else { return Ok(head) };
        if patience == Patience::TakesOver && holder.is_waiting {
            return Ok(head);
        }
        let (seen, title) = ((holder.run.number, holder.renewed), holder.run.title());
        match first_look {
            _ if patience == Patience::None => return Err(RecordError::Busy(title)),
            Some((first, _)) if first != seen => return Err(RecordError::Busy(title)),
            // The holder's server may have a clock that is ahead.
            Some((_, answered_at)) if asked_at >= answered_at + LEASE => return Ok(head),
            Some(_) => {}
            None => {
                first_look = Some((seen, clock.elapsed()));
                tell(Event::Line(&format!(
                    "Waiting for {title}. If that has died, its lock ends within a minute."
                )));
            }
        }
        pause(clock)?;
    }
}

fn pause(clock: &dyn Clock) -> Result<(), RecordError> {
    let interrupted =
        |_| ServerError { trouble: Trouble::Interrupted, cause: "interrupted".into() };
    Ok(clock.sleep(BETWEEN_LOOKS).map_err(interrupted)?)
}

pub(crate) struct Lock<'a> {
    head: Head,
    summary: Summary,
    clock: &'a dyn Clock,
    /// By `Clock::elapsed`.
    renewed_at: Duration,
    /// The `apply` that a rollback would undo. It stays, however many switches come after it.
    last_apply: Option<u32>,
}

impl<'a> Lock<'a> {
    /// It fails if any run has begun, or gone on, since `head` was read. So what was read after that still holds.
    pub(crate) fn take(
        server: &mut dyn Server,
        head: &Head,
        run: RunRecord,
        body: Body,
        clock: &'a dyn Clock,
        tell: Tell<'_>,
    ) -> Result<Self, RecordError> {
        set_up(server, head, tell)?;
        let last_apply = body.after.applied.as_ref().map(|applied| applied.last_change);
        let renewed_at = clock.elapsed();
        let mut entry = Entry { summary: Summary::new(run, head.latest_second(clock)), body };
        let has_failed = |run: &RunRecord| run.is_scheduled && run.outcome != RunOutcome::Applied;
        entry.summary.is_retry = entry.summary.run.is_scheduled
            && head.newest.as_ref().is_some_and(|last| has_failed(&last.summary.run));
        let (number, RunRecord { time, user, command, commit, reason, .. }) =
            (head.next_number(), &entry.summary.run);
        let columns = [
            ("started", time.as_str()),
            ("who", user.as_deref().unwrap_or_default()),
            ("command", command.as_deref().unwrap_or_default()),
            ("git_commit", commit.as_deref().unwrap_or_default()),
            ("why", reason.as_deref().unwrap_or_default()),
        ];
        let create = head.views.create(number, &entry.properties(), &columns);
        let answers = ask(server, &[create, views::list()])
            .map_err(|error| not_created(server, head, error))?;

        let mut lock =
            Self { head: head.clone(), summary: entry.summary, clock, renewed_at, last_apply };
        match lock.check_newest(&answers).and_then(|()| lock.check_predecessor(server)) {
            Ok(()) => Ok(lock),
            Err(error) => {
                // The error is the one to tell, and a lock that is not closed runs out.
                drop(lock.close(server, RunOutcome::Withdrawn, None));
                Err(error)
            }
        }
    }

    /// A run that was taken for dead, or for waiting, may have gone on.
    fn check_predecessor(&mut self, server: &mut dyn Server) -> Result<(), RecordError> {
        let Some(seen) = self.open_predecessor().cloned() else { return Ok(()) };
        let (number, start) = (self.head.next_number() - 1, self.clock.elapsed());
        let mut now = self.summary_of(server, number)?;
        if now.beats == seen.beats && (now.is_open() || seen.is_waiting) {
            return Ok(());
        }
        // It stops when it sees this view. Until then it may be at a swap, so no third run must start.
        while now.is_open() && self.clock.elapsed() < start + LEASE {
            pause(self.clock)?;
            self.keep(server)?;
            now = self.summary_of(server, number)?;
        }
        Err(RecordError::Busy(seen.run.title()))
    }

    fn summary_of(&self, server: &mut dyn Server, number: u32) -> Result<Summary, RecordError> {
        let answers = ask(server, &[self.head.views.show(number, Some(SUMMARY))])?;
        let text = views::values(&answers, SUMMARY).pop().unwrap_or_default();
        Summary::parse(text, &self.head.views.name(number))
    }

    fn check_newest(&self, answers: &str) -> Result<(), RecordError> {
        match self.head.views.numbers(answers).last() {
            Some(&newest) if newest > self.head.next_number() => {
                Err(RecordError::TakenOver(newest))
            }
            Some(&newest) if newest == self.head.next_number() => Ok(()),
            _ => Err(RecordError::Unanswered("this run")),
        }
    }

    /// Its predecessor has not ended, and may have sent a last statement.
    pub(crate) fn has_taken_over(&self) -> bool {
        self.open_predecessor().is_some()
    }

    fn open_predecessor(&self) -> Option<&Summary> {
        self.head.newest.as_ref().map(|newest| &newest.summary).filter(|summary| summary.is_open())
    }

    fn age(&self) -> Duration {
        self.clock.elapsed().saturating_sub(self.renewed_at)
    }

    fn needs_renewing(&self, is_waiting: bool) -> bool {
        self.summary.is_waiting != is_waiting || self.age() >= BETWEEN_RENEWALS
    }

    fn update(&self) -> String {
        self.head.views.set(self.head.next_number(), SUMMARY, &self.summary.text())
    }

    fn renew(&mut self, server: &mut dyn Server, is_waiting: bool) -> Result<(), RecordError> {
        let start = self.clock.elapsed();
        self.summary.renewed = self.head.latest_second(self.clock);
        self.summary.is_waiting = is_waiting;
        self.summary.beats += u32::from(!is_waiting);
        let answers = ask(server, &[self.update(), views::list()])?;
        self.check_newest(&answers)?;
        self.renewed_at = start;
        Ok(())
    }

    /// Before statements that change nothing that runs.
    pub(crate) fn keep(&mut self, server: &mut dyn Server) -> Result<(), RecordError> {
        if self.needs_renewing(false) { self.renew(server, false) } else { Ok(()) }
    }

    /// A wait outlasts a connection that is lost for a while.
    pub(crate) fn keep_waiting(&mut self, server: &mut dyn Server) -> Result<(), RecordError> {
        if !self.needs_renewing(true) {
            return Ok(());
        }
        match self.renew(server, true) {
            Err(RecordError::Server(ServerError {
                trouble: Trouble::Lost | Trouble::TimedOut | Trouble::Interrupted,
                ..
            })) => Ok(()),
            result => result,
        }
    }

    /// Right before a swap: this run is the newest, and no other can take over before the swap is made.
    pub(crate) fn confirm(&mut self, server: &mut dyn Server) -> Result<(), RecordError> {
        for _ in 0..3 {
            if self.needs_renewing(false) {
                self.renew(server, false)?;
            } else {
                self.check_newest(&ask(server, &[views::list()])?)?;
            }
            if self.age() + TIME_FOR_A_SWAP <= LEASE {
                return Ok(());
            }
        }
        Err(RecordError::TooSlow(LEASE.as_secs()))
    }

    /// Gives the lock up, and drops the oldest runs.
    pub(crate) fn close(
        mut self,
        server: &mut dyn Server,
        outcome: RunOutcome,
        error: Option<&str>,
    ) -> Result<(), RecordError> {
        self.summary.run.outcome = outcome;
        self.summary.run.error = error.map(|text| format!("{text:.1000}"));
        ask_at_end(server, self.update())?;
        // A run that came while the lock had run out has not seen this outcome.
        if outcome == RunOutcome::Applied && self.age() >= LEASE {
            self.check_newest(&ask_at_end(server, views::list())?)?;
        }
        let drops: Vec<String> =
            self.surplus().map(|number| self.head.views.drop(number)).collect();
        if outcome != RunOutcome::Withdrawn && !drops.is_empty() {
            // The next run tries again.
            drop(ask(server, &drops));
        }
        Ok(())
    }

    /// A switch that fails each minute must not push all else out, so only its first and last tries stay.
    fn surplus(&self) -> impl Iterator<Item = u32> {
        let last = self.head.newest.as_ref().map(|last| &last.summary);
        let is_retried =
            self.summary.is_retry && last.is_some_and(|last| last.is_retry && !last.is_open());
        let mut numbers = self.head.numbers.iter().rev().copied();
        let retry = if is_retried { numbers.next() } else { None };
        retry
            .into_iter()
            .chain(numbers.skip(RUNS_KEPT - 1))
            .filter(|number| Some(*number) != self.last_apply)
    }
}

/// Neither Ctrl-C nor a session that was dropped keeps a run from closing its record.
fn ask_at_end(server: &mut dyn Server, statement: String) -> Result<String, ServerError> {
    let statements = [statement];
    despite_interrupt(|| match ask(server, &statements) {
        Err(error) if error.trouble == Trouble::Lost => ask(server, &statements),
        answers => answers,
    })
}

fn set_up(server: &mut dyn Server, head: &Head, tell: Tell<'_>) -> Result<(), RecordError> {
    if head.set_up.is_empty() {
        return Ok(());
    }
    match ask(server, &head.set_up) {
        Ok(_) => {
            let line = format!("Created the database `{DATABASE}` for the cluster's record");
            tell(Event::Line(&line));
            Ok(())
        }
        Err(error) if error.trouble != Trouble::Refused => Err(error.into()),
        Err(_)
            if head.set_up != [views::give_to_admin()] && ask(server, &[views::list()]).is_ok() =>
        {
            Err(RecordError::Busy("the first run on it".to_owned()))
        }
        Err(error) => Err(RecordError::Denied(error)),
    }
}

/// The loser's error may be the metastore's own failed INSERT, so only a look tells that it has lost.
fn not_created(server: &mut dyn Server, head: &Head, error: ServerError) -> RecordError {
    if error.trouble != Trouble::Refused {
        return error.into();
    }
    match head.entry(server, head.next_number()) {
        Ok(winner) => RecordError::Busy(winner.summary.run.title()),
        Err(_) => RecordError::Denied(error),
    }
}
