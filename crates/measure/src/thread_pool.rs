//! One pinned worker thread for each CPU, which all pools share. It sleeps while it has no job,
//! unless it is set to poll.

use std::{
    any::Any,
    collections::BTreeMap,
    os::unix::thread::JoinHandleExt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{AcqRel, Acquire, Release},
        },
        mpsc::{Receiver, Sender, TryRecvError, channel},
    },
    thread::{self, JoinHandle, Thread},
};

use rayon::ThreadPoolBuilder;

use crate::error::Error;

/// Workers that one thread wakes. Each wake-up is a system call, so they form a tree.
const FAN_OUT: usize = 12;
/// The spins after which a polling worker yields its CPU to the coordinating thread.
const POLL_SPINS: usize = 100;

static WORKERS: Mutex<BTreeMap<u32, Weak<Worker>>> = Mutex::new(BTreeMap::new());
/// Two jobs that reached two workers in opposite sequence would wait for each other at a barrier.
static JOB_LOCK: Mutex<()> = Mutex::new(());

/// Its thread ends with the last pool that it is in.
struct Worker {
    running: Option<(Sender<Task>, JoinHandle<()>)>,
    is_polling: Arc<AtomicBool>,
}

/// A job, and the worker's index in the pool.
type Task = (&'static Job<'static>, usize);

struct Job<'a> {
    workers: &'a [Arc<Worker>],
    body: &'a (dyn Fn(usize) + Sync),
    unfinished: AtomicUsize,
    caller: Thread,
    caller_sleeps: AtomicBool,
}

/// The workers of some CPUs.
pub struct PinnedThreadPool {
    workers: Vec<Arc<Worker>>,
    cpus: Vec<u32>,
}

impl PinnedThreadPool {
    /// The CPUs must differ.
    pub fn new(cpus: &[u32]) -> Result<Self, Error> {
        let workers =
            cpus.iter().map(|&cpu| Worker::get_or_spawn(cpu)).collect::<Result<_, _>>()?;
        Ok(Self { workers, cpus: cpus.to_vec() })
    }

    pub fn cpus(&self) -> &[u32] {
        &self.cpus
    }

    /// Runs `job` on every thread at once, and gives the results by thread.
    pub fn run_on_each<T: Send>(&self, job: impl Fn(usize) -> T + Sync) -> Result<Vec<T>, Error> {
        let results: Vec<_> = self.cpus.iter().map(|_| Mutex::new(None)).collect();
        let body = |thread: usize| *lock(&results[thread]) = Some(catch_panic(|| job(thread)));
        self.run(&body, || ());
        results.iter().map(|result| lock(result).take().expect("every worker has run")).collect()
    }

    /// Sets whether the workers keep their CPUs busy between jobs.
    pub(crate) fn set_polling(&self, is_polling: bool) {
        self.workers.iter().for_each(|worker| worker.is_polling.store(is_polling, Release));
        // A sleeping worker reads the flag only after a job.
        self.run(&|_| (), || ());
    }

    /// Runs `job` on the first thread.
    pub fn run_on_first<T: Send>(&self, job: impl Fn() -> T + Sync) -> Result<T, Error> {
        Ok(Self::new(&self.cpus[..1])?.run_on_each(|_| job())?.remove(0))
    }

    /// Makes the workers a rayon pool for as long as `job` runs on one of them.
    pub fn run_in_rayon_pool<T: Send>(&self, job: impl FnOnce() -> T + Send) -> Result<T, Error> {
        let mut loops = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(self.cpus.len()).spawn_handler(|main| {
            loops.push(Mutex::new(Some(main)));
            Ok(())
        });
        let pool = builder.build().expect("no thread is started");
        let body = |thread: usize| lock(&loops[thread]).take().map_or((), |main| main.run());
        // Dropping the pool ends the loops.
        self.run(&body, move || catch_panic(move || pool.install(job)))
    }

