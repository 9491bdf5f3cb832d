//! Finds the columns that count processors.

use readout::Decimal;

use super::{AnnotatedTable, ColumnRole};
use crate::{
    column_names::{Count, Kind},
    number::parse_count,
    table::Column,
    tidy::HEADER_COLUMN,
};

const REMEDY: &str = "name it with --threads-column, --ranks-column or --load-column";

pub fn assign_counts(sheet: &mut AnnotatedTable) {
    let named = !sheet.counts().is_empty();
    let mut header = sheet.unassigned(Kind::is_count);
    header.retain(|index| sheet.table.metadata.wide && sheet.column(*index).name == HEADER_COLUMN);
    if named {
        return sheet.assign(ColumnRole::Threads, &header);
    }
    match find_by_name(sheet) {
        Ok(roles) => roles.iter().for_each(|(role, columns)| sheet.assign(*role, columns)),
        Err(conflicts) => {
            let question = format!("cannot tell which of {{}} counts the processors; {REMEDY}");
            return sheet.ask(&conflicts, &question, "--threads-column COLUMN");
        }
    }
    let is_small_count = |text: &str| text.parse::<u32>().is_ok_and(|count| count <= 1 << 20);
    let is_possible = |column: &Column| column.varies() && column.is_mostly(is_small_count);
    let mut possible = sheet.unassigned(|kind| kind == Kind::Unknown);
    possible.retain(|index| is_possible(sheet.column(*index)));
    if sheet.table.metadata.headerless
        && sheet.unassigned(|_| true).iter().filter(|index| sheet.column(**index).kind.is_none()).eq(&[0, 1])
        && sheet.counts().is_empty()
        // Nothing rises much faster than the processors do, but a time may outgrow a size.
        && sheet.column(1).compute_growth() < sheet.column(0).compute_growth().max(1.0).powf(1.5)
    {
        sheet.assign(ColumnRole::Threads, &[0]);
    } else if sheet.counts().is_empty() {
        let has_ranks = !sheet.with_roles(&[ColumnRole::WorkerIndex]).is_empty();
        let option = if has_ranks { "--ranks-column" } else { "--threads-column" };
        let metadata = &sheet.table.metadata;
        let (reason, suggestion) = match possible[..] {
            // A number in a log's path may as well be a job id.
            _ if metadata.log_excerpt.is_some() && !metadata.is_from_tool => {
                ("no pattern reads it", "--threads-from PATTERN".to_owned())
            }
            [only] => ("only {} could", format!("{option} {}", only + 1)),
            _ => ("no name says so", format!("{option} COLUMN")),
        };
        // Reserve the column, so that no other question suggests it.
        sheet.assign(ColumnRole::Ignored, if possible.len() == 1 { &possible } else { &[] });
        let question = format!(
            "cannot tell which column counts the processors ({reason}); {REMEDY}, or in a log \
             with --threads-from or --ranks-from"
        );
        sheet.ask(&possible, &question, &suggestion);
    }
}

/// The roles that the names give, or else the columns that contradict each other.
fn find_by_name(sheet: &AnnotatedTable) -> Result<Vec<(ColumnRole, Vec<usize>)>, Vec<usize>> {
    let only = |count| find_count_column(sheet, count);
    let (threads, mut ranks, total) =
        (only(Count::Threads)?, only(Count::Ranks)?, only(Count::Total)?);
    // Nodes are a coarser count of the same processors, and stand for them only if nothing else can.
    let mut fine = [&threads[..], &ranks].concat();
    if ranks.is_empty() {
        let per_node = only(Count::RanksPerNode)?;
        fine.extend(&per_node);
        ranks = [only(Count::Nodes)?, per_node].concat();
    }
    let all = [&threads[..], &ranks].concat();
    let read =
        |index: &usize, row| parse_count(sheet.column(*index).cell(row), Decimal::Point, false);
    let agrees = |row| {
        let product: Option<f64> = all.iter().map(|index| read(index, row)).product();
        Some(product? == read(&total[0], row)?)
    };
    let is_product =
        !total.is_empty() && (0..sheet.table.row_count()).filter_map(agrees).all(|same| same);
    let is_twice = matches!(all[..], [a, b] if sheet.column(a).varies() && sheet.column(a).equals(sheet.column(b)));
    let load = only(Count::Load)?;
    match (sheet.any_varies(&total) && !is_product, sheet.any_varies(&fine)) {
        (true, true) => Err([all, total].concat()),
        _ if is_twice && !is_product => Err(all),
        (true, false) => Ok(vec![(ColumnRole::Threads, total)]),
        _ if !sheet.any_varies(&all) && sheet.any_varies(&load) => {
            Ok(vec![(ColumnRole::Load, load)])
        }
        _ if all.is_empty() => Ok(vec![(ColumnRole::Threads, total)]),
        _ => Ok(vec![(ColumnRole::Threads, threads), (ColumnRole::Ranks, ranks)]),
    }
}

/// The column of one kind of count, if there is one.
fn find_count_column(sheet: &AnnotatedTable, count: Count) -> Result<Vec<usize>, Vec<usize>> {
    let mut columns = sheet.unassigned(|kind| kind == Kind::Count(count));
    if sheet.any_varies(&columns) {
        columns.retain(|index| sheet.column(*index).varies());
        if columns[1..].iter().any(|index| !sheet.column(*index).equals(sheet.column(columns[0]))) {
            return Err(columns);
        }
    }
    columns.truncate(1);
    Ok(columns)
}
