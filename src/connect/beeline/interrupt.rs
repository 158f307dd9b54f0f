//! Ctrl-C and SIGTERM. They end the program at once, unless it must first say what it leaves behind.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_PENDING: AtomicBool = AtomicBool::new(false);

/// `stop` must end the program. It gets whether anything may have been changed.
pub(crate) fn handle(stop: fn(bool)) {
    // Where no handler can be set, the signal ends the program without a word.
    drop(ctrlc::set_handler(move || {
        let is_deferred = IS_DEFERRED.load(SeqCst);
        if !is_deferred || IS_PENDING.swap(true, SeqCst) {
            stop(is_deferred);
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
