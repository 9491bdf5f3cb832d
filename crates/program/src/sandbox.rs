//! Keeps concurrent copies of a program from changing anything that they share.
//!
//! Landlock denies writes outside a copy's own directory. A seccomp filter stops the system calls
//! that Landlock does not cover. A program may ignore a denial and do less work, so both kinds are
//! traced, and the first denial fails the execution. This prevents accidents. It is no security
//! boundary, since the same program also runs unconfined.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::{c_int, c_long},
    os::fd::{AsRawFd, OwnedFd},
};

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use nix::{errno::Errno, sys::ptrace, unistd::Pid};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// They hold no data. bash opens the terminal for writing whenever it starts.
const WRITABLE_DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty"];

/// The calls that open a file, each with the index of its flags argument.
const OPEN_CALLS: &[(c_long, u8)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];
const WRITE_FLAGS: [c_int; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

/// The other calls that Landlock allows or denies by their path.
const PATH_CALLS: &[&[c_long]] = &[
    &[libc::SYS_openat2, libc::SYS_mkdirat, libc::SYS_mknodat, libc::SYS_unlinkat],
    &[libc::SYS_renameat2, libc::SYS_linkat, libc::SYS_symlinkat],
    #[cfg(not(target_arch = "riscv64"))]
    &[libc::SYS_renameat],
    #[cfg(target_arch = "x86_64")]
    &[libc::SYS_creat, libc::SYS_mkdir, libc::SYS_mknod, libc::SYS_unlink, libc::SYS_rmdir],
    #[cfg(target_arch = "x86_64")]
    &[libc::SYS_rename, libc::SYS_link, libc::SYS_symlink],
];

/// `fchmodat2`, `setxattrat`, `removexattrat` and `file_setattr`, which the libc crate does not
/// define for every architecture. Their numbers are the same on all.
const RECENT_METADATA_CALLS: [c_long; 4] = [452, 463, 466, 469];
const CHANGE_METADATA: &str = "change a file's metadata";
const USE_IPC: &str = "use System V or POSIX IPC";

/// The calls that reach shared state past Landlock, with what each does.
const FORBIDDEN_CALLS: &[(&str, &[c_long])] = &[
    ("open a socket", &[libc::SYS_socket]),
    (USE_IPC, &[libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl]),
    (USE_IPC, &[libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl]),
    (USE_IPC, &[libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl]),
    (USE_IPC, &[libc::SYS_mq_open, libc::SYS_mq_unlink]),
    ("send a signal", &[libc::SYS_kill, libc::SYS_rt_sigqueueinfo, libc::SYS_pidfd_send_signal]),
    ("lock a file", &[libc::SYS_flock]),
    ("use io_uring", &[libc::SYS_io_uring_setup]),
    ("truncate a file", &[libc::SYS_truncate]),
    (CHANGE_METADATA, &[libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_utimensat]),
    (CHANGE_METADATA, &[libc::SYS_fchown, libc::SYS_fchownat]),
    (CHANGE_METADATA, &[libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr]),
    (CHANGE_METADATA, &[libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr]),
    (CHANGE_METADATA, &RECENT_METADATA_CALLS),
    #[cfg(target_arch = "x86_64")]
    (CHANGE_METADATA, &[libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown]),
    #[cfg(target_arch = "x86_64")]
    (CHANGE_METADATA, &[libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat]),
];

/// The confinement of one copy.
pub struct Sandbox {
    ruleset: OwnedFd,
    filter: BpfProgram,
}

impl Sandbox {
    /// `directory` is writable, if it exists.
    pub fn new(directory: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let access = AccessFs::from_write(ABI::V5);
        let rules = path_beneath_rules(WRITABLE_DEVICES.into_iter().chain([directory]), access);
        let ruleset = Ruleset::default().handle_access(access)?.create()?.add_rules(rules)?;
        let ruleset = Option::from(ruleset).ok_or("this kernel has no Landlock")?;
        Ok(Self { ruleset, filter: compile_filter()? })
    }

    /// Confines the calling process, and makes its parent trace it from its next `execve` on.
    /// It does not allocate. On failure it returns `false` and sets `errno`.
    pub fn enter(&self) -> bool {
        // An inherited descriptor may be open for writing, which Landlock does not revoke.
        // SAFETY: the call touches no memory, and the descriptors stay open until `execve`.
        let close_inherited = || unsafe {
            libc::syscall(libc::SYS_close_range, 3, c_int::MAX, libc::CLOSE_RANGE_CLOEXEC)
        };
        // SAFETY: the call touches no memory.
        let restrict = || unsafe {
            libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0)
        };
        // Applying the filter also sets `no_new_privs`, which Landlock requires.
        ptrace::traceme().is_ok()
            && close_inherited() == 0
            && seccompiler::apply_filter(&self.filter).is_ok()
            && restrict() == 0
    }
}

