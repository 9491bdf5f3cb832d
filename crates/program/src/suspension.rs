//! Whether an execution was stopped, frozen or slept through.

use std::time::{Duration, Instant};

use nix::time::ClockId;

use crate::{process_tree, signals};

/// A freezer or a paused virtual machine sends no signal, but makes us wake this much too late.
const OVERSLEPT: Duration = Duration::from_millis(250);
/// The clock that counts the machine's sleep gains this much on the other for no other reason.
const SLEPT: Duration = Duration::from_millis(100);
/// Only a process's parent hears that it stopped, so the others are looked at: this often, and at
/// least this many times the cost of a look apart.
const LOOK_EVERY: Duration = Duration::from_millis(90);
const GAP_COSTS: u32 = 1000;

pub struct Suspension {
    started: Instant,
    since_boot: Duration,
    child_stops: u64,
    own_stops: u64,
    woke: Instant,
    next_look: Instant,
    seen: bool,
    /// When we last came back from being suspended ourselves, or else the start.
    pub running_since: Instant,
}

fn since_boot() -> Duration {
    ClockId::CLOCK_BOOTTIME.now().map_or(Duration::ZERO, Duration::from)
}

impl Suspension {
    /// Make it just before the launch.
    pub fn watch() -> Self {
        let started = Instant::now();
        Self {
            started,
            since_boot: since_boot(),
            child_stops: signals::child_stops(),
            own_stops: signals::own_stops(),
            woke: started,
            next_look: started + LOOK_EVERY,
            seen: false,
            running_since: started,
        }
    }

    /// Call it before a nap.
    pub fn poll(&mut self) {
        let now = Instant::now();
        if now >= self.next_look {
            self.seen |= process_tree::is_any_stopped();
            self.next_look = now + LOOK_EVERY.max(GAP_COSTS * now.elapsed());
        }
        self.woke = Instant::now();
    }

    pub fn woke_from(&mut self, nap: Duration) {
        let stops = std::mem::replace(&mut self.own_stops, signals::own_stops());
        if stops != self.own_stops || self.woke.elapsed() > nap + OVERSLEPT {
            (self.seen, self.running_since) = (true, Instant::now());
        }
    }

    pub fn happened(&self) -> bool {
        self.seen
            || signals::child_stops() != self.child_stops
            || since_boot().saturating_sub(self.since_boot) > self.started.elapsed() + SLEPT
    }
}
