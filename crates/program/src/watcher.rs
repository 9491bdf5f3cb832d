//! The trait through which a launch polls its monitors.

use std::time::Duration;

/// Follows an execution that is not timed.
pub trait Watcher {
    /// Polls if it is due, and returns the time until the next poll.
    fn poll(&mut self, elapsed: Duration) -> Duration;
}
