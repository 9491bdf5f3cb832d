//! A user's program on this machine's cores, or under a launcher.
//!
//! It takes charge of all children of the process, so a process may have only one such rig. It
//! knows no statistics. What a program prints goes to the listener and never into a block.

mod answer;
mod environment;
mod execution;
pub mod fill;
mod hooks;
pub mod identity;
mod interference;
mod job;
mod launch;
pub mod named;
pub mod outline;
mod pinning;
mod process;
mod process_tree;
mod profile;
mod rig;
mod run_queue;
mod sampling;
mod sandbox;
mod scratch;
pub mod seal;
mod shape;
mod signals;
mod stream;
mod suspension;
mod timer;
mod wait;
mod watcher;

pub use answer::Difference;
pub use environment::environment;
pub use fill::weak_size;
pub use interference::Interferer;
pub use rig::{CommandRig, Event};
pub use timer::{reader, work_reader};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Pattern(#[from] readout::PatternError),
    #[error("cannot make a temporary directory: {0}; set TMPDIR to a writable one")]
    Directory(std::io::Error),
    #[error("cannot get ready to start programs: {0}")]
    Start(std::io::Error),
}

/// Why an execution gives no timing.
#[derive(Debug, Clone)]
enum Failure {
    Interrupted,
    /// `reason` is stored, so it holds only our own words. `output` is for the terminal: the end
    /// of the program's stderr or else of its stdout, or another text of the user's.
    Failed {
        reason: String,
        output: String,
    },
}

impl Failure {
    fn new(reason: impl Into<String>) -> Self {
        Self::showing(reason, "")
    }

    fn showing(reason: impl Into<String>, output: impl Into<String>) -> Self {
        Self::Failed { reason: reason.into(), output: output.into() }
    }

    /// Puts the name of what failed before the reason.
    fn of(self, subject: &str) -> Self {
        match self {
            Self::Failed { reason, output } => {
                Self::Failed { reason: format!("{subject} {reason}"), output }
            }
            Self::Interrupted => self,
        }
    }
}
