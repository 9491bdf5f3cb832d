//! Follows every thread through an execution's events, and blames each lasting wait on the
//! functions that ran meanwhile.
//!
//! Switches say exactly when a thread runs. What it runs is known from its latest sample, so a wait
//! that is shorter than a few samples cannot be placed in time and is only summed.

use std::collections::{BTreeMap, HashMap};

use machine::counters::sampler::{Event, EventKind, Mapping, PERIOD_NS};
use record::{SampledFunction, Sampling};

use super::{
    names::is_c_library,
    symbols::{Activity, Symbols},
};

const PERIOD: f64 = PERIOD_NS as f64 / 1e9;
/// Samples in a row that make a wait a lasting one. Brief waits seldom give so many by chance.
const LASTING_SAMPLES: u32 = 8;
const LASTING_SECONDS: f64 = LASTING_SAMPLES as f64 * PERIOD;
const MOST_FUNCTIONS: usize = 40;
const MOST_STEPS: usize = 128;

#[derive(Default)]
struct Thread {
    running_since: Option<f64>,
    /// Its running time that no sample stands for yet.
    unsampled: f64,
    activity: Option<Activity>,
    last_function: Option<usize>,
    asleep_since: Option<f64>,
    waits_in_a_row: u32,
    /// Its latest samples in the C library that were taken for MPI's.
    helping_in_a_row: u32,
    /// By function.
    worked: HashMap<usize, f64>,
}

pub struct Timeline<'a> {
    symbols: &'a mut Symbols,
    cores: usize,
    first_ns: Option<u64>,
    now: f64,
    maps: HashMap<u32, Vec<Mapping>>,
    threads: HashMap<u32, Thread>,
    running: usize,
    /// Running threads by function, and those in a lasting wait.
    working: BTreeMap<usize, usize>,
    lasting_waiters: usize,
    /// Since when each idle core has been so, the earliest first, and how many of them count as lasting.
    idle_since: Vec<f64>,
    lasting_idle: usize,
    /// With the thread that was last seen in each.
    functions: HashMap<usize, (SampledFunction, u32)>,
    step_seconds: f64,
    found: Sampling,
}

impl<'a> Timeline<'a> {
    pub fn new(cores: usize, symbols: &'a mut Symbols) -> Self {
        Self {
            symbols,
            cores,
            first_ns: None,
            now: 0.0,
            maps: HashMap::new(),
            threads: HashMap::new(),
            running: 0,
            working: BTreeMap::new(),
            lasting_waiters: 0,
            idle_since: Vec::new(),
            lasting_idle: 0,
            functions: HashMap::new(),
            step_seconds: 2.0 * PERIOD,
            found: Sampling { period_seconds: PERIOD, ..Sampling::default() },
        }
    }

    /// In order of time.
    pub fn add(&mut self, Event { at_ns, process, thread: id, kind }: Event) {
        let first_ns = *self.first_ns.get_or_insert(at_ns);
        self.advance(self.now.max(at_ns.saturating_sub(first_ns) as f64 / 1e9));
        let mut thread = self.threads.remove(&id).unwrap_or_default();
        self.count(&thread, -1);
        thread.unsampled += thread.running_since.map_or(0.0, |since| self.now - since);
        thread.running_since = (!matches!(kind, EventKind::Sleeps)).then_some(self.now);
        match kind {
            EventKind::Sleeps => thread.asleep_since = Some(self.now),
            EventKind::Runs => {
                let slept = thread.asleep_since.take().map_or(0.0, |since| self.now - since);
                self.note_brief_wait(&thread, if slept < LASTING_SECONDS { slept } else { 0.0 });
            }
            EventKind::Sample(address) => self.sample(&mut thread, id, process, address),
            EventKind::Forked(parent) => {
                _ = self.maps.insert(process, self.maps.get(&parent).cloned().unwrap_or_default())
            }
            EventKind::Maps(mapping) => {
                let maps = self.maps.entry(process).or_default();
                maps.retain(|old| old.addresses.start != mapping.addresses.start);
                maps.push(*mapping);
            }
            EventKind::Ends => {
                self.maps.remove(&id);
                return self.retire(thread);
            }
        }
        self.count(&thread, 1);
        self.threads.insert(id, thread);
    }

