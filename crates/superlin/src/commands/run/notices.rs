//! What the user hears while a program is measured: its failures, and how long it will take.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use analysis::Curve;
use program::{Difference, Event, Interferer};
use record::{CellId, Plan, Side, units};
use report::text;

use crate::output;

/// Of each side of a cell: one untimed, three to explore and eight to confirm.
const LEAST_EXECUTIONS: f64 = (1 + 3 + analysis::LEAST_BLOCKS) as f64;
/// A slower program would keep its user waiting too long for a first figure.
const SLOW_SECONDS: f64 = 1.0;
const SHOWN_CHARACTERS: usize = 80;

fn warn_of_interferer(interferer: &Interferer) {
    let subject = match &interferer.process {
        Some((pid, name)) => format!("process {pid} ({})", text::clean(name)),
        None => "short-lived processes, or ones outside this container,".to_owned(),
    };
    output::warn(format_args!(
        "{subject} delayed the program, using {:.2} CPUs; stop that load, or pick idle CPUs with taskset",
        interferer.load
    ));
}

pub struct Notices<'a> {
    plan: &'a Plan,
    completes: bool,
    /// One execution of the baseline, by size.
    baseline_seconds: BTreeMap<Option<u64>, f64>,
    /// A duration is worth telling if it is well over this.
    expected_seconds: f64,
    failures: HashSet<String>,
    showed_answers: bool,
}

impl<'a> Notices<'a> {
    pub fn new(plan: &'a Plan, completes: bool) -> Self {
        Self {
            plan,
            completes,
            baseline_seconds: BTreeMap::new(),
            expected_seconds: plan.budget_seconds,
            failures: HashSet::new(),
            showed_answers: false,
        }
    }

    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Failed { cell, reason, output } => self.failed(cell, reason, output),
            Event::OtherAnswer { cell, difference } => self.other_answer(cell, difference),
            Event::Changed { file } => output::say(format_args!(
                "error: {} has changed, so the run stops with the samples from before that",
                text::clean(&file.to_string_lossy())
            )),
            Event::Interference(interferer) => warn_of_interferer(interferer),
            Event::Tried { cell, side: Side::Baseline, profile } => {
                self.baseline_seconds.insert(cell.size, profile.seconds);
                self.tell_duration(profile.seconds);
            }
            Event::Tried { cell, side: Side::Team, profile } => {
                self.first_figures(cell, profile.seconds)
            }
        }
    }

    fn first_figures(&self, cell: CellId, seconds: f64) {
        if let Some(&baseline) =
            self.baseline_seconds.get(&cell.size).filter(|baseline| **baseline > SLOW_SECONDS)
        {
            let [before, after] = [baseline, seconds].map(units::seconds);
            output::say(format_args!(
                "First pair, with no interval yet: {before} for the baseline, {after} on {} ({:.2} times as fast).",
                self.name(cell),
                baseline / seconds,
            ));
        }
    }

    /// The summary lists every failed cell, so the same output is shown only once.
    fn failed(&mut self, cell: CellId, reason: &str, printed: &str) {
        if !self.failures.insert(format!("{reason}{printed}")) {
            return;
        }
        output::say(format_args!(
            "error: no timing for {}: {}",
            self.name(cell),
            text::clean(reason)
        ));
        printed.lines().for_each(|line| output::say(format_args!("  | {}", text::clean(line))));
    }

    /// Only the terminal gets these lines, and only those of the first such cell.
    fn other_answer(&mut self, cell: CellId, difference: &Difference) {
        if std::mem::replace(&mut self.showed_answers, true) {
            return;
        }
        let Difference { line, baseline, team } = difference;
        output::say(format_args!(
            "The output of {} differs from the baseline's at line {line}:",
            self.name(cell)
        ));
        let team = team.as_deref().unwrap_or("(no such line)");
        let same = baseline.chars().zip(team.chars()).take_while(|(a, b)| a == b).count();
        for (side, line) in [("baseline", baseline.as_str()), ("team", team)] {
            let part =
                line.chars().skip(same.saturating_sub(SHOWN_CHARACTERS / 2)).take(SHOWN_CHARACTERS);
            output::say(format_args!("  {side:<8} | {}", text::clean(&String::from_iter(part))));
        }
    }

    fn name(&self, cell: CellId) -> String {
        let curve = Curve::new(&self.plan.series[cell.series], &self.plan.teams[cell.team]);
        let size = cell.size.map(|size| format!(" at N = {size}")).unwrap_or_default();
        text::team(&curve) + &size
    }

    /// Takes a size not yet tried to cost what the one below it did, and every team to be linear.
    fn tell_duration(&mut self, latest_seconds: f64) {
        let sizes = &self.plan.series[0].sizes;
        let baseline = |size| self.baseline_seconds.range(..=size).next_back().map(|(_, s)| *s);
        let baselines: f64 = match sizes.as_slice() {
            [] => latest_seconds,
            sizes => sizes.iter().filter_map(|&size| baseline(Some(size))).sum(),
        };
        let weak = self.plan.series[0].scaling == record::Scaling::Weak;
        let teams = self.plan.teams.iter();
        let shares =
            teams.map(|team| if weak { 1.0 } else { 1.0 / f64::from(team.threads * team.ranks) });
        let needed = LEAST_EXECUTIONS * baselines * (1.0 + shares.sum::<f64>());
        if needed < 1.5 * self.expected_seconds {
            return;
        }
        self.expected_seconds = needed;
        let grain = if needed > 600.0 { 60.0 } else { 1.0 };
        let time = Duration::from_secs_f64((needed / grain).ceil() * grain);
        let remedy = if self.completes {
            "Ctrl-C keeps what is measured, and --budget sets a limit"
        } else {
            "--budget is shorter, so some will have none"
        };
        output::say(format_args!(
            "The baseline takes {}, so a label for every cell needs about {} or more; {remedy}.",
            units::seconds(latest_seconds),
            humantime::format_duration(time),
        ));
    }
}
