//! The cells as CSV. What is unknown is empty, never zero.

use std::io::{self, Write};

use analysis::{Cell, Condition, Estimate, Loss};
use record::{Counter, Run, Series, Variant};

use super::fields::{Fields, cell_fields, inert, origin, write_csv};
use crate::text::optional;
use crate::view::View;

pub(super) fn write(view: &View, out: impl Write) -> io::Result<()> {
    let rows = view
        .series
        .iter()
        .flat_map(|series| series.cells().map(|cell| fields(view.run, series.series, cell)));
    write_csv(out, fields(view.run, &Series::default(), &Cell::default()), rows)
}

fn fields(run: &Run, series: &Series, cell: &Cell) -> Fields {
    let words = |text: &Option<String>| optional(text.as_deref().map(inert));
    let ends = |names: [&'static str; 3], value: &Estimate| {
        names.into_iter().zip([Some(value.estimate), value.low, value.high].map(optional))
    };
    let term = |term: fn(&Condition) -> f64| optional(cell.details.condition.as_ref().map(term));
    let loss = |part: fn(&Loss) -> f64| optional(cell.details.loss.as_ref().map(part));
    let control = |variant| cell.details.controls.iter().find(|control| control.variant == variant);
    let efficiency = |variant| optional(control(variant).map(|c| c.efficiency.estimate));
    let count = |names: [&'static str; 2], counter: Counter| {
        let count = cell.details.counters.iter().flatten().find(|count| count.counter == counter);
        names.into_iter().zip([count.map(|c| c.baseline), count.map(|c| c.team)].map(optional))
    };

    let mut fields = cell_fields(&cell.curve, cell.size);
    fields.extend([
        ("seconds", cell.seconds.to_string()),
        ("baseline_seconds", cell.baseline_seconds.to_string()),
    ]);
    fields.extend(ends(["speedup", "speedup_low", "speedup_high"], &cell.speedup));
    fields.extend(ends(["efficiency", "efficiency_low", "efficiency_high"], &cell.efficiency));
    fields.extend([
        ("label", cell.label.to_string()),
        ("slowdown", cell.slowdown.to_string()),
        ("doubt", words(&cell.doubt.as_ref().map(crate::words::doubt))),
        ("cause", optional(cell.explanation.cause)),
        ("cause_level", optional(cell.explanation.cause_level)),
        (
            "cause_is_likely",
            optional(cell.explanation.cause.map(|_| cell.explanation.cause_is_likely)),
        ),
        ("origin", origin(run)),
        ("metric", series.metric.to_string()),
        ("scaling", series.scaling.to_string()),
        ("blocks", cell.blocks.to_string()),
        ("bytes", optional(cell.bytes)),
        ("baseline_processors", cell.baseline_processors.to_string()),
        ("work_unit", words(&series.work_unit)),
        ("rate", cell.rate.estimate.to_string()),
        ("baseline_rate", cell.baseline_rate.estimate.to_string()),
        (
            "efficiency_by_work",
            optional(cell.details.by_work.as_ref().map(|w| w.efficiency.estimate)),
        ),
        ("absolute_speedup", optional(control(Variant::Library).map(|c| c.speedup.estimate))),
        ("twin_efficiency", efficiency(Variant::Twin)),
        ("staggered_efficiency", efficiency(Variant::Staggered)),
        ("private_copy_efficiency", efficiency(Variant::PrivateCopy)),
        ("padded_efficiency", efficiency(Variant::Padded)),
        ("stealing_efficiency", efficiency(Variant::Stealing)),
        ("speed_weighted_efficiency", optional(cell.details.speed_weighted_efficiency)),
        ("predicted_efficiency", optional(cell.details.predicted_efficiency)),
        ("conflict_level", optional(cell.details.conflict_level)),
        ("cc_s", term(|condition| condition.cc_s)),
        ("mc_s", term(|condition| condition.mc_s)),
        ("cc_p", term(|condition| condition.cc_p)),
        ("mc_p", term(|condition| condition.mc_p)),
        ("epsilon", term(|condition| condition.epsilon)),
        (
            "condition_unit",
            optional(cell.details.condition.as_ref().map(|condition| condition.unit)),
        ),
        ("condition", optional(cell.details.condition.as_ref().map(|condition| condition.verdict))),
        ("loss_synchronisation", loss(|loss| loss.synchronisation)),
        ("loss_imbalance", loss(|loss| loss.imbalance)),
        ("loss_memory", loss(|loss| loss.memory)),
        ("loss_extra_work", loss(|loss| loss.extra_work)),
        ("loss_clock", loss(|loss| loss.clock)),
    ]);
    fields.extend(count(["baseline_l1_misses", "l1_misses"], Counter::L1Misses));
    fields.extend(count(["baseline_l2_misses", "l2_misses"], Counter::L2Misses));
    fields.extend(count(["baseline_l3_misses", "l3_misses"], Counter::L3Misses));
    fields.extend([
        ("loss_serial", loss(|loss| loss.serial)),
        ("loss_communication", loss(|loss| loss.communication)),
        ("loss_kernel", loss(|loss| loss.kernel)),
        ("loss_undivided", loss(|loss| loss.undivided)),
        ("host_caches", optional(cell.curve.host_caches)),
        ("clock_ratio", optional(cell.details.clock_ratio)),
        (
            "efficiency_at_equal_clock",
            optional(cell.details.efficiency_at_equal_clock.map(|e| e.estimate)),
        ),
        ("shared_cores", optional(cell.details.shared_cores)),
    ]);
    fields
}
