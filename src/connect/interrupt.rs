//! Ctrl-C and SIGTERM. They end the program at once, unless it must first close a session, or say what it leaves behind.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// How long a session gets to cancel its statement and to close.
const TIME_TO_CLOSE: Duration = Duration::from_secs(10);

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_PENDING: AtomicBool = AtomicBool::new(false);
static OPEN_SESSIONS: AtomicUsize = AtomicUsize::new(0);
static STOP: OnceLock<fn(Interrupted)> = OnceLock::new();

#[derive(Clone, Copy)]
pub(crate) enum Interrupted {
    BeforeAnyChange,
    /// The user has not waited to hear what the change leaves behind.
    Twice,
}

/// `stop` must end the program.
pub(crate) fn handle(stop: fn(Interrupted)) {
    STOP.get_or_init(|| stop);
    // Where no handler can be set, the signal ends the program without a word.
    drop(ctrlc::set_handler(move || {
        let is_second = IS_PENDING.swap(true, SeqCst);
        if IS_DEFERRED.load(SeqCst) {
            if is_second {
                stop(Interrupted::Twice);
            }
        } else if is_second || OPEN_SESSIONS.load(SeqCst) == 0 {
            stop(Interrupted::BeforeAnyChange);
        } else {
            std::thread::spawn(move || {
                std::thread::sleep(TIME_TO_CLOSE);
                stop(Interrupted::BeforeAnyChange);
            });
        }
    }));
}

/// From here on, a first signal only makes `is_pending` true.
pub(crate) fn defer() {
    IS_DEFERRED.store(true, SeqCst);
}

pub(crate) fn is_pending() -> bool {
    IS_PENDING.load(SeqCst)
}

/// While one of these lives, a signal waits for it to be dropped.
pub(super) struct OpenSession(());

impl OpenSession {
    pub(super) fn new() -> Self {
        OPEN_SESSIONS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        OPEN_SESSIONS.fetch_sub(1, SeqCst);
        if let Some(stop) = STOP.get()
            && is_pending()
            && !IS_DEFERRED.load(SeqCst)
        {
            stop(Interrupted::BeforeAnyChange);
        }
    }
}
