//! One execution of one side, with the untimed steps around it.

use std::{collections::HashMap, path::Path, sync::atomic::AtomicBool};

use machine::counters::ChildCounting;
use record::{Command, Counter, Disturbance, Machine, Origin, Plan, Profile, Sample};
use walkdir::WalkDir;

use crate::{
    Error, Failure,
    answer::Transcript,
    environment::binds,
    fill::{Instance, mentions},
    hooks::{Hooks, c_text, filled},
    identity,
    interference::{ExecutionUsage, InterferenceMonitor, Interferer},
    job::Job,
    launch::{Launch, LaunchResult},
    named,
    pinning::{MAX_PINNING_TRIALS, MaskUsage, PINNING_VARIABLE, PinningEffect},
    profile::Profiler,
    sampling::{Sampler, Symbols},
    sandbox::Sandbox,
    scratch::Scratch,
    shape::Shape,
    timer::{self, Timer},
    watcher::Watcher,
};

/// Of the files in `{tmp}`, to compare the two sides' answers.
const COMPARED_FILES: usize = 16;
const COMPARED_BYTES: u64 = 256 << 10;

pub struct Executor<'a> {
    command: &'a Command,
    machine: &'a Machine,
    timer: Option<Timer>,
    work_reader: Option<readout::Reader>,
    /// Declared before `scratch`, so that a setup server is terminated before its files go.
    hooks: Hooks<'a>,
    scratch: Scratch,
    /// One for each copy. Making them anew would take a tenth of a short launch.
    jobs: HashMap<Shape, Vec<Job>>,
    /// Whether OpenMP pins the threads on these CPUs. One decision serves all sizes and values of
    /// `--param`, so that they stay comparable, and a rejection is final.
    pinning: HashMap<Vec<Option<Vec<u32>>>, bool>,
    /// The CPUs on which a launcher put the ranks in the first execution.
    launcher_cpus: HashMap<Shape, Vec<u32>>,
    /// `None` where the delay cannot be measured: ranks that a daemon starts look like other
    /// processes, and an emulator charges a task for the turns of other CPUs.
    interference: Option<InterferenceMonitor>,
}

#[derive(Default)]
struct Purpose<'a> {
    counters: &'a [Counter],
    watcher: Option<&'a mut dyn Watcher>,
    keeps_output: bool,
    is_sandboxed: bool,
}

impl<'a> Executor<'a> {
    pub fn new(
        plan: &Plan,
        command: &'a Command,
        machine: &'a Machine,
        stop: &'a AtomicBool,
    ) -> Result<Self, Error> {
        // Exit handlers run in reverse order, so the processes are killed before their files go.
        let scratch = Scratch::new().map_err(Error::Directory)?;
        let mut hooks = Hooks::new(command, stop).map_err(Error::Start)?;
        hooks.code_monitor.add_files(identity::list_code_files(command, plan));
        Ok(Self {
            command,
            machine,
            timer: Timer::new(command)?,
            work_reader: timer::work_reader(command)?,
            hooks,
            scratch,
            jobs: HashMap::new(),
            pinning: HashMap::new(),
            launcher_cpus: HashMap::new(),
            interference: (machine.origin != Origin::Emulated)
                .then(|| InterferenceMonitor::new(machine)),
        })
    }

    /// Whether each sample is checked for delays by other processes.
    pub fn measures_delay(&self) -> bool {
        self.interference.is_some()
    }

    pub fn take_new_interferers(&mut self) -> Vec<Interferer> {
        let monitor = self.interference.as_mut();
        monitor.map(|monitor| std::mem::take(&mut monitor.new_interferers)).unwrap_or_default()
    }

    /// An executable or script that something other than a hook has changed during the run.
    pub fn find_changed_file(&mut self) -> Option<&Path> {
        self.hooks.code_monitor.find_changed_file()
    }

    /// Times an execution in which each copy can write only to its `{tmp}`.
    pub fn time_sandboxed(&mut self, shape: &Shape) -> Result<Sample, Failure> {
        Ok(self.execute(shape, Purpose { is_sandboxed: true, ..Purpose::default() })?.0)
    }

