//! The timed loop, and the readings that each thread takes around it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use kernel::{Pass, Schedule, Worker};
use machine::{
    CoreSpeed, ThreadDelays, ThreadWatch,
    counters::{Counting, reason},
};
use record::{Counter, Machine, Placement, Sample, Side};

use crate::{
    backend::{IterationCounts, ObservedSample},
    barrier::{Barrier, BarrierHandle},
    core_probe::{has_real_cores, to_smt_probe},
    error::Error,
    frequency_warmup::{FrequencyWarmup, mark_sample_end},
    llc_probe::LlcProbe,
    thread_pool::{PinnedThreadPool, lock},
};

/// A thread's busy time is the median of this many iterations at the end of a sample.
const CLOCKED_ITERATIONS: usize = 3;

/// One side of a block, set up and ready to be sampled.
pub struct PreparedSide<'a> {
    pub side: Side,
    pub pool: &'a PinnedThreadPool,
    pub schedule: Schedule,
    pub workers: Vec<Mutex<Box<dyn Worker + 'a>>>,
    pub last_pass: Option<Pass>,
}

/// What a block's samples read besides the clock.
#[derive(Clone, Copy)]
pub struct Instruments<'a> {
    pub machine: &'a Machine,
    pub counters: &'a [Counter],
    pub llc_probe: Option<&'a LlcProbe>,
    pub records_smt_probe: bool,
    pub frequency_warmup: Option<FrequencyWarmup>,
}

/// One thread's part of a sample.
struct ThreadTiming {
    start: Instant,
    end: Instant,
    busy_ns: u64,
    work: u64,
    /// The error says why the counts are missing.
    counts: Result<Vec<(Counter, u64)>, String>,
}

/// One thread's readings at the start of the timed part.
struct StartReadings {
    core_speed: CoreSpeed,
    delay_monitor: ThreadWatch,
}

type ThreadReadings = (ThreadDelays, [CoreSpeed; 2]);

impl StartReadings {
    fn take() -> Self {
        Self { core_speed: CoreSpeed::now(), delay_monitor: ThreadWatch::start() }
    }

    fn finish(&self, cpu: u32) -> ThreadReadings {
        let readings = (self.delay_monitor.finish(cpu), [self.core_speed, CoreSpeed::now()]);
        mark_sample_end();
        readings
    }
}

/// What the threads of one sample share.
struct SampleContext<'a> {
    instruments: Instruments<'a>,
    cpus: &'a [u32],
    barrier: Barrier,
    first_pass: Pass,
    counts: IterationCounts,
    placements: Mutex<Vec<Placement>>,
}

impl SampleContext<'_> {
    fn warm_up_frequency(&self) {
        if let Some(warmup) = self.instruments.frequency_warmup {
            warmup.run(self.cpus.len());
        }
    }

    /// All threads call it together.
    fn probe_placement(&self, thread: usize, barrier: &mut BarrierHandle) {
        if let Some(probe) = self.instruments.llc_probe
            && self.cpus.len() > 1
            && let Some(placement) = probe.measure_placement(thread, self.cpus, barrier)
            && thread == 0
        {
            lock(&self.placements).push(placement);
        }
    }
}

impl<'a> PreparedSide<'a> {
    pub fn lock_worker(&self, thread: usize) -> MutexGuard<'_, Box<dyn Worker + 'a>> {
        lock(&self.workers[thread])
    }

    /// `seed` selects the addresses of the barrier's flags.
    pub fn take_sample(
        &mut self,
        counts: IterationCounts,
        instruments: Instruments,
        seed: u64,
    ) -> Result<ObservedSample, Error> {
        let first_pass = Pass {
            index: self.last_pass.map_or(0, |last| last.index + 1),
            instance: counts.first_instance.wrapping_sub(counts.warmup),
        };
        let cpus = self.pool.cpus();
        let barrier = Barrier::new(cpus.len(), seed.wrapping_add(first_pass.index));
        let placements = Mutex::default();
        let context = SampleContext { instruments, cpus, barrier, first_pass, counts, placements };
        let (timings, readings) = match self.schedule {
            Schedule::Static => self.run_static(&context)?,
            Schedule::Rayon => self.run_in_rayon_pool(&context)?,
        };
        self.last_pass = Some(advance_pass(first_pass, counts.warmup + counts.timed - 1));
        let (delays, mut core_speeds): (Vec<_>, Vec<_>) = readings.into_iter().unzip();
        if !has_real_cores(instruments.machine) {
            core_speeds.clear();
        }
        let mut sample = self.to_sample(&timings, counts.timed);
        sample.placements = std::mem::take(&mut lock(&context.placements));
        if instruments.records_smt_probe {
            sample.smt_probe = to_smt_probe(&core_speeds);
        }
        Ok(ObservedSample { sample, delays, core_speeds })
    }

    fn run_static(
        &self,
        context: &SampleContext,
    ) -> Result<(Vec<ThreadTiming>, Vec<ThreadReadings>), Error> {
        let results = self.pool.run_on_each(|thread| {
            let cpu = context.cpus[thread];
            let barrier = &mut context.barrier.get_handle(thread);
            context.warm_up_frequency();
            context.probe_placement(thread, barrier);
            let result = with_counters(context.instruments, cpu, |counters| {
                let worker = &mut **self.lock_worker(thread);
                let (timing, start) =
                    run_timed_loop(worker, barrier, context, counters, StartReadings::take)?;
                Some((timing, start.finish(cpu)))
            })?;
            context.probe_placement(thread, barrier);
            Some(result)
        })?;
        Ok(results.into_iter().flatten().unzip())
    }