/// Stops every listed call for the tracer. Without a tracer the kernel fails the call.
fn compile_filter() -> Result<BpfProgram, seccompiler::BackendError> {
    let lists = FORBIDDEN_CALLS.iter().map(|(_, calls)| calls).chain(PATH_CALLS);
    let mut rules = BTreeMap::from_iter(lists.copied().flatten().map(|&call| (call, Vec::new())));
    for &(call, index) in OPEN_CALLS {
        let has_flag = WRITE_FLAGS.map(|flag| flag as u64).map(|flag| {
            let comparison = SeccompCmpOp::MaskedEq(flag);
            let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, flag);
            SeccompRule::new(vec![condition?])
        });
        rules.insert(call, has_flag.into_iter().collect::<Result<_, _>>()?);
    }
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Trace(0), architecture)?
        .try_into()
}

/// Follows the threads of sandboxed jobs.
#[derive(Default)]
pub struct Tracer {
    attached_threads: HashSet<i32>,
}

impl Tracer {
    /// Resumes a thread that stopped with the wait status `status`. After a denial the thread stays
    /// stopped, and the error says what it tried.
    pub fn handle_stop(&mut self, thread_id: i32, status: c_int) -> Result<(), String> {
        let thread = Pid::from_raw(thread_id);
        let signal = libc::WSTOPSIG(status);
        let event = status >> 16;
        let (request, delivered_signal) = if self.attached_threads.insert(thread_id) {
            // The first stop is for the signal that the kernel sends when it attaches a thread.
            let options = ptrace::Options::PTRACE_O_TRACESECCOMP
                | ptrace::Options::PTRACE_O_TRACESYSGOOD
                | ptrace::Options::PTRACE_O_TRACEEXEC
                | ptrace::Options::PTRACE_O_TRACECLONE
                | ptrace::Options::PTRACE_O_TRACEFORK
                | ptrace::Options::PTRACE_O_TRACEVFORK
                | ptrace::Options::PTRACE_O_EXITKILL;
            let _ = ptrace::setoptions(thread, options);
            (libc::PTRACE_CONT, 0)
        } else if event == libc::PTRACE_EVENT_SECCOMP {
            let Some(info) = read_call(thread)? else { return Ok(()) };
            // SAFETY: at a seccomp stop the kernel fills this member of the union.
            let call = unsafe { info.u.seccomp.nr } as c_long;
            if let Some((action, _)) = FORBIDDEN_CALLS.iter().find(|(_, all)| all.contains(&call)) {
                return Err(format!("tried to {action}"));
            }
            (libc::PTRACE_SYSCALL, 0)
        } else if signal == libc::SIGTRAP | 0x80 {
            let Some(info) = read_call(thread)? else { return Ok(()) };
            // SAFETY: `PTRACE_SYSCALL` after a seccomp stop leads to the call's exit, where the
            // kernel fills this member.
            let result = unsafe { info.u.exit.sval };
            if [libc::EACCES, libc::EXDEV].iter().any(|&errno| result == -i64::from(errno)) {
                return Err("tried to write outside {tmp}".to_owned());
            }
            (libc::PTRACE_CONT, 0)
        } else {
            (libc::PTRACE_CONT, if event == 0 { signal } else { 0 })
        };
        // nix cannot pass a real-time signal. The call fails only if the thread was killed.
        // SAFETY: these requests touch no memory.
        unsafe { libc::ptrace(request, thread_id, 0_usize, delivered_signal as usize) };
        Ok(())
    }