    /// Neither `body` nor `caller_body` may panic.
    fn run<T>(&self, body: &(dyn Fn(usize) + Sync), caller_body: impl FnOnce() -> T) -> T {
        let _guard = lock(&JOB_LOCK);
        let job = Job {
            workers: &self.workers,
            body,
            unfinished: AtomicUsize::new(self.workers.len()),
            caller: thread::current(),
            caller_sleeps: AtomicBool::new(false),
        };
        // SAFETY: no worker uses the job after it has decremented `unfinished`, and this waits for all.
        unsafe { std::mem::transmute::<&Job, &'static Job<'static>>(&job) }.wake(0);
        job.caller_sleeps.store(true, Release);
        let result = caller_body();
        while job.unfinished.load(Acquire) > 0 {
            thread::park();
        }
        result
    }
}

impl Job<'static> {
    fn wake(&'static self, first: usize) {
        for (index, worker) in self.workers.iter().enumerate().skip(first).take(FAN_OUT) {
            let (task_sender, _) = worker.running.as_ref().expect("it runs until it is dropped");
            task_sender.send((self, index)).expect("a worker outlives its pools");
        }
    }
}

/// `None` once the worker is dropped.
fn receive_task(receiver: &Receiver<Task>, is_polling: &AtomicBool) -> Option<Task> {
    while is_polling.load(Acquire) {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) => (0..POLL_SPINS).for_each(|_| std::hint::spin_loop()),
            task => return task.ok(),
        }
        thread::yield_now();
    }
    receiver.recv().ok()
}

fn run_task((job, index): Task) {
    job.wake((index + 1) * FAN_OUT);
    // The caller may be queued on this CPU, and must not run during a sample.
    while !job.caller_sleeps.load(Acquire) {
        thread::yield_now();
    }
    (job.body)(index);
    let caller = job.caller.clone();
    if job.unfinished.fetch_sub(1, AcqRel) == 1 {
        caller.unpark();
    }
}

impl Worker {
    fn get_or_spawn(cpu: u32) -> Result<Arc<Self>, Error> {
        let mut workers = lock(&WORKERS);
        if let Some(worker) = workers.get(&cpu).and_then(Weak::upgrade) {
            return Ok(worker);
        }
        machine::spare_address_space();
        let (task_sender, task_receiver) = channel();
        let (pin_sender, pin_receiver) = channel();
        let is_polling = Arc::new(AtomicBool::new(false));
        let polling_flag = is_polling.clone();
        let thread = thread::Builder::new().name(format!("cpu-{cpu}")).spawn(move || {
            let _ = pin_sender.send(machine::pin(cpu));
            std::iter::from_fn(|| receive_task(&task_receiver, &polling_flag)).for_each(run_task);
        });
        let running = Some((task_sender, thread.map_err(machine::Error::Thread)?));
        let worker = Arc::new(Self { running, is_polling });
        pin_receiver.recv().expect("it reports before anything else")?;
        workers.insert(cpu, Arc::downgrade(&worker));
        Ok(worker)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((task_sender, thread)) = self.running.take() {
            drop(task_sender);
            let _ = thread.join();
        }
    }
}

/// The CPU time of one CPU's worker; 0 where there is none.
pub fn get_worker_cpu_seconds(cpu: u32) -> f64 {
    let worker = lock(&WORKERS).get(&cpu).and_then(Weak::upgrade);
    let thread = worker.as_ref().and_then(|worker| worker.running.as_ref());
    // SAFETY: the thread is joined only when the worker is dropped.
    thread.map_or(0.0, |(_, thread)| unsafe { machine::thread_seconds(thread.as_pthread_t()) })
}

/// A kernel's panic is catch_panic and reported, so a lock that it held stays valid.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn catch_panic<T>(job: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| match panic.downcast::<machine::Error>() {
        Ok(error) => Error::Machine(*error),
        Err(panic) => Error::Panic(get_panic_message(&*panic).to_owned()),
    })
}

fn get_panic_message(panic: &dyn Any) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_workers_run_jobs_and_end_with_their_pool() {
        let cpus = machine::affinity::of(0).unwrap();
        let pool = PinnedThreadPool::new(&cpus).unwrap();
        pool.set_polling(true);
        assert_eq!(pool.run_on_each(|_| machine::current_cpu().unwrap()).unwrap(), cpus);
        drop(pool);
        assert!(lock(&WORKERS).values().all(|worker| worker.upgrade().is_none()));
    }
}
