//! What sampling one execution showed. Times are core-seconds, summed over threads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sampling {
    /// The time that one sample stands for.
    pub period_seconds: f64,
    /// In a threading runtime's or a lock's wait.
    pub spinning_seconds: f64,
    /// In an MPI library.
    pub messaging_seconds: f64,
    /// The part of that in waits so long that they are also blamed on functions.
    pub lasting_messaging_seconds: f64,
    /// Elapsed time in which no thread ran at all.
    pub stalled_seconds: f64,
    /// The work of the thread that did most.
    pub busiest_thread_seconds: f64,
    /// The largest first. All but the largest few are summed under an empty name.
    pub functions: Vec<SampledFunction>,
    /// The mean number of threads at work, and not spinning, in equal steps of time.
    pub working: Vec<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SampledFunction {
    /// An object without symbols has its file's name in brackets. It never holds a path.
    pub name: String,
    pub user_seconds: f64,
    /// Of the kernel, just before this function's samples.
    pub kernel_seconds: f64,
    /// Of the other cores while it ran, in waits long enough to be placed in time.
    pub waiting_seconds: f64,
    /// Of threads that it left for a shorter wait, as at a lock or a barrier.
    pub brief_waiting_seconds: f64,
    /// The part of its time in which another thread was in it too.
    pub overlapping_seconds: f64,
    pub busiest_thread_seconds: f64,
    pub threads: u32,
    /// How often it was next seen on another thread.
    pub turns: u32,
}

impl SampledFunction {
    pub fn seconds(&self) -> f64 {
        self.user_seconds + self.kernel_seconds
    }
}

impl Sampling {
    pub fn total(&self, part: impl Fn(&SampledFunction) -> f64) -> f64 {
        self.functions.iter().map(part).sum()
    }
}