    pub fn time(&mut self, shape: &Shape, counters: &[Counter]) -> Result<Sample, Failure> {
        Ok(self.execute(shape, Purpose { counters, ..Purpose::default() })?.0)
    }

    /// For the executions from now on.
    pub fn choose(&mut self, instance: Instance) {
        if self.scratch.instance != instance {
            self.scratch.instance = instance;
            self.jobs.clear();
        }
    }

    /// `name` is the program's in reports.
    pub fn sample(&mut self, shape: &Shape, name: &str) -> Result<Sample, Failure> {
        self.hooks.prepare_execution(shape, &self.scratch)?;
        let symbols = &mut Symbols::new(name);
        let mut sampler =
            Sampler::open(&self.list_allowed_cpus(shape), shape.cpu_count(), symbols)?;
        let (mut sample, _) =
            self.launch(shape, Purpose { watcher: Some(&mut sampler), ..Purpose::default() })?;
        let used = sample.program.get_or_insert_default();
        used.sampling = Some(sampler.finish(used.wall_seconds)?);
        Ok(sample)
    }

    fn list_allowed_cpus(&self, shape: &Shape) -> Vec<u32> {
        if shape.has_launcher() {
            self.machine.topology.cpus.iter().map(|cpu| cpu.id).collect()
        } else {
            shape.copies.iter().flatten().flatten().copied().collect()
        }
    }

    fn set_pinning(&mut self, shape: &Shape, is_pinned: Option<bool>) {
        self.jobs.clear();
        match is_pinned {
            Some(is_pinned) => self.pinning.insert(shape.copies.clone(), is_pinned),
            None => self.pinning.remove(&shape.copies),
        };
    }

    fn is_pinned(&self, shape: &Shape) -> bool {
        self.pinning.get(&shape.copies) == Some(&true)
    }

    fn execute_profiled(
        &mut self,
        shape: &Shape,
    ) -> Result<(Profiler, Sample, LaunchResult), Failure> {
        let mut profiler = Profiler::new(shape.has_launcher(), shape.cpu_count());
        let start_time = self.hooks.code_monitor.start_warmup();
        let result =
            self.execute(shape, Purpose { watcher: Some(&mut profiler), ..Purpose::default() });
        let mapped_files = std::mem::take(&mut profiler.mapped_files);
        self.hooks.code_monitor.finish_warmup(start_time, mapped_files);
        let (sample, ended) = result?;
        Ok((profiler, sample, ended))
    }

    /// Tries pinning in untimed executions, unless the `unpinned` one was serial.
    fn decide_pinning(&mut self, shape: &Shape, unpinned: &MaskUsage) -> Result<(), Failure> {
        if shape.threads == 1
            || shape.has_launcher()
            || binds(&self.command.environment)
            || unpinned.is_serial()
            || self.pinning.get(&shape.copies) == Some(&false)
        {
            return Ok(());
        }
        self.set_pinning(shape, Some(true));
        let mut harmful_count = 0;
        for _ in 0..MAX_PINNING_TRIALS {
            let effect = self.execute_profiled(shape).map(|(profiler, ..)| {
                profiler.mask_usage.classify_pinning(unpinned, shape.threads as usize)
            });
            match effect {
                Ok(PinningEffect::Harmless) => return Ok(()),
                Ok(PinningEffect::Harmful) => harmful_count += 1,
                Ok(PinningEffect::Unknown) => {}
                Err(Failure::Interrupted) => return Err(Failure::Interrupted),
                // Threads that share one CPU may exceed the timeout.
                Ok(PinningEffect::None) | Err(Failure::Failed { .. }) => {
                    harmful_count = MAX_PINNING_TRIALS;
                    break;
                }
            }
        }
        // A program too short to show any harm is pinned, since it suffers most from waiting for
        // the scheduler to spread its threads.
        self.set_pinning(shape, Some(2 * harmful_count < MAX_PINNING_TRIALS));
        Ok(())
    }

