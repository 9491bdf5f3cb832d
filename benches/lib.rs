//! Runs a built-in kernel outside the sweep, for other timers.

use std::time::{Duration, Instant};

use measure::{Barrier, PinnedThreadPool};
use record::Layout;
use superlin::{AnyKernel, Heap, Pass, Setup, Side, Variant};

pub fn kernel(name: &str) -> Box<dyn AnyKernel> {
    let mut kernels = superlin::built_in_kernels().into_iter();
    kernels.find(|kernel| kernel.describe().name == name).expect("it is a built-in kernel")
}

pub fn setup(size: usize, threads: usize) -> Setup<'static> {
    let (side, variant) = (Side::Team, Variant::Plain);
    Setup {
        size,
        parts: threads,
        team_threads: threads,
        team_cache_bytes: 1 << 25,
        side,
        variant,
        memory: &Heap,
    }
}

/// `None` where the machine has too few cores.
pub fn tight_team(threads: u32) -> Option<PinnedThreadPool> {
    let machine = machine::this_machine().expect("hwloc reads this machine");
    let cpus = machine::Layouts::new(&machine.topology).cpus(Layout::Tight, threads).ok()?;
    Some(PinnedThreadPool::new(&cpus).expect("the CPUs are allowed"))
}

/// Times `passes` calls of `pass(thread, index)` with a barrier after each, as criterion's
/// `iter_custom` wants them.
pub fn time_passes<F: FnMut(u64)>(
    team: &PinnedThreadPool,
    passes: u64,
    pass: impl Fn(usize) -> F + Sync,
) -> Duration {
    let barrier = Barrier::new(team.cpus().len(), passes);
    let times = team.run_on_each(|thread| {
        let (mut barrier_handle, mut pass) = (barrier.get_handle(thread), pass(thread));
        barrier_handle.wait();
        let start = Instant::now();
        for index in 0..passes {
            pass(index);
            barrier_handle.wait();
        }
        start.elapsed()
    });
    times.expect("no pass panics")[0]
}

/// Adds one criterion benchmark of a kernel on a team, named `KERNEL-SIZE-THREADS`.
pub fn bench_kernel(
    criterion: &mut criterion::Criterion,
    name: &str,
    size: usize,
    team: &PinnedThreadPool,
) {
    let (kernel, setup) = (kernel(name), setup(size, team.cpus().len()));
    let problem = kernel.problem(&setup);
    let workers = team
        .run_on_each(|thread| std::sync::Mutex::new((problem.worker(&setup, thread), 0)))
        .expect("set-up works");
    criterion.bench_function(&format!("{name}-{size}-{}", setup.parts), |bencher| {
        bencher.iter_custom(|passes| {
            time_passes(team, passes, |thread| {
                let mut state = workers[thread].lock().expect("no pass panics");
                move |instance| {
                    let (worker, index) = &mut *state;
                    worker.pass(Pass { index: *index, instance });
                    *index += 1;
                }
            })
        });
    });
}
