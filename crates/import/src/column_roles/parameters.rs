//! Finds the sizes and the other settings, so that unlike runs are never pooled or compared.

use foldhash::HashMap;
use readout::{Decimal, parse_approximate, parse_size};

use super::{AnnotatedTable, ColumnRole};
use crate::{
    Limit, Options, Result,
    column_names::{Kind, classify, mentions, split_words},
    embedded_numbers, number,
    table::Column,
};

/// Names of a grid's sides, the global ones first.
const GRIDS: [&str; 8] = [
    "nxg nyg nzg",
    "nxglobal nyglobal nzglobal",
    "globalnx globalny globalnz",
    "nx ny nz",
    "dimx dimy dimz sizex sizey sizez",
    "width height depth",
    "rows cols columns nrows ncols",
    "x y z",
];

pub fn assign_parameters(sheet: &mut AnnotatedTable, options: &Options) -> Result<()> {
    if options.size_column.is_none() && !sheet.counts().is_empty() {
        assign_size(sheet);
    }
    let mut others = sheet
        .unassigned(|kind| !matches!(kind, Kind::Repetition | Kind::Stddev | Kind::Resolution));
    others.retain(|index| sheet.column(*index).varies());
    others.sort_by_key(|index| sheet.kinds[*index] != Kind::Series);
    if !options.series_column.is_empty() || !sheet.questions.is_empty() || others.is_empty() {
        return Ok(());
    }
    let teams = number_teams(sheet);
    let mut unsplit = Vec::new();
    for index in others {
        // A name such as `wave_16` only repeats the count.
        let recurs = |column: &Column| check_recurrence(column, &teams, true).0;
        if sheet.kinds[index] == Kind::Series && !recurs(sheet.column(index)) {
            let pairs = |count| sheet.column(index).cells().zip(sheet.column(count).cells());
            let masked = sheet
                .counts()
                .into_iter()
                .find_map(|count| embedded_numbers::mask(pairs(count), "p"));
            if let Some(masked) = masked {
                sheet.table.columns[index] = sheet.column(index).with_cells(masked)?;
            }
        }
        match sheet.kinds[index] {
            Kind::Series if sheet.column(index).varies() => {
                sheet.assign(ColumnRole::Series, &[index])
            }
            _ => unsplit.push(index),
        }
    }
    let named = if unsplit.is_empty() {
        Vec::new()
    } else {
        sheet.with_roles(&[ColumnRole::Size, ColumnRole::Series])
    };
    let mut cells =
        named.iter().fold(teams.clone(), |groups, index| refine(&groups, sheet.column(*index)));
    for index in unsplit {
        let (column, kind) = (sheet.column(index), sheet.kinds[index]);
        let may_be_setting = matches!(kind, Kind::Unknown | Kind::Size | Kind::Count(_));
        let (is_setting, always_recurs) = check_recurrence(column, &teams, may_be_setting);
        if !is_setting && !may_be_setting {
            continue;
        }
        let finer = refine(&cells, column);
        let splits = finer.iter().max() > cells.iter().max();
        let is_name =
            always_recurs && column.kind.is_none() && !column.is_mostly(number::is_numeric);
        if (splits && (is_setting || sheet.table.metadata.is_from_tool))
            || (is_name && may_be_setting)
        {
            cells = finer;
            sheet.assign(ColumnRole::Series, &[index]);
        } else if splits && kind.is_count() {
            let question = "runs on the same processors differ in {}; give it to --ranks-column or \
                 --threads-column if it multiplies them, or to --series-column or --ignore-column";
            sheet.ask(&[index], question, "");
        } else if splits && column.is_mostly(|text| !text.contains(['.', ','])) {
            sheet.possible_parameters.push(index);
        } else if !splits
            && kind == Kind::Unknown
            && !classify(&column.name).is_count()
            && options.size_column.is_none()
            && may_be_size(sheet, index)
        {
            let question = "{} grows with the processors and may be the size; give it to --size-column if it \
                 measures the work, or to --ignore-column if not";
            sheet.ask(&[index], question, "");
        }
    }
    Ok(())
}