    /// Watches an execution that is neither timed nor pinned, and decides whether to pin the next.
    pub fn profile(&mut self, shape: &Shape) -> Result<Profile, Failure> {
        let pinning = self.pinning.get(&shape.copies).copied();
        self.set_pinning(shape, None);
        let result = self.execute_profiled(shape);
        self.set_pinning(shape, pinning);
        let (profiler, sample, ended) = result?;
        self.decide_pinning(shape, &profiler.mask_usage)?;
        let used = sample.program.unwrap_or_default();
        let profile = profiler.finish(used.wall_seconds);
        // Ranks that were never seen ran on other nodes, or too briefly.
        let detached = profile.detached || (shape.has_launcher() && profile.rank_cpus.is_empty());
        if detached {
            self.interference = None;
        } else if shape.has_launcher() {
            self.launcher_cpus.insert(shape.clone(), profile.cpus.clone());
        }
        Ok(Profile {
            timed_seconds: (!ended.suspended).then_some(sample.seconds),
            cpu_seconds: used.cpu_seconds.filter(|_| !detached),
            system_seconds: used.system_seconds,
            read_disk: ended.read_disk,
            peak_bytes: profile.peak_bytes.max(used.peak_bytes),
            led_to_pinning: self.is_pinned(shape),
            detached,
            ..profile
        })
    }

    /// What an execution that is not timed puts out, and its exit status.
    pub fn transcript(&mut self, shape: &Shape) -> Result<(Transcript, u8), Failure> {
        let (_, mut ended) =
            self.execute(shape, Purpose { keeps_output: true, ..Purpose::default() })?;
        let mut output = ended.outputs.swap_remove(0).kept;
        let directories = shape.values(&self.scratch).take(1).map(|values| values.tmp());
        let entries =
            directories.flat_map(|directory| WalkDir::new(directory).sort_by_file_name()).flatten();
        for file in entries.filter(|entry| entry.file_type().is_file()).take(COMPARED_FILES) {
            output.extend(named::start_of(file.path(), COMPARED_BYTES));
        }
        Ok((Transcript::new(&output, self.timer.as_ref().map(|timer| &timer.reader)), ended.status))
    }

    fn execute(
        &mut self,
        shape: &Shape,
        purpose: Purpose,
    ) -> Result<(Sample, LaunchResult), Failure> {
        self.hooks.prepare_execution(shape, &self.scratch)?;
        let outcome = self.launch(shape, purpose).map_err(|failure| failure.of(shape.who()))?;
        self.hooks.check_execution(shape, &self.scratch)?;
        Ok(outcome)
    }

    fn launch(
        &mut self,
        shape: &Shape,
        purpose: Purpose,
    ) -> Result<(Sample, LaunchResult), Failure> {
        if !self.jobs.contains_key(shape) {
            let jobs = self.create_jobs(shape)?;
            self.jobs.insert(shape.clone(), jobs);
        }
        let Purpose { counters, watcher, keeps_output, is_sandboxed } = purpose;
        let sandboxes = if is_sandboxed { self.create_sandboxes(shape)? } else { Vec::new() };
        let polls_threads = self.interference.as_mut().is_some_and(|monitor| {
            monitor.start_execution();
            monitor.should_poll_threads(shape.cpu_count())
        });
        let cpu = shape.copies[0].as_ref().map_or(self.machine.topology.cpus[0].id, |cpus| cpus[0]);
        let counting =
            (!counters.is_empty()).then(|| ChildCounting::open(self.machine, cpu, counters).ok());
        let how = Launch {
            readers: [self.timer.as_ref().map(|timer| &timer.reader), self.work_reader.as_ref()],
            accepted_statuses: Some(&self.command.accepted_statuses),
            keeps_output,
            reads_stdout: false,
            timeout_seconds: self.command.timeout_seconds,
            watcher: watcher.map(|watcher| watcher as &mut dyn Watcher),
            polls_threads,
            sandboxes: &sandboxes,
        };
        let mut ended = self.hooks.launcher.run(&self.jobs[shape], how)?;
        let disturbed = self.detect_disturbance(shape, &mut ended);
        let counts = counting.flatten().into_iter().flat_map(ChildCounting::finish);
        let mut used = std::mem::take(&mut ended.used);
        let mut seconds = used.wall_seconds;
        if let Some(timer) = &mut self.timer {
            let workers = [shape.ranks as usize, shape.ranks as usize * shape.threads as usize];
            seconds = 0.0;
            for output in &ended.outputs {
                let printed = timer.read(&output.figures[0], &workers, &output.tail)?;
                if printed.seconds > seconds {
                    (seconds, used.resolution_seconds) =
                        (printed.seconds, Some(printed.resolution_seconds));
                }
            }
        }
        let works = ended
            .outputs
            .iter()
            .map(|output| timer::work(&output.figures[1], self.command.several, &output.tail));
        let work = self.work_reader.as_ref().map(|_| works.sum::<Result<u64, _>>()).transpose()?;
        let sample = Sample {
            work,
            counters: counts.map(|(counter, count)| (counter, vec![count])).collect(),
            program: Some(Box::new(used)),
            disturbed,
            ..Sample::single(shape.side, seconds)
        };
        Ok((sample, ended))
    }

