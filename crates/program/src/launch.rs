//! Starts processes together, and sleeps until they end.

use std::{
    ffi::CString,
    fs::File,
    io::{self, Read},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::process::ExitStatusExt,
    },
    process::ExitStatus,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use machine::affinity;
use nix::poll::{PollFd, PollFlags, poll};
use record::{ProgramUse, units};

use super::{
    Failure,
    job::Job,
    process::Process,
    process_tree::{self, Origin},
    run_queue::RunQueueMonitor,
    sandbox::{Sandbox, Tracer},
    signals::SignalEventFd,
    stream::{Finished, Readers, Stream, Text},
    suspension::Suspension,
    wait::{self, ChildEvent, Usage},
    watcher::Watcher,
};

/// How soon Ctrl-C is noticed.
const STOP_LATENCY: Duration = Duration::from_millis(100);
/// After a read of less than `TRICKLE_BYTES` the pipes are left alone for `REST`, so that a
/// program that prints a line per step does not wake us for each.
const TRICKLE_BYTES: usize = 4096;
const REST: Duration = Duration::from_millis(10);
const MAX_ENLARGED_PIPES: usize = 16;
/// Our own size may grow a little between a launch and the look at it.
const FLOOR_SLACK_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Launch<'a> {
    pub readers: Readers<'a>,
    /// `None` for a hook, which must exit with 0.
    pub accepted_statuses: Option<&'a [u8]>,
    /// Keep the first job's stdout, to compare it with another's.
    pub keeps_output: bool,
    /// Read stdout even without a timer, to show it if the job fails.
    pub reads_stdout: bool,
    pub timeout_seconds: Option<f64>,
    pub watcher: Option<&'a mut dyn Watcher>,
    /// Poll the run-queue delay of all threads, and not only read that of the main threads.
    pub polls_threads: bool,
    /// One for each job, or none.
    pub sandboxes: &'a [Sandbox],
}

impl Launch<'_> {
    /// The exit code, if it means success.
    fn check_status(&self, status: ExitStatus) -> Result<u8, String> {
        let accepted = self.accepted_statuses.filter(|list| !list.is_empty()).unwrap_or(&[0]);
        let reason = || format!("ended with {}", status.to_string().replace(':', ""));
        match status.code().map(|code| code as u8) {
            Some(code) if accepted.contains(&code) => Ok(code),
            Some(code) if self.accepted_statuses.is_some() => {
                let codes = Vec::from_iter(accepted.iter().chain([&code]).map(u8::to_string));
                let codes = codes.join(",");
                Err(format!("{} (if that means success, give --accept-status {codes})", reason()))
            }
            _ => Err(reason()),
        }
    }
}

/// Jobs that all ended well.
#[derive(Default)]
pub struct LaunchResult {
    pub used: ProgramUse,
    pub suspended: bool,
    pub read_disk: bool,
    /// Summed over all threads, if enough of them were observed.
    pub run_queue_seconds: Option<f64>,
    /// The highest of the jobs'.
    pub status: u8,
    /// Of each job: the figures of both streams, the tail of one, and what is kept of stdout.
    pub outputs: Vec<Finished>,
}

impl LaunchResult {
    fn add_usage(&mut self, usage: &Usage) {
        *self.used.cpu_seconds.get_or_insert(0.0) += usage.cpu_seconds;
        *self.used.system_seconds.get_or_insert(0.0) += usage.system_seconds;
        self.used.peak_bytes = self.used.peak_bytes.max(Some(usage.peak_bytes));
        self.used.page_faults += usage.page_faults;
        self.used.sleeps += usage.sleeps;
        self.read_disk |= usage.read_disk;
    }

    /// Reaps the orphans that have exited, so that they do not fill the process table, and resumes
    /// the traced threads that have stopped.
    fn handle_other_children(
        &mut self,
        running: &[Process],
        mut tracer: Option<&mut Tracer>,
    ) -> Result<(), String> {
        while let Some(event) = wait::peek_child() {
            let pid = match event {
                ChildEvent::Exited(pid) if running.iter().any(|job| job.pid == pid) => break,
                ChildEvent::Exited(pid) | ChildEvent::Trapped(pid) => pid,
            };
            let origin = Origin::from_child(pid);
            let Ok((status, usage)) = wait::wait(pid) else { continue };
            match &mut tracer {
                Some(tracer) if status.stopped_signal().is_some() => {
                    tracer.handle_stop(pid, status.into_raw())?;
                }
                // A job that is killed between the two calls.
                _ if running.iter().any(|job| job.pid == pid) => return Err("was killed".into()),
                // A traced process's usage also reaches its parent.
                Some(tracer) => tracer.handle_exit(pid),
                None if origin == Some(Origin::Execution) => self.add_usage(&usage),
                None => {}
            }
        }
        Ok(())
    }
}

