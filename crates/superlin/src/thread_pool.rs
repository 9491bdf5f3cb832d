//! The rayon pool for analysis and plotting. Rayon's global pool panics if it cannot start a thread.

use rayon::ThreadPoolBuilder;

/// A sweep's workers are still alive when its report is written, and count towards `ulimit -u`.
const MAX_THREAD_COUNT: usize = 8;

/// Runs `job` in a pool, which has only the calling thread if no other can be started.
pub fn run_in_thread_pool<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() {
        return job();
    }
    let cpu_count = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new()
        .num_threads(cpu_count.min(MAX_THREAD_COUNT))
        .build()
        .or_else(|_| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build())
        .expect("the fallback starts no thread, and the calling thread is in no pool")
        .install(job)
}
