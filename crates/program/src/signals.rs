//! Hears of children that end or stop, and of our own being stopped.
//!
//! A pidfd would need Linux 5.3 and tell of no stop. A signalfd would need every thread of the
//! process to block the signal.

use std::{
    ffi::{c_int, c_void},
    io,
    os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use nix::{
    errno::Errno,
    sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction},
    unistd,
};

static SIGNAL_EVENT: OnceLock<OwnedFd> = OnceLock::new();
static CHILD_STOPS: AtomicU64 = AtomicU64::new(0);
static OWN_STOPS: AtomicU64 = AtomicU64::new(0);

extern "C" fn handle_signal(signal: c_int, about: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: with SA_SIGINFO the kernel passes a valid pointer.
    let code = unsafe { (*about).si_code };
    if signal == libc::SIGCONT {
        OWN_STOPS.fetch_add(1, Relaxed);
    } else if [libc::CLD_STOPPED, libc::CLD_CONTINUED].contains(&code) {
        CHILD_STOPS.fetch_add(1, Relaxed);
    }
    let errno = Errno::last_raw();
    let _ =
        SIGNAL_EVENT.get().map(|signal_event| unistd::write(signal_event, &1_u64.to_ne_bytes()));
    Errno::set_raw(errno);
}

/// It can be read once a signal has come.
#[derive(Clone, Copy)]
pub struct SignalEventFd(&'static OwnedFd);

impl SignalEventFd {
    pub fn listen() -> io::Result<Self> {
        // SAFETY: the call touches no memory, and the new descriptor has no other owner.
        let new = unsafe {
            OwnedFd::from_raw_fd(Errno::result(libc::eventfd(
                0,
                libc::EFD_CLOEXEC | libc::EFD_NONBLOCK,
            ))?)
        };
        let signal_event = SIGNAL_EVENT.get_or_init(|| new);
        let action = SigAction::new(
            SigHandler::SigAction(handle_signal),
            SaFlags::SA_RESTART,
            SigSet::empty(),
        );
        for signal in [Signal::SIGCHLD, Signal::SIGCONT] {
            // SAFETY: the handler only touches atomics and writes to a descriptor.
            unsafe { sigaction(signal, &action) }?;
            SigSet::from(signal).thread_unblock()?;
        }
        Ok(Self(signal_event))
    }

    pub fn descriptor(self) -> BorrowedFd<'static> {
        self.0.as_fd()
    }

    pub fn clear_event(self) {
        // The read fails if no signal has come.
        let _ = unistd::read(self.0, &mut [0; 8]);
    }
}

/// How often a child has been stopped or continued.
pub fn child_stops() -> u64 {
    CHILD_STOPS.load(Relaxed)
}

/// How often this process has been continued.
pub fn own_stops() -> u64 {
    OWN_STOPS.load(Relaxed)
}