/// What a setup script started is terminated when this is dropped.
pub struct Launcher<'a> {
    signal_event: SignalEventFd,
    stop: &'a AtomicBool,
    inherited: Vec<CString>,
    own_cpus: Vec<u32>,
    confined_to: Vec<u32>,
    null: File,
    /// Stdout and stderr of each job in turn.
    streams: Vec<Stream>,
    /// No peak up to this is a child's own.
    floor_bytes: u64,
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        process_tree::terminate_all(Origin::Setup);
    }
}

impl<'a> Launcher<'a> {
    pub fn new(stop: &'a AtomicBool, inherited: Vec<CString>) -> io::Result<Self> {
        process_tree::adopt_orphans();
        // Resets our peak size, which is the least that a child can report.
        let _ = std::fs::write("/proc/self/clear_refs", "5");
        let own_cpus = affinity::of(0).ok_or_else(io::Error::last_os_error)?;
        Ok(Self {
            signal_event: SignalEventFd::listen()?,
            stop,
            inherited,
            confined_to: own_cpus.clone(),
            own_cpus,
            null: File::options().read(true).write(true).open("/dev/null")?,
            streams: Vec::new(),
            floor_bytes: 0,
        })
    }

    /// No process outlives the call.
    pub fn run(&mut self, jobs: &[Job], mut how: Launch) -> Result<LaunchResult, Failure> {
        if self.stop.load(Relaxed) {
            return Err(Failure::Interrupted);
        }
        let mut suspension = Suspension::watch();
        let running = self.start(jobs, &how).map_err(describe_start_error);
        let ended = running.and_then(|running| self.wait(running, &mut how, &mut suspension));
        match ended {
            Ok(_) => {}
            Err(_) if how.sandboxes.is_empty() => process_tree::terminate_all(Origin::Execution),
            // A traced process gets no other signal unless its tracer passes it on.
            Err(_) => process_tree::kill_all(Origin::Execution),
        }
        process_tree::lock_job_groups().clear();
        let outputs = self.read_output(jobs, how.readers);
        match ended {
            // Slurm signals the program and us at once, and that is no failure of the program.
            _ if self.stop.load(Relaxed) => Err(Failure::Interrupted),
            Ok(ended) => Ok(LaunchResult { outputs, ..ended }),
            Err(reason) => {
                let shown =
                    outputs.into_iter().map(|output| output.tail).find(|tail| !tail.is_empty());
                Err(Failure::showing(reason, shown.unwrap_or_default()))
            }
        }
    }

    /// Runs a setup script, and leaves what it starts running. It has no timeout, since it may be a
    /// whole build.
    pub fn run_setup(&mut self, job: Job) -> Result<(), Failure> {
        if self.stop.load(Relaxed) {
            return Err(Failure::Interrupted);
        }
        let (process, log) =
            self.start_setup(&job).map_err(|cause| Failure::new(describe_start_error(cause)))?;
        let running = [process];
        while !running[0].has_ended() && !self.stop.load(Relaxed) {
            readable([self.signal_event.descriptor()].into_iter(), STOP_LATENCY);
            self.signal_event.clear_event();
            LaunchResult::default().handle_other_children(&running, None).map_err(Failure::new)?;
        }
        if self.stop.load(Relaxed) {
            process_tree::terminate_all(Origin::Setup);
            return Err(Failure::Interrupted);
        }
        let result = reap_job(&running[0], &Launch::default());
        result.map(drop).map_err(|reason| Failure::showing(reason, read_tail(&log)))
    }

