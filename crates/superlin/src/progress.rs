//! How far a measurement has come: a bar on a terminal, and now and then a line in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use record::{Block, Plan};

use crate::output;

const LOG_EVERY: Duration = Duration::from_secs(30);

/// It is drawn only between blocks, so no thread of its own disturbs a sample.
pub struct Progress {
    bar: ProgressBar,
    budget_seconds: f64,
    logged_at: Instant,
}

impl Progress {
    pub fn new(budget_seconds: f64) -> Self {
        let (length, target) =
            ((1e3 * budget_seconds) as u64, ProgressDrawTarget::stderr_with_hz(2));
        let style =
            ProgressStyle::with_template("[{bar:30}] {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(length), target);
        Self {
            bar: bar.with_style(style.progress_chars("=> ")),
            budget_seconds,
            logged_at: Instant::now(),
        }
    }

    pub fn show(&mut self, elapsed: f64, doing: impl FnOnce() -> String) {
        let left = Duration::from_secs((self.budget_seconds - elapsed).max(0.0).ceil() as u64);
        let message = || format!("at most {} left, {}", humantime::format_duration(left), doing());
        if !self.bar.is_hidden() {
            self.bar.set_position((1e3 * elapsed) as u64);
            self.bar.set_message(message());
        } else if self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            output::say(message());
        }
    }

    pub fn after(&mut self, block: &Block, plan: &Plan) {
        self.show(block.at, || match block.disturbed {
            Some(reason) => format!("disturbed ({reason})"),
            None => {
                format!("{} {}", block.stage, plan.series[block.cell.series].name.escape_debug())
            }
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