    /// Adds a thread to the running ones, or takes it away.
    fn count(&mut self, thread: &Thread, change: isize) {
        let apply = |count: &mut usize| *count = count.saturating_add_signed(change);
        if thread.running_since.is_none() {
            return;
        }
        apply(&mut self.running);
        match thread.activity {
            Some(Activity::Function(function)) => {
                apply(self.working.entry(function).or_default());
                self.working.retain(|_, threads| *threads > 0);
            }
            _ if thread.waits_in_a_row >= LASTING_SAMPLES => apply(&mut self.lasting_waiters),
            _ => {}
        }
    }

    fn advance(&mut self, to: f64) {
        let seconds = to - self.now;
        self.idle_since.resize(self.cores.saturating_sub(self.running), self.now);
        let lasting = self.idle_since.partition_point(|since| to - since >= LASTING_SECONDS);
        let known = self.lasting_idle.min(lasting);
        let so_far: f64 =
            self.idle_since[known..lasting].iter().map(|since| self.now - since).sum();
        self.lasting_idle = lasting;
        self.blame(so_far + seconds * (lasting + self.lasting_waiters) as f64);
        if self.running == 0 {
            self.found.stalled_seconds += seconds;
        }
        for (&function, &threads) in self.working.iter().filter(|(_, threads)| **threads > 1) {
            self.functions.entry(function).or_default().0.overlapping_seconds +=
                seconds * threads as f64;
        }
        self.trace(to, self.working.values().sum::<usize>() as f64);
        self.now = to;
    }

    fn blame(&mut self, waited: f64) {
        let workers: usize = self.working.values().sum();
        for (&function, &threads) in self.working.iter().filter(|_| waited > 0.0) {
            self.functions.entry(function).or_default().0.waiting_seconds +=
                waited * threads as f64 / workers as f64;
        }
    }

    /// Adds to the steps of `working`, which double in length when they become too many.
    fn trace(&mut self, to: f64, workers: f64) {
        let steps = &mut self.found.working;
        while to >= MOST_STEPS as f64 * self.step_seconds {
            *steps = steps.chunks(2).map(|pair| pair.iter().sum::<f64>() / 2.0).collect();
            self.step_seconds *= 2.0;
        }
        let [from, to] = [self.now, to].map(|time| time / self.step_seconds);
        steps.resize(to as usize + 1, 0.0);
        for (at, step) in steps.iter_mut().enumerate().skip(from as usize) {
            *step += workers * (to.min(at as f64 + 1.0) - from.max(at as f64));
        }
    }

    fn sample(&mut self, thread: &mut Thread, id: u32, process: u32, address: u64) {
        let maps = self.maps.get(&process).into_iter().flatten();
        let map = maps.rev().find(|map| map.addresses.contains(&address));
        // MPI copies and calls the kernel through the C library, and there is no stack to show it.
        let helps = thread.activity == Some(Activity::Messaging)
            && thread.helping_in_a_row < LASTING_SAMPLES
            && map.is_some_and(|map| is_c_library(&map.path));
        thread.helping_in_a_row = if helps { thread.helping_in_a_row + 1 } else { 0 };
        let activity = match map {
            _ if helps => Activity::Messaging,
            Some(map) => {
                self.symbols.activity(&map.path, address - map.addresses.start + map.file_offset)
            }
            None => self.symbols.activity("".as_ref(), 0),
        };
        // The ticks in between found the thread in the kernel.
        let ran = std::mem::take(&mut thread.unsampled);
        let kernel = if ran > 1.5 * PERIOD { ran - PERIOD } else { 0.0 };
        let before = thread.activity.replace(activity);
        let Activity::Function(function) = activity else {
            // A wait that yields spends much of its time there. Otherwise it was the work before.
            let earlier = before.and_then(|before| match before {
                Activity::Function(function) => Some(function),
                _ => None,
            });
            earlier.inspect(|&function| self.work(thread, function, 0.0, kernel));
            return self.wait(thread, activity, if earlier.is_some() { ran - kernel } else { ran });
        };
        (thread.waits_in_a_row, thread.last_function) = (0, Some(function));
        self.work(thread, function, ran - kernel, kernel);
        let (found, last_thread) = self.functions.entry(function).or_default();
        found.turns += u32::from(std::mem::replace(last_thread, id) != id);
    }

    fn work(&mut self, thread: &mut Thread, function: usize, user: f64, kernel: f64) {
        let found = &mut self.functions.entry(function).or_default().0;
        found.user_seconds += user;
        found.kernel_seconds += kernel;
        *thread.worked.entry(function).or_default() += user + kernel;
    }