    /// Returns the file that gets its output. A server would keep writing to the pipes from which
    /// the program's timer is read, and would block on a pipe that nothing reads.
    fn start_setup(&mut self, job: &Job) -> io::Result<(Process, File)> {
        let log = tempfile::Builder::new().append(true).tempfile()?;
        let reader = log.reopen()?;
        self.confine(None)?;
        let streams = [self.null.as_fd(), log.as_fd(), log.as_fd()];
        Ok((Process::start(job, &self.inherited, streams, Origin::Setup, None)?, reader))
    }

    /// A child inherits our CPUs. `None` gives us all of our own back.
    fn confine(&mut self, cpus: Option<&[u32]>) -> io::Result<()> {
        let cpus = cpus.unwrap_or(&self.own_cpus);
        if cpus != self.confined_to {
            affinity::confine(cpus)
                .map_err(|cause| io::Error::other(format!("CPUs {cpus:?}: {cause}")))?;
            self.confined_to = cpus.to_vec();
        }
        Ok(())
    }

    /// Lets us wake on a CPU that the jobs do not use. For a job that ends before anything else
    /// wakes us, staying is quicker.
    fn leave_their_cpus(&mut self) {
        let _ = self.confine(None);
    }

    fn start(&mut self, jobs: &[Job], how: &Launch) -> io::Result<Vec<Process>> {
        while self.streams.len() < 2 * jobs.len() {
            self.streams.push(Stream::new(self.streams.len() < MAX_ENLARGED_PIPES)?);
        }
        self.streams[0].text.head = how.keeps_output.then(Vec::new);
        let files: Vec<_> = jobs.iter().map(Job::open_files).collect::<Result<_, _>>()?;
        let mut running = Vec::new();
        for (index, (job, [stdin, stdout])) in jobs.iter().zip(&files).enumerate() {
            // The child narrows this. It is born on an idle CPU, so mostly neither of us has to move.
            let here = machine::current_cpu();
            let elsewhere = |cpus: &[u32]| here.filter(|here| !cpus.contains(here));
            let birthplaces =
                job.cpus.as_ref().map(|cpus| [cpus, elsewhere(cpus).as_slice()].concat());
            self.confine(birthplaces.as_deref())?;
            let pipe = |which: usize| self.streams[2 * index + which].writer.as_fd();
            let read =
                how.reads_stdout || how.keeps_output || how.readers.iter().any(Option::is_some);
            let unkept = if read { pipe(0) } else { self.null.as_fd() };
            let stdin = stdin.as_ref().unwrap_or(&self.null).as_fd();
            let streams = [stdin, stdout.as_ref().map_or(unkept, File::as_fd), pipe(1)];
            let sandbox = how.sandboxes.get(index);
            let process =
                Process::start(job, &self.inherited, streams, Origin::Execution, sandbox)?;
            process_tree::lock_job_groups().push(process.pid);
            running.push(process);
        }
        Ok(running)
    }

