//! Costs of the machine itself, which no kernel's run shows.

use std::{sync::Mutex, time::Instant};

use kernel::{Pass, Schedule, Worker};
use machine::Chase;
use record::{Machine, Side, median};

use crate::{
    backend::IterationCounts,
    barrier::Barrier,
    error::Error,
    frequency_warmup::FrequencyWarmup,
    interference_checks::detect_sample_interference,
    thread_pool::PinnedThreadPool,
    timed_loop::{Instruments, PreparedSide},
};

const REPEATS: usize = 15;
const BARRIER_SAMPLE_SECONDS: f64 = 0.25e-3;

struct EmptyWorker;

impl Worker for EmptyWorker {
    fn pass(&mut self, _: Pass) -> u64 {
        0
    }

    fn check(&self, _: Pass) -> Result<(), String> {
        Ok(())
    }
}

/// The seconds that the timed loop adds to each iteration on `pool`: its barrier and its call. No
/// sample starts after `deadline`. If all samples met interference, the result is their minimum.
pub fn measure_barrier_seconds(
    pool: &PinnedThreadPool,
    machine: &Machine,
    deadline: Instant,
) -> Result<f64, Error> {
    let create_worker = |_| Mutex::new(Box::new(EmptyWorker) as Box<dyn Worker>);
    let workers = pool.cpus().iter().map(create_worker).collect();
    let mut side = PreparedSide {
        side: Side::Team,
        pool,
        schedule: Schedule::Static,
        workers,
        last_pass: None,
    };
    let frequency_warmup = FrequencyWarmup::for_machine(machine);
    let instruments = Instruments {
        machine,
        counters: &[],
        llc_probe: None,
        records_smt_probe: false,
        frequency_warmup,
    };
    // On a busy CPU a barrier can take a whole time slice, so the first sample has few.
    let mut timed = 4;
    let mut valid_times = Vec::new();
    let mut min_seconds = f64::INFINITY;
    for seed in 0..4 * REPEATS as u64 {
        let counts = IterationCounts { warmup: timed / 4, timed, first_instance: 0 };
        let observed = side.take_sample(counts, instruments, 17 * seed)?;
        let seconds = observed.sample.seconds_per_pass();
        let target_count = ((BARRIER_SAMPLE_SECONDS / seconds) as u64).clamp(4, 1000);
        if 2 * timed >= target_count && detect_sample_interference(&observed).is_none() {
            valid_times.push(seconds);
        }
        timed = target_count;
        min_seconds = min_seconds.min(seconds);
        if valid_times.len() == REPEATS || Instant::now() > deadline {
            break;
        }
    }
    Ok(median(valid_times).unwrap_or(min_seconds))
}

/// The seconds of one dependent load within `bytes`, on the pool's first core. Page walks are part of it.
pub fn measure_load_latency(pool: &PinnedThreadPool, bytes: u64) -> Result<f64, Error> {
    const LOADS: u64 = 20_000;
    pool.run_on_first(|| {
        let mut chase = Chase::over(bytes);
        let time = |_| {
            // Other guests of a shared host evict a cache faster than a slow chase refills it.
            if chase.lap() < 10 * LOADS {
                chase.fetch();
                chase.follow(LOADS);
            }
            measure_seconds_per_load(&mut chase, LOADS)
        };
        median((0..REPEATS).map(time)).expect("there are repeats")
    })
}

/// The seconds of one dependent load by the second core of `pair`, of lines that the first has just used.
pub fn measure_transfer_latency(pair: &PinnedThreadPool, bytes: u64) -> Result<f64, Error> {
    let time = |_| {
        let chase = Mutex::new(None);
        let barrier = Barrier::new(pair.cpus().len(), 0);
        let times = pair.run_on_each(|thread| {
            let mut handle = barrier.get_handle(thread);
            if thread == 0 {
                let warm = Chase::over(bytes);
                warm.fetch();
                *chase.lock().ok()? = Some(warm);
            }
            handle.wait()?;
            let mut chase = (thread == 1).then(|| chase.lock().ok()?.take()).flatten();
            let seconds = chase.as_mut().map(|chase| measure_seconds_per_load(chase, chase.lap()));
            // The first core stays awake, or its caches might be flushed.
            handle.wait()?;
            seconds
        })?;
        Ok(times.into_iter().flatten().sum())
    };
    let times: Vec<f64> = (0..REPEATS).map(time).collect::<Result<_, Error>>()?;
    Ok(median(times).expect("there are repeats"))
}

fn measure_seconds_per_load(chase: &mut Chase, loads: u64) -> f64 {
    let start = Instant::now();
    chase.follow(loads);
    start.elapsed().as_secs_f64() / loads as f64
}
