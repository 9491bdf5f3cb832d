//! The real team and timed loop, with a kernel that counts its calls.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use kernel::{AnyKernel, Kernel, Pass, Series, Setup, Side};
use record::{Action, Block, Layout, Plan, Request, Team};
use superlin_measure::{Error, KernelBackend, PinnedThreadPool, Sweep};

#[derive(Clone, Default)]
struct Spy {
    /// The side, the CPU and the instance of every pass.
    passes: Arc<Mutex<Vec<(Side, u32, u64)>>>,
    panics: bool,
    wrong: bool,
}

impl Kernel for Spy {
    type Shared = Side;
    type Part = (usize, u64);

    fn series(&self) -> Series {
        Series { random_instances: true, ..Series::named("spy") }
    }

    fn shared(&self, setup: &Setup) -> Side {
        setup.side
    }

    fn part(&self, _: &Side, _: &Setup, thread: usize) -> (usize, u64) {
        (thread, 0)
    }

    fn pass(&self, side: &Side, (thread, calls): &mut (usize, u64), pass: Pass) -> u64 {
        assert!(!(self.panics && *thread == 1), "injected");
        assert_eq!(pass.index, std::mem::replace(calls, *calls + 1));
        self.passes.lock().unwrap().push((*side, machine::current_cpu().unwrap(), pass.instance));
        3
    }

    fn check(&self, _: &Side, (_, calls): &(usize, u64), last: Pass) -> Result<(), String> {
        if self.wrong || last.index + 1 != *calls { Err("injected".into()) } else { Ok(()) }
    }
}

/// Requests blocks until the team has run in two, whether or not they are discarded.
fn get_next_action(blocks: &[Block], _: f64) -> Action {
    let has_team = |block: &&Block| block.samples.iter().any(|sample| sample.side == Side::Team);
    match blocks.iter().filter(has_team).count() {
        ..2 => Action::Sample(Request { max_sample_retries: 2, ..Request::default() }),
        _ => Action::Done,
    }
}

type Outcome = Result<Vec<Block>, Error>;

/// `None` on a machine with one core.
fn sweep(spy: &Spy) -> Option<(Vec<u32>, Outcome)> {
    let machine = machine::this_machine().unwrap();
    let cpus = machine::Layouts::new(&machine.topology).cpus(Layout::Tight, 2).ok()?;
    let teams = vec![Team::pinned(Layout::Tight, cpus.clone())];
    let plan = Plan { series: vec![spy.series()], teams, budget_seconds: 10.0, ..Plan::default() };
    let kernels: [Box<dyn AnyKernel>; 1] = [Box::new(spy.clone())];
    let backend = &mut KernelBackend::new(&kernels, &plan, &machine).unwrap();
    let mut blocks = Vec::new();
    let stop = &AtomicBool::new(false);
    let outcome =
        Sweep { plan: &plan, topology: &machine.topology, backend, stop, setup_seconds: 0.0 }.run(
            &mut blocks,
            get_next_action,
            |_| Ok(()),
        );
    Some((cpus, outcome.map(|()| blocks)))
}

#[test]
fn passes_run_on_their_cpus_and_only_timed_ones_count() {
    let spy = Spy::default();
    let Some((cpus, blocks)) = sweep(&spy) else { return record::lacks("two cores") };
    let (blocks, passes) = (blocks.unwrap(), spy.passes.lock().unwrap());
    let used = |side| passes.iter().filter(move |pass| pass.0 == side);
    assert_eq!(
        used(Side::Team).map(|pass| pass.1).collect::<BTreeSet<_>>(),
        cpus.into_iter().collect()
    );
    assert!(
        used(Side::Baseline)
            .all(|pass| blocks.iter().any(|block| block.baseline_cpu == Some(pass.1)))
    );
    for sample in blocks.iter().flat_map(|block| &block.samples) {
        let threads = if sample.side == Side::Team { 2 } else { 1 };
        assert_eq!(sample.work, Some(3 * threads * sample.passes));
    }
    // The pilot's instances are the smallest and the largest numbers.
    let instances = |side| {
        used(side)
            .map(|pass| pass.2)
            .filter(|n| n.wrapping_add(99) > 1 << 30)
            .collect::<BTreeSet<_>>()
    };
    if blocks
        .iter()
        .all(|block| block.clean(Side::Team).count() + block.clean(Side::Baseline).count() == 4)
    {
        assert_eq!(instances(Side::Baseline), instances(Side::Team));
    }
}

#[test]
fn a_panic_or_a_wrong_answer_is_an_error_and_no_hang() {
    let Some((_, panicked)) = sweep(&Spy { panics: true, ..Spy::default() }) else {
        return record::lacks("two cores");
    };
    let (_, wrong) = sweep(&Spy { wrong: true, ..Spy::default() }).unwrap();
    assert!(matches!(panicked, Err(Error::Panic(text)) if text == "injected"));
    assert!(matches!(wrong, Err(Error::WrongAnswer { .. })));
}

#[test]
fn teams_share_one_worker_for_each_cpu_and_lend_them_to_rayon() {
    let cpus = machine::affinity::of(0).unwrap();
    let (all, last) = (
        PinnedThreadPool::new(&cpus).unwrap(),
        PinnedThreadPool::new(&cpus[cpus.len() - 1..]).unwrap(),
    );
    let place = || (std::thread::current().id(), machine::current_cpu().unwrap());
    let workers = all.run_on_each(|_| place()).unwrap();
    assert_eq!(workers.iter().map(|place| place.1).collect::<Vec<_>>(), cpus);
    assert_eq!(last.run_on_first(place).unwrap(), workers[cpus.len() - 1]);
    assert!(matches!(all.run_in_rayon_pool(|| panic!("injected")), Err::<(), _>(Error::Panic(_))));
    assert_eq!(all.run_in_rayon_pool(|| rayon::broadcast(|_| place())).unwrap(), workers);
}
