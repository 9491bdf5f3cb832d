//! The executions that explain a cell's timing, and play no part in it.

use measure::{BlockCallback, BlockObservations, BlockSetup, Error, ObservedSample};
use record::{Profile, Request, Sample, Scaling, Side, Variant};

use super::CommandRig;
use crate::{Failure, shape::Shape};

impl CommandRig<'_> {
    /// `sides` are those of the plain variant.
    pub(super) fn control(
        &mut self,
        block: &BlockSetup,
        sides: &[(Shape, Profile)],
        take: &mut BlockCallback,
    ) -> Result<BlockObservations, Error> {
        let Request { cell, variant, .. } = block.request;
        take(&mut |side, _| {
            // Bandwidth and caches differ by layout. Where the threads' time goes serves any.
            let look = |rig: &mut Self| {
                if variant == Variant::Sampled { Ok(None) } else { rig.placement(cell, side) }
            };
            let before = look(self)?;
            let sample =
                self.control_sample(block, side, sides).map_err(|failure| match failure {
                    Failure::Failed { reason, .. } => Error::CellFailed(reason),
                    Failure::Interrupted => Error::Interrupted,
                })?;
            let placements = before.into_iter().chain(look(self)?).collect();
            Ok(ObservedSample {
                sample: Sample { side, placements, ..sample },
                ..ObservedSample::default()
            })
        })?;
        let mut setting = BlockObservations {
            background_load: self.finish_block(block)?,
            ..BlockObservations::default()
        };
        if variant == Variant::Sampled {
            setting.speed_ratios = self.monitor.measure_speed_ratios(block)?;
        }
        Ok(setting)
    }

    fn control_sample(
        &mut self,
        block: &BlockSetup,
        side: Side,
        sides: &[(Shape, Profile)],
    ) -> Result<Sample, Failure> {
        let cell = block.request.cell;
        let (shape, _) = &sides[side as usize];
        let (series, team) = (&self.plan.series[cell.series], &self.plan.teams[cell.team]);
        let shape = match (block.request.variant, side) {
            (Variant::Sampled, _) if sides.iter().any(|(_, first)| first.detached) => {
                return Err(Failure::new(
                    "cannot be sampled: a daemon starts its ranks; use mpirun on one node",
                ));
            }
            (Variant::Sampled, _) => return self.executor.sample(shape, &series.name),
            (Variant::Copies, _) if !copies_fit_memory(&sides[0].1, team.cpus.len()) => {
                return Err(Failure::new("they could fill the memory"));
            }
            (Variant::Copies, Side::Baseline) => shape.clone(),
            (Variant::Copies, Side::Team) => Shape {
                copies: team.cpus.iter().map(|&cpu| Some(vec![cpu])).collect(),
                ..sides[0].0.clone()
            },
            (_, Side::Baseline) => {
                let share = self.footprint.as_ref().zip(shape.size).map(|(footprint, size)| {
                    footprint
                        .size_for(footprint.bytes_of_share(size as f64, team.processors().recip()))
                        .round() as u64
                });
                Shape { size: share, ..shape.clone() }
            }
            (_, Side::Team) => shape.clone(),
        };
        // Both sides are confined, since a seccomp filter may enable costly CPU mitigations.
        let sample = if block.request.variant == Variant::Copies && !self.command.allows_copies {
            self.executor.time_sandboxed(&shape).map_err(suggest_allow_copies)?
        } else {
            self.executor.time(&shape, &[])?
        };
        // Under weak scaling one execution of the team already stands for p problems.
        let passes = if series.scaling == Scaling::Weak { 1 } else { shape.copies.len() as u64 };
        Ok(Sample { passes, work: sample.work.or(self.work(&shape)), ..sample })
    }
}

fn copies_fit_memory(baseline: &Profile, copy_count: usize) -> bool {
    let required_bytes = baseline.peak_bytes.unwrap_or(0).saturating_mul(2 * copy_count as u64);
    machine::free_bytes().is_ok_and(|free_bytes| required_bytes < free_bytes)
}

fn suggest_allow_copies(failure: Failure) -> Failure {
    match failure {
        Failure::Failed { reason, .. } => Failure::new(format!(
            "in the sandbox, {reason}; give --allow-copies if copies may safely run at once"
        )),
        Failure::Interrupted => failure,
    }
}
