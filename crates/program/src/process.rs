//! One child process, started with as little as possible between the clock and the program.

use std::{
    collections::BTreeMap,
    ffi::{CStr, CString, c_char, c_int, c_void},
    io,
    os::{
        fd::{AsRawFd, BorrowedFd},
        unix::ffi::OsStringExt,
    },
    time::Instant,
};

use nix::errno::Errno;

use crate::{
    job::Job,
    process_tree::Origin,
    sandbox::Sandbox,
    wait::{ChildEvent, peek},
};

/// For the few system calls between `clone` and `execve`.
const STACK_BYTES: usize = 32 << 10;

/// Our environment without the variables that a launch sets. It is gathered once, where
/// `std::process::Command` would gather it within every timing.
pub fn inherited_without(own: &BTreeMap<String, String>) -> Vec<CString> {
    let kept = std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_none_or(|name| !own.contains_key(name)));
    kept.filter_map(|(name, value)| {
        CString::new([name.into_vec(), value.into_vec()].join(&b'=')).ok()
    })
    .collect()
}

pub struct Process {
    pub pid: i32,
    /// When it called `execve`.
    pub started: Instant,
}

/// What the child reads and writes in our memory, while we are suspended.
struct SpawnContext<'a> {
    path: &'a CStr,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    streams: [BorrowedFd<'a>; 3],
    cpus: Option<&'a [u32]>,
    marker: libc::rlimit,
    sandbox: Option<&'a Sandbox>,
    started: Instant,
    failure: Option<Errno>,
}

fn null_terminated<'a>(texts: impl IntoIterator<Item = &'a CString>) -> Vec<*const c_char> {
    texts.into_iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
}

/// It shares our memory, so it may neither allocate nor unwind.
extern "C" fn exec_child(context: *mut c_void) -> c_int {
    // SAFETY: the pointer is that of `Process::start`, whose thread is suspended. Both lists end
    // in null, and their texts outlive that call.
    unsafe {
        let context = &mut *context.cast::<SpawnContext>();
        // In a group of its own, the terminal's Ctrl-C reaches it only through us.
        libc::setpgid(0, 0);
        // Rust ignores this signal, which the program would inherit.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        if context.cpus.is_none_or(|cpus| machine::affinity::confine(cpus).is_ok())
            && (0..).zip(context.streams).all(|(to, from)| libc::dup2(from.as_raw_fd(), to) == to)
            && libc::setrlimit(libc::RLIMIT_LOCKS, &context.marker) == 0
            && context.sandbox.is_none_or(Sandbox::enter)
        {
            context.started = Instant::now();
            libc::execve(
                context.path.as_ptr(),
                context.arguments.as_ptr(),
                context.environment.as_ptr(),
            );
        }
        context.failure = Some(Errno::last());
    }
    127
}

impl Process {
    /// `streams` become its stdin, stdout and stderr. With `posix_spawn`, the timing would hold
    /// the clone, a new stack and a reset of every signal.
    pub fn start(
        job: &Job,
        inherited: &[CString],
        streams: [BorrowedFd; 3],
        origin: Origin,
        sandbox: Option<&Sandbox>,
    ) -> io::Result<Self> {
        let mut context = SpawnContext {
            path: &job.path,
            arguments: null_terminated(&job.arguments),
            environment: null_terminated(inherited.iter().chain(&job.variables)),
            streams,
            cpus: job.cpus.as_deref(),
            marker: origin.marker(),
            sandbox,
            started: Instant::now(),
            failure: None,
        };
        let mut stack = [const { std::mem::MaybeUninit::<u128>::uninit() }; STACK_BYTES / 16];
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the call returns once the child has left our memory, so the stack and the
        // context outlive their use. Our signal handlers are safe to run in the child.
        let pid = Errno::result(unsafe {
            let top = stack.as_mut_ptr_range().end.cast();
            libc::clone(exec_child, top, flags, (&raw mut context).cast())
        })?;
        if let Some(cause) = context.failure {
            return Err(cause.into());
        }
        Ok(Self { pid, started: context.started })
    }

    /// It leaves the process to be reaped, which takes long enough to show in a timing.
    pub fn has_ended(&self) -> bool {
        !matches!(peek(libc::P_PID, self.pid), Ok(None | Some(ChildEvent::Trapped(_))))
    }
}