fn assign_size(sheet: &mut AnnotatedTable) {
    let mut candidates = Vec::new();
    for index in sheet.unassigned(|kind| kind == Kind::Size) {
        let column = sheet.column(index);
        let is_n = column.kind.is_none() && split_words(&column.name) == ["n"];
        let numbers: Vec<f64> =
            column.filled().take_while(|_| is_n).filter_map(parse_approximate).collect();
        let steps = || numbers.windows(2).map(|two| two[1] - two[0]);
        let from_one = numbers.first() == Some(&1.0) && column.varies();
        if numbers.contains(&0.0)
            || (from_one && numbers.len() > 2 && steps().all(|step| step == 1.0))
        {
            sheet.kinds[index] = Kind::Repetition;
        } else if from_one && steps().all(|step| step <= 1.0) {
            let question = "{} counts 1, 2 and so on, so it may be a size or number the runs; give \
                 --size-column that name, or `none`";
            sheet.ask(&[index], question, "--size-column COLUMN");
        } else if !mentions(&column.name, "local per") {
            candidates.push(vec![index]);
        }
    }
    let sides = |names: &str| {
        let mut sides = sheet.unassigned(|_| true);
        sides.retain(|index| {
            let name = split_words(&sheet.column(*index).name).concat();
            names.split(' ').any(|side| side == name)
                && sheet.column(*index).is_mostly(|text| text.parse::<u64>().is_ok())
        });
        Some(sides).filter(|sides| sides.len() > usize::from(names.starts_with('x')))
    };
    if let Some(grid) = GRIDS.into_iter().find_map(sides) {
        candidates.retain(|alone| !grid.contains(&alone[0]));
        candidates.push(grid);
    }
    let varying = candidates.iter().find(|columns| sheet.any_varies(columns));
    sheet.assign(ColumnRole::Size, &varying.or(candidates.first()).cloned().unwrap_or_default());
}

/// Time steps, or round numbers as no measured value is, that are larger where the count is.
fn may_be_size(sheet: &AnnotatedTable, column: usize) -> bool {
    let counts = sheet.counts();
    let is_steps = mentions(&sheet.column(column).name, "step nstep timestep");
    let point = |row| {
        let count = counts.iter().map(|index| parse_approximate(sheet.column(*index).cell(row)));
        let value = parse_size(sheet.column(column).cell(row), Decimal::Point)?;
        let count = count.product::<Option<f64>>()? as u64;
        let is_round = value > count && (value % 10 == 0 || value % 8 == 0);
        (is_steps || is_round).then_some((count, value))
    };
    let mut points: Vec<_> =
        (0..sheet.table.row_count()).map(point).collect::<Option<_>>().unwrap_or_default();
    points.sort_unstable();
    let rises =
        points.first().zip(points.last()).is_some_and(|(a, b)| a.0 < b.0 && b.1 / 3 >= a.1 / 2);
    rises
        && points.is_sorted_by_key(|point| point.1)
        && !sheet.any_varies(&sheet.with_roles(&[ColumnRole::Size]))
}

/// Numbers the distinct processor configurations, and returns each row's number.
pub fn number_teams(sheet: &AnnotatedTable) -> Vec<u32> {
    let start = vec![0; sheet.table.row_count()];
    sheet.counts().iter().fold(start, |groups, index| refine(&groups, sheet.column(*index)))
}

/// Splits each group of rows by the text of a column, and numbers the new groups from 0.
fn refine(groups: &[u32], column: &Column) -> Vec<u32> {
    let mut numbers = HashMap::default();
    let number = |(row, group)| {
        let next = numbers.len() as u32;
        *numbers.entry((group, column.cell(row))).or_insert(next)
    };
    groups.iter().enumerate().map(number).collect()
}

/// A setting comes back at several counts, which a measurement or a job's name does not. Where the
/// name suggests no setting, every value must also come equally often, as in a planned experiment.
/// Also returns whether every value comes back.
pub fn check_recurrence(column: &Column, teams: &[u32], may_be_setting: bool) -> (bool, bool) {
    let mut seen: HashMap<&str, (u32, bool, usize)> = HashMap::default();
    for (text, team) in column.cells().zip(teams) {
        let (first_team, recurs, rows) = seen.entry(text).or_insert((*team, false, 0));
        (*recurs, *rows) = (*recurs || first_team != team, *rows + 1);
        if seen.len() > Limit::Series.max() {
            return (false, false);
        }
    }
    let recurring: usize = seen.values().filter(|(_, back, _)| *back).map(|(.., rows)| rows).sum();
    let always = recurring == teams.len();
    let fraction = if column.is_mostly(number::is_numeric) { 0.75 } else { 0.5 };
    let is_planned = always && seen.values().all(|(.., rows)| rows * seen.len() == teams.len());
    (is_planned || (may_be_setting && recurring as f64 >= fraction * teams.len() as f64), always)
}