    fn wait(&mut self, thread: &mut Thread, activity: Activity, seconds: f64) {
        thread.waits_in_a_row += 1;
        let turns_lasting = thread.waits_in_a_row == LASTING_SAMPLES;
        if turns_lasting {
            self.blame(LASTING_SECONDS - PERIOD);
            self.note_brief_wait(thread, PERIOD - LASTING_SECONDS);
        } else if thread.waits_in_a_row < LASTING_SAMPLES {
            self.note_brief_wait(thread, PERIOD);
        }
        if activity == Activity::Spinning {
            return self.found.spinning_seconds += seconds;
        }
        self.found.messaging_seconds += seconds;
        if thread.waits_in_a_row >= LASTING_SAMPLES && !self.working.is_empty() {
            self.found.lasting_messaging_seconds +=
                if turns_lasting { LASTING_SECONDS } else { seconds };
        }
    }

    fn note_brief_wait(&mut self, thread: &Thread, seconds: f64) {
        if let Some(function) = thread.last_function {
            self.functions.entry(function).or_default().0.brief_waiting_seconds += seconds;
        }
    }

    /// A thread's last stretch has no sample, as when it gives its memory back.
    fn retire(&mut self, mut thread: Thread) {
        let rest = thread.unsampled;
        match thread.activity {
            Some(Activity::Function(function)) => {
                self.work(&mut thread, function, rest.min(PERIOD), (rest - PERIOD).max(0.0))
            }
            Some(_) => self.found.spinning_seconds += rest,
            None => {
                if let Activity::Function(function) =
                    self.symbols.named("[threads too short to sample]".to_owned())
                {
                    self.work(&mut thread, function, rest, 0.0);
                }
            }
        }
        let busiest = &mut self.found.busiest_thread_seconds;
        *busiest = busiest.max(thread.worked.values().sum());
        for (function, seconds) in thread.worked {
            let found = &mut self.functions.entry(function).or_default().0;
            found.threads += 1;
            found.busiest_thread_seconds = found.busiest_thread_seconds.max(seconds);
        }
    }

    pub fn finish(mut self, wall_seconds: f64) -> Sampling {
        std::mem::take(&mut self.threads).into_values().for_each(|thread| self.retire(thread));
        // Before the first event and after the last, the kernel starts and clears away the process.
        (self.running, self.lasting_waiters, self.working) = Default::default();
        self.advance(wall_seconds.max(self.now));
        let named = self.functions.into_iter().map(|(at, (found, _))| SampledFunction {
            name: self.symbols.names[at].clone(),
            ..found
        });
        let mut functions = Vec::from_iter(named);
        let weight = |found: &SampledFunction| found.seconds() + found.waiting_seconds;
        functions.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let rest = functions.split_off(functions.len().min(MOST_FUNCTIONS)).into_iter().reduce(
            |sum, found| SampledFunction {
                user_seconds: sum.user_seconds + found.user_seconds,
                kernel_seconds: sum.kernel_seconds + found.kernel_seconds,
                waiting_seconds: sum.waiting_seconds + found.waiting_seconds,
                overlapping_seconds: sum.overlapping_seconds + found.overlapping_seconds,
                ..SampledFunction::default()
            },
        );
        functions.extend(rest);
        self.found.working.pop();
        self.found.working.iter_mut().for_each(|step| *step = (100.0 * *step).round() / 100.0);
        Sampling { functions, ..self.found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Thread 1 works throughout 100 ms, and thread 2 `sleeps` so long in every `cycle`, in ms.
    fn waiting_blamed(sleeps: u64, cycle: u64) -> f64 {
        let mut symbols = Symbols::new("app");
        let mut timeline = Timeline::new(2, &mut symbols);
        for tick in 0..=200 {
            let mut add = |thread, kind| {
                timeline.add(Event { at_ns: tick * PERIOD_NS, process: 1, thread, kind })
            };
            add(1, EventKind::Sample(0));
            match (tick % (2 * cycle)).cmp(&(2 * (cycle - sleeps))) {
                std::cmp::Ordering::Less => add(2, EventKind::Sample(0)),
                std::cmp::Ordering::Equal => add(2, EventKind::Sleeps),
                std::cmp::Ordering::Greater => {}
            }
        }
        let found = timeline.finish(0.1);
        assert!(
            (found.working.iter().sum::<f64>() / found.working.len() as f64 - 1.5).abs() < 0.02
        );
        found.total(|function| function.waiting_seconds)
    }

    #[test]
    fn a_lasting_wait_is_blamed_in_full_and_a_brief_one_not_at_all() {
        assert!((waiting_blamed(10, 20) - 0.05).abs() < 1e-9);
        assert_eq!(waiting_blamed(1, 2), 0.0);
    }
}
