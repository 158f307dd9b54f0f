//! Ctrl-C and SIGTERM. They end the program at once, unless it must first say what it leaves behind.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_PENDING: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(crate) enum Interrupted {
    BeforeAnyChange,
    /// The user has not waited to hear what the change leaves behind.
    Twice,
}

/// `stop` must end the program.
pub(crate) fn handle(stop: fn(Interrupted)) {
    // Where no handler can be set, the signal ends the program without a word.
    drop(ctrlc::set_handler(move || {
        if !IS_DEFERRED.load(SeqCst) {
            stop(Interrupted::BeforeAnyChange);
        } else if IS_PENDING.swap(true, SeqCst) {
            stop(Interrupted::Twice);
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
