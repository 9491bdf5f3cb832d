//! Reshapes a table that was laid out for the eye into one with a row for each run.

mod wide;

pub use self::wide::HEADER_COLUMN;
use crate::{
    Limit, Options, Result,
    column_names::{Kind, classify, find_summary, mentions},
    embedded_numbers, number,
    table::{Column, Table, Tables},
};

/// Blocks that stand side by side: one table if they are alike, or else a table for each.
pub fn split_blocks(mut table: Table) -> Tables {
    let columns = &table.columns;
    let Some(first) = columns.iter().find(|column| !column.is_empty()) else { return Ok(vec![]) };
    let is_gap = |column: &Column| column.is_empty() && column.name.is_empty();
    let again = |column: &Column| !first.name.is_empty() && column.name == first.name;
    let blocks = columns.split(is_gap).flat_map(|part| part.chunk_by(|_, next| !again(next)));
    let blocks: Vec<&[Column]> = blocks.collect();
    let stands_alone = |block: &&[Column]| {
        let has_count = block.iter().any(|column| column.effective_kind().is_count());
        block.len() > 1 && (has_count || again(&block[0]))
    };
    if blocks.len() < 2 || !blocks.iter().all(stands_alone) {
        return Ok(vec![table]);
    }
    let part = |(number, block): (usize, &&[Column])| {
        let mut part = Table {
            columns: block.to_vec(),
            locations: table.locations.clone(),
            metadata: table.metadata.clone(),
        };
        let rows =
            (0..table.row_count()).filter(|row| block.iter().any(|c| !c.cell(*row).is_empty()));
        part.select(&rows.collect::<Vec<_>>())?;
        let numbers = std::iter::repeat_n(number.to_string(), part.row_count());
        part.columns.push(Column::new("side", Some(Kind::Unknown)).with_cells(numbers)?);
        Ok(part)
    };
    let parts = (1..).zip(&blocks).map(part).collect::<Tables>()?;
    let names = |block: &[Column]| block.iter().map(|c| c.name.clone()).collect::<Vec<_>>();
    if blocks.iter().all(|block| names(block) == names(blocks[0])) {
        (table.columns, table.locations) = Default::default();
        parts.iter().try_for_each(|part| table.append(part))?;
    } else if !columns.iter().filter(|c| c.effective_kind().is_count()).all(|c| c.equals(first)) {
        return Ok(parts);
    }
    Ok(vec![table])
}

pub fn to_long_format(mut table: Table, options: &Options) -> Result<Table> {
    if table.metadata.is_from_tool
        || table.metadata.headerless
        || table.metadata.log_excerpt.is_some()
    {
        return Ok(table);
    }
    if let Some(turned) = transpose(&table, options) {
        table = turned?;
    }
    for column in table.columns.iter_mut().filter(|column| is_merged(column)) {
        let mut above = "";
        *column = column.with_cells((0..table.locations.len()).map(|row| {
            above = Some(column.cell(row)).filter(|cell| !cell.is_empty()).unwrap_or(above);
            above
        }))?;
    }
    wide::melt(&mut table, options)?;
    extract_counts_from_names(&mut table)?;
    Ok(table)
}

/// A spreadsheet saves a merged cell once, with empty cells below.
fn is_merged(column: &Column) -> bool {
    let mut pairs = column.cells().zip(column.cells().skip(1));
    let kind = column.effective_kind();
    (matches!(kind, Kind::Series | Kind::Size) || !column.is_mostly(number::is_numeric))
        && kind != Kind::Irrelevant
        && !column.cell(0).is_empty()
        && pairs.all(|(above, below)| above.is_empty() || below.is_empty())
}

/// Where no column counts processors, names such as `sort/threads:4` may.
fn extract_counts_from_names(table: &mut Table) -> Result<()> {
    let has_count = |columns: &[Column]| {
        columns
            .iter()
            .any(|column| column.effective_kind().is_count() && column.is_mostly(number::is_count))
    };
    let names = table.columns.iter().position(|column| column.effective_kind() == Kind::Series);
    if let Some(names) = names.filter(|_| !has_count(&table.columns)) {
        let (forms, numbers) = embedded_numbers::scan(&table.columns[names])?;
        if has_count(&numbers) {
            table.columns[names] = forms;
            table.columns.extend(numbers);
        }
    }
    Ok(())
}

/// Turns a table with counts in its header and rows such as `Time (ms)` and `Speedup`.
fn transpose(table: &Table, options: &Options) -> Option<Result<Table>> {
    let (corner, others) = table.columns.split_first()?;
    let mut counts =
        others.iter().filter(|c| !c.name.is_empty() && find_summary(&c.name).is_none());
    let is_quantity = |name: &str| match classify(name) {
        Kind::Speedup => table.row_count() == 1,
        kind => kind.is_measurement() && find_summary(name).is_none(),
    };
    let words = embedded_numbers::split(&others.first()?.name)?.1;
    let name = match corner.name.as_str() {
        name if classify(name).is_count() => name,
        name if !name.is_empty() && !mentions(name, "metric quantity") => {
            return None;
        }
        _ if words.is_empty() => "threads",
        _ => &words,
    };
    let is_sideways = options.threads_column.is_none()
        && options.series_column.is_empty()
        && table.row_count() < Limit::Columns.max()
        && classify(name).is_count()
        && counts.all(|column| number::is_count(&column.name))
        && !corner.cells().any(number::is_numeric)
        && corner.cells().any(is_quantity);
    is_sideways.then(|| {
        let columns = [name].into_iter().chain(corner.cells()).map(|name| Column::new(name, None));
        let mut turned = Table {
            columns: columns.collect(),
            locations: Vec::new(),
            metadata: table.metadata.clone(),
        };
        turned.metadata.entry = Some("column");
        for (number, column) in (2..).zip(others).filter(|(_, column)| !column.name.is_empty()) {
            let cells: Vec<&str> =
                [column.name.as_str()].into_iter().chain(column.cells()).collect();
            turned.push(number, &cells)?;
        }
        Ok(turned)
    })
}