    /// Call it for every thread that exits, since its ID may be reused.
    pub fn handle_exit(&mut self, thread_id: i32) {
        self.attached_threads.remove(&thread_id);
    }
}

/// `None` if the thread was killed meanwhile, as by another thread's `exit_group`.
fn read_call(thread: Pid) -> Result<Option<libc::ptrace_syscall_info>, String> {
    match ptrace::syscall_info(thread) {
        Err(Errno::ESRCH) => Ok(None),
        result => result.map(Some).map_err(|cause| format!("could not be traced: {cause}")),
    }
}

#[cfg(test)]
mod tests {
    use std::{ffi::CString, fs, net::TcpListener, sync::atomic::AtomicBool};

    use super::*;
    use crate::{
        Failure,
        job::Job,
        launch::{Launch, Launcher},
    };

    /// One test, since a launcher reaps all children of the process.
    #[test]
    fn a_copy_changes_nothing_shared_and_an_ignored_denial_fails_it() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().display();
        let private_directory = format!("{root}/private");
        fs::create_dir(&private_directory).unwrap();
        let shared_file = directory.path().join("shared");
        fs::write(&shared_file, "unchanged").unwrap();
        let permissions = shared_file.metadata().unwrap().permissions();
        if Sandbox::new(&private_directory).is_err() {
            return record::lacks("Landlock");
        }
        let stop = AtomicBool::new(false);
        let environment = [c"PATH=/usr/bin:/bin", c"SHELL=/bin/sh", c"HOME=/"].map(CString::from);
        let mut launcher = Launcher::new(&stop, environment.into()).unwrap();
        let mut run_sandboxed = |script: &str| {
            let script = format!("cd {root}; ({script}) 2> /dev/null; true");
            let arguments = ["sh", "-c", &script].map(|text| CString::new(text).unwrap()).into();
            let job = Job { path: c"/bin/sh".into(), arguments, ..Job::default() };
            let sandboxes = &[Sandbox::new(&private_directory).unwrap()];
            match launcher.run(&[job], Launch { sandboxes, ..Launch::default() }) {
                Err(Failure::Failed { reason, .. }) => reason,
                result => result.map(|_| "success".to_owned()).unwrap(),
            }
        };
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let connect = format!("bash -c ': > /dev/tcp/127.0.0.1/{port}'");
        let write = "tried to write outside {tmp}";
        let cases = [
            (
                "mkdir private/a && bash -c 'sort shared > private/a/b' && mv private/a/b private",
                "success",
            ),
            ("echo more >> shared", write),
            ("echo new > new", write),
            ("rm -f shared", write),
            ("mv shared private", write),
            ("ln shared private/link", write),
            ("ln -s ../shared private/symlink; echo more >> private/symlink", write),
            ("chmod 0 shared", "tried to change a file's metadata"),
            ("flock 0 < shared", "tried to lock a file"),
            ("kill -0 $$", "tried to send a signal"),
            (&connect, "tried to open a socket"),
        ];
        for (script, expected) in cases {
            assert_eq!(run_sandboxed(script), expected, "{script}");
        }
        assert_eq!(fs::read_to_string(format!("{private_directory}/b")).unwrap(), "unchanged\n");
        assert_eq!(fs::read_to_string(&shared_file).unwrap(), "unchanged");
        assert_eq!(shared_file.metadata().unwrap().permissions(), permissions);
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err());
    }
}