    /// Records the delay that other processes caused, and says why to discard the execution.
    fn detect_disturbance(
        &mut self,
        shape: &Shape,
        ended: &mut LaunchResult,
    ) -> Option<Disturbance> {
        if ended.suspended {
            return Some(Disturbance::Suspended);
        }
        let observed_cpus = self.launcher_cpus.get(shape).cloned();
        let usage = ExecutionUsage {
            cpus: &observed_cpus.unwrap_or_else(|| self.list_allowed_cpus(shape)),
            wall_seconds: ended.used.wall_seconds,
            cpu_seconds: ended.used.cpu_seconds?,
            run_queue_seconds: ended.run_queue_seconds,
        };
        let delay = self.interference.as_mut()?.finish_execution(&usage)?;
        ended.used.delay_seconds = delay.seconds;
        delay.disturbance
    }

    /// A sandbox refers to the inode of `{tmp}`, so it serves only one execution.
    fn create_sandboxes(&self, shape: &Shape) -> Result<Vec<Sandbox>, Failure> {
        let describe =
            |cause: &dyn std::fmt::Display| Failure::new(format!("cannot be confined: {cause}"));
        if self.scratch.has_aliases() {
            // Landlock denies access to the descriptors of an unconfined process.
            return Err(describe(&"the path of TMPDIR or HOME would need quoting"));
        }
        let sandboxes = shape.values(&self.scratch).map(|values| Sandbox::new(&values.tmp()));
        sandboxes.map(|sandbox| sandbox.map_err(|cause| describe(&cause))).collect()
    }

    fn create_jobs(&mut self, shape: &Shape) -> Result<Vec<Job>, Failure> {
        let command = self.command;
        let mut jobs = Vec::new();
        for (values, cpus) in shape.values(&self.scratch).zip(&shape.copies) {
            let arguments = command.arguments_of(shape.side).iter();
            let arguments: Vec<String> =
                arguments.map(|argument| filled(&values, argument)).collect::<Result<_, _>>()?;
            // The plan does not list what a hook builds, or the sizes that the sweep adds.
            self.hooks.code_monitor.add_files(named::list_started_files(&arguments));
            let mut job = self.hooks.create_job(&arguments, &values)?;
            if self.is_pinned(shape) {
                job.variables.push(c_text(PINNING_VARIABLE.as_bytes())?);
            }
            let stdin = command.stdin.as_ref().map(|path| filled(&values, path)).transpose()?;
            jobs.push(Job {
                cpus: cpus.clone(),
                stdin: stdin.map(Into::into),
                stdout: mentions(&command.check, "stdout").then(|| values.stdout().into()),
                ..job
            });
        }
        Ok(jobs)
    }
}
