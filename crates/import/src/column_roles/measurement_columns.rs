//! Finds the columns that hold the measurements.

use readout::parse_approximate;

use super::{
    AnnotatedTable, ColumnRole,
    parameters::{check_recurrence, number_teams},
};
use crate::{
    Options,
    column_names::{self, Kind, Preference, mentions},
    number,
};

pub fn assign_measurements(sheet: &mut AnnotatedTable, options: &Options) {
    if sheet.values().is_empty() {
        match find_by_name(sheet) {
            Ok((role, columns)) => sheet.assign(role, &columns),
            Err(question) => return sheet.questions.push(question),
        }
    }
    let values = sheet.values();
    let is_rate = options.higher_is_better || !options.throughput_column.is_empty();
    if options.speedups
        || (options.time_column.is_empty() && sheet.kinds[values[0]] == Kind::Speedup)
    {
        sheet.assign(ColumnRole::Speedup, &values);
    } else if is_rate {
        sheet.assign(ColumnRole::Throughput, &values);
    }
    let mut serial = match sheet.roles[values[0]] {
        Some(ColumnRole::Time) => sheet.unassigned(|kind| kind == Kind::Baseline),
        Some(ColumnRole::Throughput) => sheet.unassigned(|kind| kind == Kind::Throughput),
        _ => Vec::new(),
    };
    serial.retain(|index| options.baseline.is_none() && is_serial(sheet, *index));
    if serial.len() > 1 {
        let question = "{} could each be the serial baseline; name one with --baseline, or `none`";
        sheet.ask(&serial, question, "--baseline COLUMN");
    }
    sheet.assign(ColumnRole::Baseline, &serial);
}

fn is_serial(sheet: &AnnotatedTable, column: usize) -> bool {
    mentions(&sheet.column(column).name, column_names::SERIAL)
}

/// The times, or else the throughput, or else the speedups.
fn find_by_name(sheet: &AnnotatedTable) -> Result<(ColumnRole, Vec<usize>), (String, String)> {
    let kinds = sheet.unassigned(|_| true).into_iter().map(|index| sheet.kinds[index]);
    let best =
        kinds.filter_map(|kind| if let Kind::Time(rank) = kind { Some(rank) } else { None }).min();
    let best = best.filter(|rank| *rank != Preference::Cpu).map(Kind::Time);
    let mut times = sheet.unassigned(|kind| Some(kind) == best);
    // Simulated time takes the same values at every processor count.
    if times.len() > 1 {
        let teams = number_teams(sheet);
        let is_measured = |index: &usize| !check_recurrence(sheet.column(*index), &teams, false).0;
        if times.iter().any(is_measured) {
            times.retain(is_measured);
        }
    }
    let speedups = sheet.unassigned(|kind| kind == Kind::Speedup);
    let mut rates = sheet.unassigned(|kind| kind == Kind::Throughput);
    let some_vary = sheet.any_varies(&rates);
    rates.retain(|index| !is_serial(sheet, *index) && sheet.column(*index).varies() == some_vary);
    let mut unnamed = sheet.unassigned(|kind| kind == Kind::Unknown);
    unnamed.retain(|index| {
        sheet.column(*index).kind.is_none() && sheet.column(*index).is_mostly(number::is_numeric)
    });

    // A test of fixed duration, or the latency of one request, says nothing about speedup.
    let is_uninformative = |index: &usize| {
        !sheet.with_roles(&[ColumnRole::Load]).is_empty()
            || mentions(&sheet.column(*index).name, "latency response")
            || compute_range(sheet, *index) < 1.1
    };
    if !times.is_empty() && (rates.is_empty() || !times.iter().all(is_uninformative)) {
        return Ok((ColumnRole::Time, times));
    } else if rates.len() == 1 || (sheet.table.metadata.wide && !rates.is_empty()) {
        return Ok((ColumnRole::Throughput, rates));
    } else if rates.is_empty() && !speedups.is_empty() {
        return Ok((ColumnRole::Speedup, speedups));
    } else if sheet.table.metadata.headerless && unnamed == [1] && sheet.counts().len() == 1 {
        return Ok((ColumnRole::Time, unnamed));
    }
    let is_blank =
        |index: &usize| sheet.kinds[*index].is_measurement() && sheet.column(*index).is_empty();
    let blank: Vec<usize> = (0..sheet.kinds.len()).filter(is_blank).collect();
    if !blank.is_empty() {
        return Err((format!("{} has no values", sheet.table.format_names(&blank)), String::new()));
    }
    unnamed.retain(|index| compute_range(sheet, *index) > 1.01);
    let (subject, option) = match unnamed[..] {
        _ if !rates.is_empty() => {
            let subject = format!("of {} is the throughput", sheet.table.format_names(&rates));
            (subject, "--throughput-column COLUMN".into())
        }
        [only] if sheet.column(only).compute_growth() < 1.0 => {
            let subject =
                format!("column is the time (only {} falls)", sheet.table.format_names(&unnamed));
            (subject, format!("--time-column {}", only + 1))
        }
        _ => ("column is the wall time or the throughput".into(), "--time-column COLUMN".into()),
    };
    let remedy = "name it with --time-column or --throughput-column";
    Err((format!("cannot tell which {subject}; {remedy}"), option))
}

/// The greatest of a column's positive numbers over the least. Of many, the middle half counts.
fn compute_range(sheet: &AnnotatedTable, column: usize) -> f64 {
    let numbers = sheet.column(column).filled().filter_map(parse_approximate);
    let mut numbers: Vec<f64> = numbers.filter(|number| *number > 0.0).collect();
    numbers.sort_unstable_by(f64::total_cmp);
    let outer = if numbers.len() < 20 { 0 } else { numbers.len() / 4 };
    numbers.iter().nth_back(outer).map_or(0.0, |high| high / numbers[outer])
}
