//! Finds how many last-level caches a team really spans. A virtual machine's host may move its
//! CPUs between them at any time, whatever topology it shows.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use machine::{
    ThreadWatch,
    handover::{LineReads, Lines, Spill},
};
use record::{Machine, Placement, Plan};

use crate::{barrier::BarrierHandle, thread_pool::lock};

/// A line that comes within this fraction of memory's time came through a shared cache.
const MAX_SHARED_RATIO: f64 = 0.45;
/// Rounds of evicting lines to the last-level cache. A host's other guests push some of them out to memory.
const SPILL_ROUNDS: usize = 3;
/// A count of the caches is cached for this multiple of its cost.
const COUNT_LIFETIME_FACTOR: u32 = 50;
const MAX_COUNT_LIFETIME: Duration = Duration::from_millis(250);
/// Too short for other work to fill much of a last-level cache.
const MAX_DELAY_SECONDS: f64 = 0.2e-3;
const TIMED_BARRIERS: u32 = 8;

pub struct LlcProbe {
    readers: Vec<Reader>,
    spill: Spill,
    /// By team: its latest count, and when that expires.
    counts: Mutex<HashMap<Vec<u32>, (Count, Instant)>>,
    /// Whether the current probe counts again, which the first thread decides for all.
    is_counting: Mutex<bool>,
}

#[derive(Default)]
struct Reader {
    lines: Lines,
    ratio: AtomicU64,
}

#[derive(Clone, Copy)]
struct Count {
    caches: u32,
    marginal_ratio: f64,
}

impl LlcProbe {
    /// Only a virtual machine needs one.
    pub fn new(machine: &Machine, plan: &Plan) -> Option<Self> {
        let topology = &machine.topology;
        let threads = plan.teams.iter().map(|team| team.cpus.len()).max()?;
        let inner = topology.levels().into_iter().rev().nth(1);
        let private_caches = topology.caches.iter().filter(|cache| Some(cache.level) == inner);
        machine.virtual_machine.then(|| Self {
            readers: (0..threads).map(|_| Reader::default()).collect(),
            spill: Spill::past(private_caches.map(|cache| cache.bytes).max().unwrap_or(0)),
            counts: Mutex::default(),
            is_counting: Mutex::default(),
        })
    }

    /// The threads of all `cpus` call it together, and the first gets the result.
    pub fn measure_placement(
        &self,
        thread: usize,
        cpus: &[u32],
        barrier: &mut BarrierHandle,
    ) -> Option<Placement> {
        let others = Vec::from_iter(1..cpus.len());
        let mut read = || {
            self.transfer_lines(thread, 0, &others, None, barrier)
                .map(|lines| lines.map(Lines::read))
        };
        let reads = read()?.zip(read()?);
        let own = reads.map(|(first, second)| first.fastest(second).handover_over_memory());
        let handovers = self.all_gather(thread, own, &others, barrier)?;
        if handovers.iter().any(|ratio| ratio.is_nan()) {
            return None;
        }
        let handover = handovers.into_iter().reduce(f64::max)?;
        let start = Instant::now();
        (0..TIMED_BARRIERS).try_for_each(|_| barrier.wait())?;
        let barrier_ns = (start.elapsed() / TIMED_BARRIERS).as_nanos() as u32;
        let rounded = |ratio: f64| (100.0 * ratio).round() / 100.0;
        let found = Placement { caches: 1, handover: rounded(handover), spilled: None, barrier_ns };
        if handover <= MAX_SHARED_RATIO {
            return Some(found);
        }
        let Count { caches, marginal_ratio } = self.get_recent_count(thread, cpus, barrier)?;
        Some(Placement { caches, spilled: Some(rounded(marginal_ratio)), ..found })
    }

