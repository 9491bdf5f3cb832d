//! Waits for children, and reads what they consumed.

use std::{io, os::unix::process::ExitStatusExt, process::ExitStatus};

use nix::{
    errno::Errno,
    sys::time::{TimeVal, TimeValLike},
};

/// What a process consumed, with the descendants that it waited for.
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
    pub system_seconds: f64,
    pub page_faults: u64,
    pub sleeps: u64,
    pub read_disk: bool,
}

pub enum ChildEvent {
    Exited(i32),
    /// A traced thread has stopped.
    Trapped(i32),
}

/// Does not block, and leaves the event for [`wait`].
pub fn peek(id_type: libc::idtype_t, pid: i32) -> Result<Option<ChildEvent>, Errno> {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // nix cannot represent a real-time signal.
    // SAFETY: `siginfo_t` is plain integers, and the call writes one. Its ID stays 0 if there is
    // no event.
    let (code, pid) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        Errno::result(libc::waitid(id_type, pid as libc::id_t, &mut info, flags))?;
        (info.si_code, info.si_pid())
    };
    let event = if code == libc::CLD_TRAPPED { ChildEvent::Trapped } else { ChildEvent::Exited };
    Ok((pid != 0).then(|| event(pid)))
}

pub fn peek_child() -> Option<ChildEvent> {
    peek(libc::P_ALL, 0).ok()?
}

pub fn has_children() -> bool {
    peek(libc::P_ALL, 0).is_ok()
}

/// Consumes an event of this child, which reaps it if it has exited. It does not block.
pub fn wait(pid: i32) -> io::Result<(ExitStatus, Usage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and the call writes only to the two that it is given.
    let (waited_pid, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        let flags = libc::WNOHANG | libc::__WALL;
        (Errno::result(libc::wait4(pid, &mut status, flags, &mut usage))?, usage)
    };
    if waited_pid != pid {
        return Err(io::ErrorKind::WouldBlock.into());
    }
    let to_seconds = |time: libc::timeval| TimeVal::from(time).num_microseconds() as f64 / 1e6;
    let usage = Usage {
        cpu_seconds: to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime),
        peak_bytes: 1024 * usage.ru_maxrss as u64,
        system_seconds: to_seconds(usage.ru_stime),
        page_faults: (usage.ru_minflt + usage.ru_majflt) as u64,
        sleeps: usage.ru_nvcsw as u64,
        read_disk: usage.ru_inblock > 0 || usage.ru_majflt > 0,
    };
    Ok((ExitStatus::from_raw(status), usage))
}
