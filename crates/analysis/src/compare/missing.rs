//! The cells that a regression check needs and cannot judge.

use std::collections::BTreeSet;

use record::{Plan, Shard};
use serde::Serialize;

use crate::{Absence, Cell, Curve, Findings};

#[derive(Debug, Clone, Serialize)]
pub struct MissingCell {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    pub cause: MissingCause,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum MissingCause {
    /// The run skipped the cell, or its program failed.
    Unmeasured {
        #[serde(rename = "reason_detail")]
        reason: Absence,
    },
    /// The run is only this `shard`, and the cell belongs to another.
    OtherShard { shard: Shard },
    /// The other run has no value for the cell.
    Unmatched,
    /// No block of the cell was interleaved with one of the first `--param` value.
    Unpaired,
}

impl MissingCell {
    pub(super) fn new(cell: &Cell, cause: MissingCause) -> Self {
        Self { curve: cell.curve.clone(), size: cell.size, cause }
    }
}

/// The cells of the whole plan that a run has no result for, failures first.
pub(super) fn list_missing_in_run(plan: &Plan, findings: &Findings) -> Vec<MissingCell> {
    let unmeasured = findings.failed.iter().chain(&findings.skipped).map(|cell| MissingCell {
        curve: cell.curve.clone(),
        size: cell.size,
        cause: MissingCause::Unmeasured { reason: cell.reason.clone() },
    });
    let other_shards = plan.shard.into_iter().flat_map(|shard| {
        let shard_cells = BTreeSet::from_iter(plan.cells());
        let all_cells = Plan { shard: None, ..plan.clone() }.cells().into_iter();
        all_cells.filter(move |cell| !shard_cells.contains(cell)).map(move |cell| MissingCell {
            curve: Curve::new(&plan.series[cell.series], &plan.teams[cell.team]),
            size: cell.size,
            cause: MissingCause::OtherShard { shard },
        })
    });
    unmeasured.chain(other_shards).collect()
}