    /// One thread runs the loop, and its iterations spread themselves over the pool.
    fn run_in_rayon_pool(
        &self,
        context: &SampleContext,
    ) -> Result<(Vec<ThreadTiming>, Vec<ThreadReadings>), Error> {
        let threads = 0..context.cpus.len();
        let handles = Vec::from_iter(threads.map(|i| Mutex::new(context.barrier.get_handle(i))));
        let probe_placement = |thread| context.probe_placement(thread, &mut lock(&handles[thread]));
        let result = self.pool.run_in_rayon_pool(|| {
            rayon::broadcast(|thread| {
                context.warm_up_frequency();
                probe_placement(thread.index());
            });
            let no_barrier = Barrier::new(1, 0);
            let (timing, starts) = run_timed_loop(
                &mut **self.lock_worker(0),
                &mut no_barrier.get_handle(0),
                context,
                Ok(None),
                || rayon::broadcast(|_| StartReadings::take()),
            )?;
            let readings = rayon::broadcast(|thread| {
                starts[thread.index()].finish(context.cpus[thread.index()])
            });
            rayon::broadcast(|thread| probe_placement(thread.index()));
            Some((vec![timing], readings))
        })?;
        Ok(result.expect("a barrier of one thread cannot fail"))
    }

    fn to_sample(&self, timings: &[ThreadTiming], iteration_count: u64) -> Sample {
        let start = timings.iter().map(|timing| timing.start).min();
        let end = timings.iter().map(|timing| timing.end).max();
        let nanoseconds = start.zip(end).map_or(0, |(start, end)| (end - start).as_nanos());
        let mut counters: BTreeMap<Counter, Vec<u64>> = BTreeMap::new();
        for &(counter, count) in timings.iter().flat_map(|timing| &timing.counts).flatten() {
            counters.entry(counter).or_default().push(count);
        }
        counters.retain(|_, counts| counts.len() == timings.len());
        let work: u64 = timings.iter().map(|timing| timing.work).sum();
        Sample {
            side: self.side,
            passes: iteration_count,
            seconds: nanoseconds.max(1) as f64 / 1e9,
            work: (work > 0).then_some(work),
            own_ns: match timings {
                [_] => Vec::new(),
                _ => timings.iter().map(|timing| timing.busy_ns).collect(),
            },
            counters,
            uncounted: timings.iter().find_map(|timing| timing.counts.clone().err()),
            ..Sample::default()
        }
    }
}

fn advance_pass(first: Pass, count: u64) -> Pass {
    Pass { index: first.index + count, instance: first.instance.wrapping_add(count) }
}

/// Returns `None` if another thread panicked. Only the last iterations read the clock, for the
/// thread's busy time, so the barrier is the only overhead of the others.
fn run_timed_loop<T>(
    worker: &mut dyn Worker,
    barrier: &mut BarrierHandle,
    context: &SampleContext,
    counters: OpenCounters,
    after_warmup: impl FnOnce() -> T,
) -> Option<(ThreadTiming, T)> {
    let SampleContext { first_pass, counts, .. } = *context;
    let iterate = |worker: &mut dyn Worker, barrier: &mut BarrierHandle, range: Range<u64>| {
        let mut work = 0;
        for iteration in range {
            work += worker.pass(advance_pass(first_pass, iteration));
            barrier.wait()?;
        }
        Some(work)
    };
    barrier.wait()?;
    iterate(worker, barrier, 0..counts.warmup)?;
    let start_readings = after_warmup();
    let counters = counters
        .and_then(|open| open.map(|open| open.start().map(|()| open)).transpose().map_err(reason));
    barrier.wait()?;
    let start = Instant::now();
    let clocked_count = counts.timed.min(CLOCKED_ITERATIONS as u64);
    let first_clocked = counts.warmup + counts.timed - clocked_count;
    let mut work = iterate(worker, barrier, counts.warmup..first_clocked)?;
    let mut busy_times = [Duration::MAX; CLOCKED_ITERATIONS];
    let mut end = start;
    for (iteration, busy_time) in (first_clocked..).zip(&mut busy_times[..clocked_count as usize]) {
        let iteration_start = Instant::now();
        work += worker.pass(advance_pass(first_pass, iteration));
        end = Instant::now();
        *busy_time = end - iteration_start;
        // Every iteration waits for the slowest thread, so that counted cycles are elapsed cycles.
        barrier.wait()?;
    }
    let counts =
        counters.and_then(|open| open.map_or(Ok(Vec::new()), Counting::stop).map_err(reason));
    busy_times.sort_unstable();
    let clock_read_time = [(); 3].map(|()| Instant::now().elapsed()).into_iter().min()?;
    let median_busy_time = busy_times[(clocked_count as usize - 1) / 2];
    let busy_ns = median_busy_time.saturating_sub(clock_read_time).as_nanos().max(1) as u64;
    Some((ThreadTiming { start, end, busy_ns, work, counts }, start_readings))
}

/// `Ok(None)` where nothing is to be counted.
type OpenCounters<'a> = Result<Option<&'a mut Counting>, String>;

/// Each thread keeps its groups open, since opening one can take longer than a sample.
fn with_counters<T>(instruments: Instruments, cpu: u32, body: impl FnOnce(OpenCounters) -> T) -> T {
    thread_local! {
        static GROUPS: RefCell<HashMap<Vec<Counter>, Counting>> = RefCell::default();
    }
    let Instruments { machine, counters, .. } = instruments;
    GROUPS.with_borrow_mut(|groups| {
        if !counters.is_empty() && !groups.contains_key(counters) {
            match Counting::open(machine, cpu, counters) {
                Ok(open) => groups.insert(counters.to_vec(), open),
                Err(cause) => return body(Err(reason(cause))),
            };
        }
        body(Ok(groups.get_mut(counters)))
    })
}
