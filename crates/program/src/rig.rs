//! Turns the sweep's requests into executions.

mod controls;

use std::{
    collections::HashMap,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Instant,
};

use measure::{
    Backend, BlockCallback, BlockObservations, BlockSetup, Error, ObservedSample, Surroundings,
    SystemMonitor,
};
use record::{
    Answer, Block, CellId, Command, Counter, Footprint, Machine, Plan, Profile, Request, Sample,
    Scaling, Side, Variant,
};

use crate::{
    Failure, Interferer,
    answer::{Difference, Transcript},
    execution::Executor,
    fill::{Instance, mentions, texts, weak_size},
    shape::Shape,
};

/// A baseline this slow serves every team of its size. A quicker one is taken again, since a pair
/// that is close in time cancels more of the host's drift.
const REUSED_SECONDS: f64 = 0.5;
/// A neighbour or a shared core slows an execution by less than this factor.
const MOST_SLOWED: f64 = 3.0;
/// Only a shared core adds to its CPU time, and at most doubles it.
const MOST_SHARED: f64 = 2.0;
/// Longer than the window of a [`SystemMonitor`].
const IDLE_LOOK_SECONDS: f64 = 0.21;

/// What the user should hear of while the sweep goes on.
pub enum Event<'a> {
    /// `output` is as the program wrote it, and not fit to publish.
    Failed { cell: CellId, reason: &'a str, output: &'a str },
    /// So are these lines.
    OtherAnswer { cell: CellId, difference: &'a Difference },
    /// The program's file was written to, which stops the run.
    Changed { file: &'a Path },
    /// Another process has delayed several executions.
    Interference(&'a Interferer),
    /// A side's first execution, which is not timed.
    Tried { cell: CellId, side: Side, profile: &'a Profile },
}

pub struct CommandRig<'a> {
    plan: &'a Plan,
    command: &'a Command,
    machine: &'a Machine,
    stop: &'a AtomicBool,
    executor: Executor<'a>,
    listener: &'a mut dyn FnMut(Event),
    monitor: SystemMonitor<'a>,
    counter_groups: Vec<Vec<Counter>>,
    /// The untimed first executions.
    trials: HashMap<TrialKey, Result<Profile, Failure>>,
    /// By size and block index, so that no cell gets one twice.
    slow_baselines: HashMap<(TrialKey, u64), Sample>,
    /// The summed seconds of each side in a cell's usable blocks.
    totals: HashMap<CellId, [f64; 2]>,
    answers: HashMap<CellId, Option<Answer>>,
    /// Declared, or inferred after the plan was made.
    pub footprint: Option<Footprint>,
    seeded: bool,
    started: Instant,
}

/// The series, the size and the team; the baseline has no team.
type TrialKey = (usize, Option<u64>, Option<usize>);

fn trial_key(cell: CellId, side: Side) -> TrialKey {
    (cell.series, cell.size, (side == Side::Team).then_some(cell.team))
}

impl<'a> CommandRig<'a> {
    fn placement(&mut self, cell: CellId, side: Side) -> Result<Option<record::Placement>, Error> {
        if side == Side::Team { self.monitor.probe_placement(cell.team) } else { Ok(None) }
    }

    pub fn new(
        plan: &'a Plan,
        command: &'a Command,
        machine: &'a Machine,
        stop: &'a AtomicBool,
        listener: &'a mut dyn FnMut(Event),
    ) -> Result<Self, crate::Error> {
        Ok(Self {
            plan,
            command,
            machine,
            stop,
            executor: Executor::new(plan, command, machine, stop)?,
            listener,
            // A launcher may pick any CPU.
            monitor: SystemMonitor::for_children(
                plan,
                machine,
                mentions(&command.arguments, "ranks"),
            ),
            counter_groups: machine::counters::groups(machine),
            trials: HashMap::new(),
            slow_baselines: HashMap::new(),
            totals: HashMap::new(),
            answers: HashMap::new(),
            footprint: plan.series[0].footprint.clone(),
            seeded: mentions(texts(command), "seed"),
            started: Instant::now(),
        })
    }

    /// The peak memory of the baseline's first execution at a size, and how long that took.
    pub fn try_size(&mut self, size: u64) -> Option<(u64, f64)> {
        let request =
            Request { cell: CellId { series: 0, team: 0, size: Some(size) }, ..Request::default() };
        let block = BlockSetup {
            request,
            index: 0,
            seed: 0,
            baseline_cpu: self.plan.teams[0].cpus.first().copied(),
        };
        self.choose_instance(&block);
        let first = self.trial(request.cell, &self.shape(&block, Side::Baseline)).ok()?;
        Some((first.peak_bytes.unwrap_or(0), first.seconds))
    }

    /// The seed follows the count of usable blocks, so a disturbance cannot pick the instances and
    /// a slow baseline serves every team.
    fn choose_instance(&mut self, block: &BlockSetup) {
        let seed = 1 + (self.plan.seed % 1_000_000_000 + block.index) * u64::from(self.seeded);
        let param = self.plan.series[block.request.cell.series].param.clone();
        self.executor.choose(Instance { seed, param });
    }

    /// As the series' formula gives it.
    fn work(&self, shape: &Shape) -> Option<u64> {
        let one = self.plan.series[shape.series].work.as_ref()?.at(shape.size? as f64);
        Some((one * shape.copies.len() as f64).round() as u64)
    }

    fn shape(&self, block: &BlockSetup, side: Side) -> Shape {
        let CellId { series, team, mut size } = block.request.cell;
        let (series, team) = (&self.plan.series[series], &self.plan.teams[team]);
        let topology = &self.machine.topology;
        if side == Side::Baseline {
            let arguments = self.command.arguments_of(side);
            let cpu = block.baseline_cpu.unwrap_or(topology.cpus[0].id);
            let copies = vec![(!mentions(arguments, "ranks")).then(|| vec![cpu])];
            return Shape {
                series: block.request.cell.series,
                side,
                threads: 1,
                ranks: 1,
                size,
                copies,
            };
        }
        if series.scaling == Scaling::Weak {
            size = size.map(|size| weak_size(series.work.as_ref(), size, team.processors()));
        }
        let copies = if mentions(&self.command.arguments, "ranks") {
            vec![None]
        } else {
            // A copy's threads should be neighbours, whatever the numbering of the CPUs.
            let mut cpus = team.cpus.clone();
            cpus.sort_by_key(|&id| topology.cpu(id).map(|cpu| (cpu.package, cpu.node, cpu.core)));
            cpus.chunks(team.threads as usize).map(|cpus| Some(cpus.to_vec())).collect()
        };
        Shape {
            series: block.request.cell.series,
            side,
            threads: team.threads,
            ranks: team.ranks,
            size,
            copies,
        }
    }

    /// Each side's first execution is watched and not timed. It also warms the page cache.
    fn trial(&mut self, cell: CellId, shape: &Shape) -> Result<Profile, Failure> {
        let trial = self.trials.entry(trial_key(cell, shape.side)).or_insert_with(|| {
            let profile = self.executor.profile(shape)?;
            (self.listener)(Event::Tried { cell, side: shape.side, profile: &profile });
            Ok(profile)
        });
        trial.clone()
    }

    fn sample(
        &mut self,
        block: &BlockSetup,
        shape: &Shape,
        profile: &Profile,
    ) -> Result<Sample, Failure> {
        let cell = block.request.cell;
        let taken = self.slow_baselines.get(&(trial_key(cell, Side::Baseline), block.index));
        if let Some(sample) = taken.filter(|_| shape.side == Side::Baseline) {
            return Ok(sample.clone());
        }
        let counters =
            if profile.detached { &[] } else { block.select_counters(&self.counter_groups) };
        let mut sample = self.executor.time(shape, counters)?;
        sample.work = sample.work.or(self.work(shape));
        if let Some(used) = &mut sample.program {
            used.size = shape.size.filter(|_| shape.size != cell.size);
            used.profile = (block.index == 0).then(|| profile.clone());
            used.answer =
                self.answers.get(&cell).copied().flatten().filter(|_| shape.side == Side::Team);
            if profile.detached {
                (used.cpu_seconds, used.system_seconds, used.peak_bytes) = (None, None, None);
            }
        }
        Ok(sample)
    }

    /// What disturbed a cell's first block may have slowed the first execution just before it,
    /// which must not then pass for one that filled a cache.
    fn distrust_trials(&mut self, block: &Block) {
        for sample in &block.samples {
            if let Some(Ok(first)) = self.trials.get_mut(&trial_key(block.cell, sample.side)) {
                let later = sample.program.as_ref().and_then(|used| used.cpu_seconds);
                let did_more = first
                    .cpu_seconds
                    .zip(later)
                    .is_some_and(|(first, later)| first > MOST_SHARED * later);
                first
                    .timed_seconds
                    .take_if(|first| *first < MOST_SLOWED * sample.seconds && !did_more);
            }
        }
    }

    /// A gain may come from doing something else. Only `--check` can say that it does not, and
    /// under weak scaling the answers should differ.
    fn wants_answer(&self, cell: CellId) -> bool {
        let team = &self.plan.teams[cell.team];
        let gains = |[baseline, own]: &[f64; 2]| {
            baseline / own / f64::from(team.threads * team.ranks) > 1.0 + self.plan.tolerance / 2.0
        };
        self.command.check.is_none()
            && self.plan.series[cell.series].scaling == Scaling::Strong
            && !self.answers.contains_key(&cell)
            && self.totals.get(&cell).is_some_and(gains)
    }

    fn compare_answers(
        &mut self,
        cell: CellId,
        baseline: &Shape,
        team: &Shape,
    ) -> Result<Option<Answer>, Failure> {
        let (first, baseline_status) = self.executor.transcript(baseline)?;
        let (theirs, team_status) = self.executor.transcript(team)?;
        let own_words = self.command.baseline.is_some();
        let against = |second| Transcript::difference([&first, second], &theirs, own_words);
        if baseline_status != team_status {
            return Ok(Some(Answer::OtherStatus { baseline: baseline_status, team: team_status }));
        } else if self.command.work_from.is_some() {
            // Sides that are said to do different work also print different things.
            return Ok(None);
        } else if against(&first).is_none() {
            return Ok(Some(Answer::Same));
        }
        let (second, _) = self.executor.transcript(baseline)?;
        let Some(difference) = against(&second) else { return Ok(Some(Answer::Same)) };
        (self.listener)(Event::OtherAnswer { cell, difference: &difference });
        Ok(Some(Answer::Differs { line: difference.line }))
    }

    /// A program that is rebuilt or edited meanwhile must not join its earlier self.
    fn stop_if_changed(&mut self) -> Result<(), Error> {
        let Some(file) = self.executor.find_changed_file() else { return Ok(()) };
        (self.listener)(Event::Changed { file });
        self.stop.store(true, Relaxed);
        Err(Error::Interrupted)
    }

    /// Ends a block's executions. Background load counts against the whole block only where the
    /// samples could not be checked for it.
    fn finish_block(&mut self, block: &BlockSetup) -> Result<Surroundings, Error> {
        self.stop_if_changed()?;
        for interferer in self.executor.take_new_interferers() {
            (self.listener)(Event::Interference(&interferer));
        }
        let background_load = self.monitor.read_background_load(block);
        let other_cpus = if self.executor.measures_delay() {
            0.0
        } else {
            // Ranks that a daemon starts look like background load, so wait until they are gone.
            self.sleep(IDLE_LOOK_SECONDS);
            self.monitor.read_background_load(block).other_cpus
        };
        Ok(Surroundings { other_cpus, ..background_load })
    }

    fn error(&mut self, cell: CellId, failure: Failure) -> Error {
        let Failure::Failed { mut reason, output } = failure else { return Error::Interrupted };
        if let Err(stopped) = self.stop_if_changed() {
            return stopped;
        }
        if output.contains("--allow-run-as-root") {
            reason += " (mpirun refuses root; run superlin as an ordinary user)";
        }
        (self.listener)(Event::Failed { cell, reason: &reason, output: &output });
        Error::CellFailed(reason)
    }
}

impl Backend for CommandRig<'_> {
    fn get_elapsed_seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn can_iterate(&self) -> bool {
        false
    }

    fn run_block(
        &mut self,
        block: &BlockSetup,
        take: &mut BlockCallback,
    ) -> Result<BlockObservations, Error> {
        let (cell, trials) = (block.request.cell, self.trials.len());
        self.choose_instance(block);
        let mut sides = Vec::new();
        for side in [Side::Baseline, Side::Team] {
            let shape = self.shape(block, side);
            let profile = self.trial(cell, &shape).map_err(|failure| self.error(cell, failure))?;
            sides.push((shape, profile));
        }
        if block.request.variant != Variant::Plain {
            return self.control(block, &sides, take);
        }
        let compares = self.wants_answer(cell);
        if compares {
            let answer = self.compare_answers(cell, &sides[0].0, &sides[1].0);
            let answer = answer.map_err(|failure| self.error(cell, failure))?;
            self.answers.insert(cell, answer);
        }
        if compares || self.trials.len() > trials {
            // What went on during untimed executions is no evidence against the timed ones.
            self.monitor.read_background_load(block);
        }
        take(&mut |side, _| {
            let (shape, profile) = &sides[side as usize];
            let before = self.placement(cell, side)?;
            let mut sample =
                self.sample(block, shape, profile).map_err(|failure| self.error(cell, failure))?;
            sample.placements = before.into_iter().chain(self.placement(cell, side)?).collect();
            // A baseline that is reused has its readings already.
            if sample.smt_probe.is_empty() {
                let cpus = match side {
                    Side::Baseline => block.baseline_cpu.as_slice(),
                    Side::Team => &self.plan.teams[cell.team].cpus,
                };
                sample.smt_probe = self.monitor.probe_smt_contention(cpus)?;
            }
            Ok(ObservedSample { sample, ..ObservedSample::default() })
        })?;
        Ok(BlockObservations {
            background_load: self.finish_block(block)?,
            ..BlockObservations::default()
        })
    }

    fn on_block_recorded(&mut self, setup: &BlockSetup, block: &Block) {
        if block.variant != Variant::Plain {
            return;
        }
        let has_discarded = block.samples.iter().any(|sample| sample.disturbed.is_some());
        if setup.index == 0 && (block.disturbed.is_some() || has_discarded) {
            self.distrust_trials(block);
        }
        for side in [Side::Baseline, Side::Team].into_iter().filter(|_| block.is_usable()) {
            self.totals.entry(block.cell).or_default()[side as usize] +=
                block.clean(side).map(|sample| sample.seconds).sum::<f64>();
        }
        let slow = block.clean(Side::Baseline).find(|sample| {
            sample.program.as_ref().is_some_and(|used| used.wall_seconds > REUSED_SECONDS)
        });
        if let Some(mut sample) = slow.filter(|_| block.is_usable()).cloned() {
            sample.program.iter_mut().for_each(|used| used.reused = true);
            self.slow_baselines
                .insert((trial_key(block.cell, Side::Baseline), setup.index), sample);
        }
    }
}
