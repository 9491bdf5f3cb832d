//! The rig of a user's program. It takes charge of all children, so it has a process to itself.

use std::sync::atomic::AtomicBool;

use measure::{Backend, BlockSetup, IterationCounts};
use record::{Block, Command, Disturbance, Layout, Plan, Request, Sample, Series, Side, Team};
use superlin_program::CommandRig;

#[test]
fn a_slow_baseline_is_reused_only_if_its_block_was_usable() {
    let machine = machine::this_machine().unwrap();
    let cpu = machine.topology.cpus[0].id;
    let teams = vec![Team::pinned(Layout::Tight, vec![cpu])];
    let plan = Plan { series: vec![Series::named("slow")], teams, ..Plan::default() };
    let command = Command { arguments: vec!["sleep".into(), "0.51".into()], ..Command::default() };
    let (stop, listener) = (AtomicBool::new(false), &mut |_: superlin_program::Event| ());
    let mut rig = CommandRig::new(&plan, &command, &machine, &stop, listener).unwrap();
    let setup =
        BlockSetup { request: Request::default(), index: 0, seed: 0, baseline_cpu: Some(cpu) };
    let reused = [Some(Disturbance::Preempted), None, None].map(|disturbed| {
        let mut block = Block { disturbed, ..Block::default() };
        let once = IterationCounts { warmup: 0, timed: 1, first_instance: 0 };
        rig.run_block(&setup, &mut |sampler| {
            // Only the block's verdict is under test, whatever else runs on this machine.
            block.samples.push(Sample { disturbed: None, ..sampler(Side::Baseline, once)?.sample });
            Ok(())
        })
        .unwrap();
        rig.on_block_recorded(&setup, &block);
        block.samples[0].program.as_ref().unwrap().reused
    });
    assert_eq!(reused, [false, false, true]);
}
