//! Where the threads of one execution spend their time, in memory that does not grow with its length.

mod names;
mod symbols;
mod timeline;

use std::time::Duration;

use machine::counters::{
    reason,
    sampler::{ChildSampler, Event},
};
use record::Sampling;
pub use symbols::Symbols;
use timeline::Timeline;

use crate::{Failure, watcher::Watcher};

const DRAIN_EVERY: Duration = Duration::from_millis(10);
/// Events wait until the program has ended or there are this many, since sorting them takes CPU time.
const BATCH_EVENTS: usize = 1 << 18;
/// Events older than this, against the newest, have all been drained.
const SETTLED_NS: u64 = 20_000_000;
const MOST_LOST_SHARE: f64 = 0.02;

pub struct Sampler<'a> {
    rings: ChildSampler,
    pending: Vec<Event>,
    events: usize,
    timeline: Timeline<'a>,
}

impl<'a> Sampler<'a> {
    /// Open it just before the launch. The program has `cores` of these `cpus`.
    pub fn open(cpus: &[u32], cores: usize, symbols: &'a mut Symbols) -> Result<Self, Failure> {
        let rings = ChildSampler::open(cpus)
            .map_err(|cause| Failure::new(format!("cannot be sampled: {}", reason(cause))))?;
        Ok(Self { rings, pending: Vec::new(), events: 0, timeline: Timeline::new(cores, symbols) })
    }

    fn settle(&mut self, margin_ns: u64) {
        self.pending.sort_by_key(|event| event.at_ns);
        let newest = self.pending.last().map_or(0, |event| event.at_ns);
        let settled = self.pending.partition_point(|event| event.at_ns + margin_ns <= newest);
        self.events += settled;
        self.pending.drain(..settled).for_each(|event| self.timeline.add(event));
    }

    pub fn finish(mut self, wall_seconds: f64) -> Result<Sampling, Failure> {
        self.rings.drain(&mut self.pending);
        self.settle(0);
        match self.rings.lost as f64 > MOST_LOST_SHARE * self.events as f64 {
            true => Err(Failure::new("cannot be sampled: its threads switch too often to follow")),
            false => Ok(self.timeline.finish(wall_seconds)),
        }
    }
}

impl Watcher for Sampler<'_> {
    fn poll(&mut self, _: Duration) -> Duration {
        self.rings.drain(&mut self.pending);
        if self.pending.len() > BATCH_EVENTS {
            self.settle(SETTLED_NS);
        }
        DRAIN_EVERY
    }
}
