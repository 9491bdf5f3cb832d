//! Ctrl-C, the SIGTERM with which Slurm ends a job, and a closed terminal.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::status::Status;

/// Set by the first of those signals.
pub static STOP: AtomicBool = AtomicBool::new(false);

/// A second signal does not wait. Every finished block is on disk by then. A caller of the library
/// may have set its own handler, which then stays.
pub fn on_signals() {
    // SAFETY: ignoring a signal runs no code.
    let ignore_hangup = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let before = ignore_hangup();
    let set = ctrlc::set_handler(|| {
        if STOP.swap(true, Relaxed) {
            std::process::exit(Status::Failed as i32);
        }
    });
    // `nohup` protects a run by ignoring the hangup.
    if before == libc::SIG_IGN || set.is_err() {
        // SAFETY: it puts back what was there.
        unsafe { libc::signal(libc::SIGHUP, before) };
    }
}