    fn get_recent_count(
        &self,
        thread: usize,
        cpus: &[u32],
        barrier: &mut BarrierHandle,
    ) -> Option<Count> {
        let latest = || lock(&self.counts).get(cpus).copied();
        if thread == 0 {
            *lock(&self.is_counting) = latest().is_none_or(|(_, until)| until < Instant::now());
        }
        barrier.wait()?;
        if *lock(&self.is_counting) {
            let start = Instant::now();
            let count = self.count_llcs_twice(thread, cpus, barrier)?;
            let until = start + MAX_COUNT_LIFETIME.min(COUNT_LIFETIME_FACTOR * start.elapsed());
            if thread == 0 {
                lock(&self.counts).insert(cpus.to_vec(), (count, until));
            }
        }
        if thread == 0 { Some(latest()?.0) } else { None }
    }

    /// One count errs about once in a thousand, so two must agree. While a thread is off its CPU,
    /// other work pushes the lines out to memory, and a shared cache would look like two.
    fn count_llcs_twice(
        &self,
        thread: usize,
        cpus: &[u32],
        barrier: &mut BarrierHandle,
    ) -> Option<Count> {
        let watch = ThreadWatch::start();
        let [first, second] = [(); 2].map(|()| self.count_llcs(thread, cpus.len(), barrier));
        let delays = watch.finish(cpus[thread]);
        barrier.wait()?;
        let delay_seconds = Some(delays.waited_seconds + delays.stolen_seconds);
        let delay_seconds =
            self.all_gather(thread, delay_seconds, &Vec::from_iter(0..cpus.len()), barrier)?;
        let is_reliable = first?.caches == second?.caches
            && (first?.caches == 1
                || delay_seconds.iter().all(|seconds| *seconds < MAX_DELAY_SECONDS));
        if is_reliable { first } else { None }
    }

    /// One thread spills lines for the others. Those that get them quickly share its cache, and the
    /// first of the rest goes next.
    fn count_llcs(
        &self,
        thread: usize,
        threads: usize,
        barrier: &mut BarrierHandle,
    ) -> Option<Count> {
        let mut unassigned = Vec::from_iter(0..threads);
        let mut ratios = Vec::new();
        let mut caches = 0;
        while !unassigned.is_empty() {
            let writer = unassigned.remove(0);
            let mut reads = LineReads::default();
            caches += 1;
            if unassigned.is_empty() {
                break;
            }
            for _ in 0..SPILL_ROUNDS {
                if let Some(lines) =
                    self.transfer_lines(thread, writer, &unassigned, Some(&self.spill), barrier)?
                {
                    lines.read_each(&mut reads);
                }
            }
            let found =
                self.all_gather(thread, reads.spilled_over_memory(), &unassigned, barrier)?;
            let mut apart = found.iter().map(|ratio| *ratio > MAX_SHARED_RATIO);
            unassigned.retain(|_| apart.next() == Some(true));
            ratios.extend(found);
        }
        let margin = |ratio: &f64| (ratio - MAX_SHARED_RATIO).abs();
        let marginal_ratio = ratios.into_iter().min_by(|a, b| margin(a).total_cmp(&margin(b)))?;
        Some(Count { caches, marginal_ratio })
    }

    /// Each of `readers` gets the lines that the writer wrote for it.
    fn transfer_lines(
        &self,
        thread: usize,
        writer: usize,
        readers: &[usize],
        spill: Option<&Spill>,
        barrier: &mut BarrierHandle,
    ) -> Option<Option<&Lines>> {
        barrier.wait()?;
        if thread == writer {
            readers.iter().for_each(|&reader| self.readers[reader].lines.write());
            spill.inspect(|spill| spill.run());
        }
        barrier.wait()?;
        Some(readers.contains(&thread).then(|| &self.readers[thread].lines))
    }

    /// Gives every thread the value that each of `readers` measured.
    fn all_gather(
        &self,
        thread: usize,
        own: Option<f64>,
        readers: &[usize],
        barrier: &mut BarrierHandle,
    ) -> Option<Vec<f64>> {
        let ratio = |thread: usize| &self.readers[thread].ratio;
        ratio(thread).store(own.unwrap_or(f64::NAN).to_bits(), Relaxed);
        barrier.wait()?;
        Some(readers.iter().map(|&reader| f64::from_bits(ratio(reader).load(Relaxed))).collect())
    }
}
