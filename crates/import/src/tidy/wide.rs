//! Tables with a column for each processor count, size or repetition.

use crate::{
    ImportError, Limit, Options, Result,
    column_names::{Count, Kind, Preference, classify, find_count, mentions_size, split_words},
    embedded_numbers,
    number::is_count,
    options::is_keyword,
    table::{Column, Table},
};

/// The name of the column that holds the header's numbers.
pub const HEADER_COLUMN: &str = "the header";

/// Columns whose headers differ only in a number, such as `np=1` and `np=2`.
struct Group {
    /// The header without its number.
    words: String,
    members: Vec<(usize, u64)>,
}

/// Moves the header's numbers into a column, and each group's values into another. The old columns
/// stay as empty ones, so that options can give the others by their numbers.
pub fn melt(table: &mut Table, options: &Options) -> Result<()> {
    let requested = options.time_column.iter().chain(&options.throughput_column);
    let requested = requested.map(|name| table.require(name)).collect::<Result<Vec<_>, _>>()?;
    let mut found = Vec::new();
    // A corner such as `size/threads` names the rows, and then the header.
    let corner = table.columns[0].name.clone();
    let is_axis = |name| matches!(classify(name), Kind::Count(_) | Kind::Size);
    let is_per = corner.contains('/') && classify(&corner).is_count();
    let corner = corner.split_once(['/', '\\']).filter(|(_, header)| is_axis(header) && !is_per);
    let is_down = |column: &Column| {
        column.effective_kind().is_count() && column.varies() && column.is_mostly(is_count)
    };
    let counts_down = options.threads_column.is_some()
        || options.ranks_column.is_some()
        || table.columns.iter().any(is_down);
    for group in groups(table, &requested) {
        let stated = corner.filter(|_| group.words.is_empty()).map(|(_, name)| classify(name));
        found.extend(axis(&group, stated, counts_down, options)?.map(|axis| (axis, group)));
    }
    // Times come before rates, and rates before speedups.
    let kind = |group: &Group| match classify(&group.words) {
        kind @ (Kind::Throughput | Kind::Speedup) => kind,
        _ => Kind::Time(Preference::Whole),
    };
    let rank = |group: &Group| (kind(group) == Kind::Speedup, kind(group) == Kind::Throughput);
    let best = found.iter().min_by_key(|(_, group)| rank(group));
    let Some((axis, best)) = best.map(|(axis, group)| (*axis, rank(group))) else { return Ok(()) };
    found.retain(|(other, group)| *other == axis && rank(group) == best);

    let mut slots: Vec<u64> = Vec::new();
    for (_, number) in found.iter().flat_map(|(_, group)| &group.members) {
        slots.extend((!slots.contains(number)).then_some(*number));
    }
    let locations =
        (0..table.row_count()).flat_map(|row| slots.iter().map(move |slot| (row, *slot)));
    Limit::check_table(table.row_count() * slots.len(), found.len())?;
    let numbers = locations.clone().map(|(_, slot)| slot.to_string());
    let mut added = vec![Column::new(HEADER_COLUMN, Some(axis)).with_cells(numbers)?];
    for (_, group) in &found {
        let member = |slot| group.members.iter().find(|(_, number)| *number == slot);
        let cells = locations.clone().map(|(row, slot)| {
            member(slot).map_or("", |(index, _)| table.columns[*index].cell(row))
        });
        let name = if group.words.is_empty() { "values" } else { &group.words };
        added.push(Column::new(name, Some(kind(group))).with_cells(cells)?);
        group.members.iter().for_each(|(index, _)| table.columns[*index] = Column::default());
    }
    for column in table.columns.iter_mut().filter(|column| column.effective_kind().is_measurement())
    {
        column.kind = Some(Kind::Irrelevant);
    }
    if let Some((rows, _)) = corner {
        table.columns[0].name = rows.to_owned();
    }
    table.select(&locations.map(|(row, _)| row).collect::<Vec<_>>())?;
    table.columns.extend(added);
    table.metadata.wide = true;
    Ok(())
}

fn groups(table: &Table, requested: &[usize]) -> Vec<Group> {
    // `1 thread` belongs with `2 threads`.
    let stems = |text: &str| -> Vec<String> {
        split_words(text).iter().map(|word| word.trim_end_matches(['s', 'e']).into()).collect()
    };
    let mut groups: Vec<(Vec<String>, Group)> = Vec::new();
    for (index, column) in table.columns.iter().enumerate().filter(|(_, column)| !column.is_empty())
    {
        let is_aside = matches!(column.effective_kind(), Kind::Irrelevant | Kind::Stddev)
            || column.kind.is_some();
        let is_requested = requested.contains(&index) || (requested.is_empty() && !is_aside);
        let Some((number, words)) = embedded_numbers::split(&column.name).filter(|_| is_requested)
        else {
            continue;
        };
        let key = stems(&words);
        // The same number again starts another group, as in two blocks under one header.
        match groups.iter_mut().rfind(|(known, _)| *known == key) {
            Some((_, group)) if group.members.iter().all(|known| known.1 != number) => {
                group.members.push((index, number))
            }
            _ => groups.push((key, Group { words, members: vec![(index, number)] })),
        }
    }
    groups.into_iter().map(|(_, group)| group).filter(|group| group.members.len() > 1).collect()
}

/// What the numbers of a group stand for, if it holds measurements.
fn axis(
    group: &Group,
    stated: Option<Kind>,
    counts_down: bool,
    options: &Options,
) -> Result<Option<Kind>> {
    let kind = classify(&group.words);
    let mentioned = find_count(&group.words);
    let (is_bare, is_size) = (group.words.is_empty(), mentions_size(&group.words));
    let numbers = || group.members.iter().map(|(_, number)| *number);
    let (first, last) = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
    let consecutive = first <= 1 && last - first + 1 == group.members.len() as u64;
    let is_measurement = is_bare || kind.is_measurement();
    let size_option = options.size_column.as_ref();

    Ok(if is_keyword(options.threads_column.as_ref(), "header") {
        Some(Kind::Count(Count::Threads))
    } else if is_keyword(size_option, "header") {
        Some(Kind::Size)
    } else if stated.is_some() {
        stated
    } else if !counts_down && (is_bare || kind != Kind::Repetition) {
        // `time1` and `time2` are repetitions, but `T1`, `T2` and `T4` are counts.
        let unnamed = (is_bare || (is_measurement && !consecutive)) && !is_size;
        mentioned.or(unnamed.then_some(Count::Threads)).map(Kind::Count)
    } else if is_bare && consecutive && size_option.is_none() {
        let question = "the numbered columns may be sizes or repetitions; give --size-column \
                        `header` for sizes or `none` for repetitions";
        return Err(ImportError::suggesting(question, "--size-column WHICH"));
    } else if is_size || (is_bare && size_option.is_none()) {
        Some(Kind::Size)
    } else if is_bare || kind == Kind::Repetition || (is_measurement && consecutive) {
        Some(Kind::Repetition)
    } else {
        // `p50` and `p99` are percentiles; `ranks=2` and `ranks=4` are a second count.
        mentioned.filter(|count| matches!(count, Count::Threads | Count::Ranks)).map(Kind::Count)
    })
}