    fn wait(
        &mut self,
        mut running: Vec<Process>,
        how: &mut Launch,
        suspension: &mut Suspension,
    ) -> Result<LaunchResult, String> {
        let (started, mut ended) = (running[0].started, LaunchResult::default());
        let streams = 2 * running.len();
        let mut resting = false;
        let mut run_queue = RunQueueMonitor::default();
        let mut tracer = (!how.sandboxes.is_empty()).then(Tracer::default);
        let timeout = how.timeout_seconds.map_or(Duration::MAX, Duration::from_secs_f64);
        // The time for which we were suspended is not the program's.
        let left =
            |suspension: &Suspension| timeout.saturating_sub(suspension.running_since.elapsed());
        let last_end = loop {
            let mut nap = left(suspension).min(if resting { REST } else { STOP_LATENCY });
            if let Some(watcher) = &mut how.watcher {
                self.leave_their_cpus();
                nap = nap.min(watcher.poll(started.elapsed()));
            }
            if how.polls_threads {
                self.leave_their_cpus();
                nap = nap.min(run_queue.poll(started.elapsed()));
            }
            suspension.poll();
            let pipes = self.streams[..if resting { 0 } else { streams }].iter();
            let filled = readable(
                pipes.map(Stream::descriptor).chain([self.signal_event.descriptor()]),
                nap,
            );
            let mut done: Vec<Process> = running.extract_if(.., |job| job.has_ended()).collect();
            if !running.is_empty() {
                // A job that ended just before this would otherwise wait for the next nap's end.
                self.signal_event.clear_event();
                done.extend(running.extract_if(.., |job| job.has_ended()));
            }
            let now = Instant::now();
            suspension.woke_from(nap);
            for job in done {
                run_queue.read_process(job.pid);
                let (status, usage) = reap_job(&job, how)?;
                ended.add_usage(&usage);
                ended.status = ended.status.max(status);
            }
            if running.is_empty() {
                break now;
            } else if left(suspension).is_zero() || self.stop.load(Relaxed) {
                return Err(format!("timed out after {}", units::seconds(timeout.as_secs_f64())));
            }
            self.leave_their_cpus();
            ended.handle_other_children(&running, tracer.as_mut())?;
            let pipes = self.streams[..if resting { 0 } else { streams }].iter_mut();
            let filled = pipes.zip(filled).filter(|(_, filled)| *filled);
            let drained: usize = filled.map(|(stream, _)| stream.drain(how.readers)).sum();
            ended.used.drained_bytes += drained as u64;
            resting = (1..TRICKLE_BYTES).contains(&drained);
        };
        ended.suspended = suspension.happened();
        ended.used.wall_seconds = (last_end - started).as_secs_f64();
        if let Some(orphans) = process_tree::terminate_orphans(last_end) {
            ended.used.outlived = Some(orphans.outlived);
            ended.used.left_running = orphans.were_terminated;
        }
        self.signal_event.clear_event();
        ended.used.peak_bytes = ended.used.peak_bytes.and_then(|bytes| self.above_floor(bytes));
        ended.run_queue_seconds =
            ended.used.cpu_seconds.and_then(|seconds| run_queue.estimate_delay_seconds(seconds));
        Ok(ended)
    }

    fn above_floor(&mut self, peak_bytes: u64) -> Option<u64> {
        if peak_bytes > self.floor_bytes {
            let own = procfs::process::Process::myself().and_then(|own| own.status());
            let own = own.ok().and_then(|status| status.vmhwm);
            self.floor_bytes = own.map_or(u64::MAX, |kib| 1024 * kib + FLOOR_SLACK_BYTES);
        }
        (peak_bytes > self.floor_bytes).then_some(peak_bytes)
    }

    fn read_output(&mut self, jobs: &[Job], readers: Readers) -> Vec<Finished> {
        let outputs = jobs.iter().zip(self.streams.as_chunks_mut::<2>().0).map(|(job, streams)| {
            let [mut stdout, stderr] = streams.each_mut().map(|stream| {
                while stream.drain(readers) > 0 {}
                std::mem::take::<Text>(&mut stream.text)
            });
            let kept = job.stdout.as_ref().filter(|_| readers.iter().any(Option::is_some));
            if let Some(file) = kept.and_then(|at| File::open(at).ok()) {
                while stdout.read(&file, readers) > 0 {}
            }
            let [mut both, stderr] = [stdout, stderr].map(|text| text.finish(readers));
            both.figures
                .iter_mut()
                .zip(stderr.figures)
                .for_each(|(first, later)| first.append(later));
            if stderr.tail.is_empty() { both } else { Finished { tail: stderr.tail, ..both } }
        });
        outputs.collect()
    }
}

fn describe_start_error(cause: io::Error) -> String {
    format!("could not be started: {cause}")
}

/// An error unless the job, which has exited, succeeded.
fn reap_job(job: &Process, how: &Launch) -> Result<(u8, Usage), String> {
    let (status, usage) = wait::wait(job.pid).map_err(|cause| format!("was lost: {cause}"))?;
    Ok((how.check_status(status)?, usage))
}

/// The last lines that `log` has now, though a process may still append to it.
fn read_tail(log: &File) -> String {
    let mut unread = log.take(log.metadata().map_or(0, |file| file.len()));
    let mut text = Text::default();
    while text.read(&mut unread, Readers::default()) > 0 {}
    text.finish(Readers::default()).tail
}

/// Sleeps until one of them can be read, and says which can.
fn readable<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>, limit: Duration) -> Vec<bool> {
    let mut polled: Vec<_> = descriptors.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    // After a signal nothing is marked.
    let _ = poll(&mut polled, limit.as_micros().div_ceil(1000) as u16);
    polled.iter().map(|entry| entry.any() != Some(false)).collect()
}
