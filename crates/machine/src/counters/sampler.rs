//! Samples the programs that the calling thread starts, by a timer. It needs no PMU and no root.

use std::{ffi::OsStr, io, os::unix::ffi::OsStrExt, path::PathBuf};

use perf_event::{Builder, Group, SampleFlag, data::Record, events::Software};

pub const PERIOD_NS: u64 = 500_000;
/// For each CPU. A user may lock twice as much.
const RING_BYTES: usize = 256 << 10;
const SWITCH: u32 = 14;
const SWITCH_OUT: u16 = 1 << 13;

pub struct Event {
    pub at_ns: u64,
    pub process: u32,
    pub thread: u32,
    pub kind: EventKind,
}

pub enum EventKind {
    /// The thread ran user code at this address. A tick that finds it in the kernel gives none.
    Sample(u64),
    Runs,
    Sleeps,
    Ends,
    /// A new process, with this parent.
    Forked(u32),
    Maps(Box<Mapping>),
}

/// Code of a file in a process's addresses.
#[derive(Clone)]
pub struct Mapping {
    pub addresses: std::ops::Range<u64>,
    pub file_offset: u64,
    pub path: PathBuf,
}

pub struct ChildSampler {
    rings: Vec<perf_event::Sampler>,
    /// Events for which a ring had no room.
    pub lost: u64,
    /// As for [`super::ChildCounting`].
    _not_inherited: Group,
}

impl ChildSampler {
    pub fn open(cpus: &[u32]) -> io::Result<Self> {
        let mut builder = Builder::new(Software::CPU_CLOCK);
        builder
            .sample_period(PERIOD_NS)
            .sample(SampleFlag::IP | SampleFlag::TID | SampleFlag::TIME);
        builder
            .inherit(true)
            .enable_on_exec(true)
            .mmap(true)
            .task(true)
            .context_switch(true)
            .sample_id_all(true);
        let rings =
            cpus.iter().map(|&cpu| builder.one_cpu(cpu as usize).build()?.sampled(RING_BYTES));
        Ok(Self {
            rings: rings.collect::<io::Result<_>>()?,
            lost: 0,
            _not_inherited: Group::new()?,
        })
    }

    /// Each CPU's events are in order of time, one CPU after the other.
    pub fn drain(&mut self, events: &mut Vec<Event>) {
        for ring in &mut self.rings {
            while let Some(record) = ring.next_record() {
                let (parsed, bytes) = (record.parse_record(), record.to_contiguous());
                // Every record ends with the process, the thread and the time.
                let Some(&end) = bytes.last_chunk::<16>() else { continue };
                let word =
                    |at: usize| u32::from_ne_bytes(std::array::from_fn(|byte| end[at + byte]));
                let at_ns = u64::from_ne_bytes(std::array::from_fn(|byte| end[8 + byte]));
                let mut process = word(0);
                let kind = match parsed {
                    Ok(Record::Sample(sample)) => EventKind::Sample(sample.ip().unwrap_or(0)),
                    // The parser does not know this record.
                    _ if record.ty() == SWITCH && record.misc() & SWITCH_OUT == 0 => {
                        EventKind::Runs
                    }
                    _ if record.ty() == SWITCH => EventKind::Sleeps,
                    Ok(Record::Exit(_)) => EventKind::Ends,
                    Ok(Record::Fork(fork)) if fork.pid != fork.ppid => {
                        process = fork.pid;
                        EventKind::Forked(fork.ppid)
                    }
                    Ok(Record::Mmap(map)) => EventKind::Maps(Box::new(Mapping {
                        addresses: map.addr..map.addr + map.len,
                        file_offset: map.pgoff,
                        path: OsStr::from_bytes(until_nul(&map.filename)).into(),
                    })),
                    Ok(Record::Lost(lost)) => {
                        self.lost += lost.lost;
                        continue;
                    }
                    _ => continue,
                };
                events.push(Event { at_ns, process, thread: word(4), kind });
            }
        }
    }
}

/// The parser leaves the record's last fields behind a name.
fn until_nul(name: &[u8]) -> &[u8] {
    name.split(|byte| *byte == 0).next().unwrap_or_default()
}
