//! Turns a cell of a time or a throughput into seconds.

use readout::{
    Decimal, DecimalEvidence, Number, parse_duration, parse_leading, parse_quantity,
    parse_time_unit,
};
use record::{Metric, TimeUnit, units};
use regex::regex;

use crate::{
    ImportError, Options, Result,
    column_names::{Kind, find_unit, is_rate},
    column_roles::{AnnotatedTable, ColumnRole},
    error::{format_list, quote},
    table::Table,
    timings::Runs,
};

pub struct ValueParser<'a> {
    table: &'a Table,
    throughput: bool,
    /// The mark that the option gives or the other measurements prove.
    decimal: Option<Decimal>,
    evidence: DecimalEvidence,
    /// The unit of bare numbers in each column.
    units: Vec<Option<TimeUnit>>,
    unit_column: Option<usize>,
    resolution_column: Option<usize>,
    /// The column of each column's standard deviation.
    stddev_columns: Vec<Option<usize>>,
    /// The first cells with and without a known unit, as row and column.
    with_unit: Option<(usize, usize)>,
    without_unit: Option<(usize, usize)>,
    units_seen: Vec<TimeUnit>,
}

impl<'a> ValueParser<'a> {
    pub fn new(sheet: &'a AnnotatedTable, options: &Options) -> Self {
        let table = &sheet.table;
        let measured = [sheet.values(), sheet.with_roles(&[ColumnRole::Baseline])].concat();
        let mut evidence = DecimalEvidence::default();
        for row in 0..table.row_count() {
            let cells = measured.iter().map(|column| table.columns[*column].cell(row));
            cells.filter_map(parse_quantity).for_each(|(literal, _)| evidence.add(literal));
            if row >= 1000 && evidence.get_implied_mark().is_some() {
                break;
            }
        }
        let own = |column: usize| find_unit(&table.columns[column].name);
        let general = options.time_unit.or_else(|| measured.iter().find_map(|column| own(*column)));
        let general = general.or_else(|| find_unit_in_prose(table));
        let stddev = |index: usize| {
            let next = (index + 1..table.columns.len()).take(4);
            next.take_while(|next| sheet.roles[*next].is_none()).find(|next| {
                sheet.kinds[*next] == Kind::Stddev
                    && own(*next).is_none_or(|unit| Some(unit) == own(index))
            })
        };
        Self {
            table,
            throughput: sheet.roles[measured[0]] != Some(ColumnRole::Time),
            stddev_columns: (0..table.columns.len()).map(stddev).collect(),
            decimal: options.decimal.or(evidence.get_implied_mark()),
            evidence,
            units: (0..table.columns.len()).map(|column| own(column).or(general)).collect(),
            unit_column: sheet.with_roles(&[ColumnRole::Unit]).first().copied(),
            resolution_column: sheet.kinds.iter().position(|kind| *kind == Kind::Resolution),
            with_unit: None,
            without_unit: None,
            units_seen: Vec::new(),
        }
    }

    /// The mark by which counts and sizes are read.
    pub fn decimal(&self) -> Decimal {
        self.decimal.or(self.table.metadata.default_decimal).unwrap_or(Decimal::Point)
    }

    /// The cell's seconds, or its reciprocal throughput. None if it holds no positive number.
    pub fn parse_seconds(&mut self, row: usize, column: usize) -> Result<Option<Number>> {
        let text = self.table.columns[column].cell(row);
        let Some((number, suffix)) = parse_quantity(text) else { return Ok(None) };
        let suffix = match self.unit_column {
            Some(units) if suffix.is_empty() => self.table.columns[units].cell(row),
            _ => suffix,
        };
        let assumed = || self.evidence.resolve(number, self.table.metadata.default_decimal);
        let number = self.decimal.map_or_else(assumed, |mark| Ok(number.resolve(mark))).map_err(
            |[point, comma]| {
                let text = self.describe((row, column));
                let remedy = "give --decimal `point` for the first or `comma` for the second";
                let question = format!("{text} may mean {point} or {comma}; {remedy}");
                ImportError::suggesting(question, "--decimal MARK")
            },
        )?;
        let unit = if suffix.is_empty() { self.units[column] } else { parse_time_unit(suffix) };
        let with_value =
            |value: f64| Number { value, resolution: number.resolution * value / number.value };
        let (seconds, has_unit) = if self.throughput {
            let (scale, rest) = units::prefix(suffix);
            if !rest.is_empty() && !is_rate(suffix) && !is_rate(rest) {
                return Ok(None);
            }
            (with_value(1.0 / (number.value * scale)), !rest.is_empty())
        } else if let Some(unit) = unit {
            self.units_seen.extend((!self.units_seen.contains(&unit)).then_some(unit));
            (with_value(unit.to_seconds(number.value)), true)
        } else if suffix.is_empty() {
            (number, false)
        } else {
            let Some((seconds, "")) = parse_duration(text) else { return Ok(None) };
            (seconds, true)
        };
        // The bounds keep every later ratio and square finite.
        if !(1e-30..1e30).contains(&seconds.value) {
            return Ok(None);
        }
        let first = if has_unit { &mut self.with_unit } else { &mut self.without_unit };
        first.get_or_insert((row, column));
        Ok(Some(seconds))
    }

    /// Adds the time that was parsed from a cell to `runs`.
    pub fn record(&self, runs: &mut Runs, time: Number, row: usize, column: usize) {
        let stated =
            self.resolution_column.and_then(|c| self.table.columns[c].cell(row).parse().ok());
        let resolution = stated.unwrap_or(time.resolution / time.value);
        if runs.times.is_empty() || resolution < runs.resolution {
            runs.resolution = resolution;
        }
        runs.cv = runs.cv.or_else(|| self.parse_cv(row, column));
        runs.times.push(time.value);
        runs.rows.push(row as u32);
    }

    /// The stated standard deviation over the value, from `12 ± 3` or from a column beside it.
    fn parse_cv(&self, row: usize, column: usize) -> Option<f64> {
        let text = self.table.columns[column].cell(row);
        let beside = self.stddev_columns[column].map(|index| self.table.columns[index].cell(row));
        let (stddev, unit) =
            parse_leading(beside.or_else(|| Some(text.split_once('±')?.1.trim()))?)?;
        let (value, own) = parse_quantity(text)?;
        (unit.is_empty() || unit == own)
            .then(|| stddev.resolve(self.decimal()).value / value.resolve(self.decimal()).value)
    }

    fn describe(&self, (row, column): (usize, usize)) -> String {
        format!("{} at {}", quote(self.table.columns[column].cell(row)), self.table.location(row))
    }

    /// What all the cells were, and a note that says so.
    pub fn finish(self) -> Result<(Metric, String)> {
        if let (Some(with), Some(without)) = (self.with_unit, self.without_unit) {
            let (with, without) = (self.describe(with), self.describe(without));
            let remedy = if self.throughput { "add its unit" } else { "give it with --time-unit" };
            let question = format!("{with} has a unit, but {without} has none; {remedy}");
            return Err(ImportError::ambiguous(question));
        }
        let units =
            format_list(self.units_seen.iter().map(|unit| format!("{unit:?}").to_lowercase()));
        let no_unit = "The file gives no unit of time, so only ratios hold; --time-unit gives one.";
        Ok(match self.with_unit {
            _ if self.throughput => (Metric::Throughput, "Higher values are faster.".into()),
            None => (Metric::UnitlessTime, no_unit.into()),
            _ if units.is_empty() => (Metric::Time, "Times are read as on a clock.".into()),
            _ => (Metric::Time, format!("Times are in {units}.")),
        })
    }
}

/// The unit in a title such as `Wall times in ms` or `unit: s`, if all titles agree.
fn find_unit_in_prose(table: &Table) -> Option<TimeUnit> {
    let phrase = regex!(r"(?:time|timing|unit)s? ?(?:(?:are |is )?in |[(\[:=] ?)([a-zµμ]+)");
    let prose = table.metadata.prose.join("\n").to_lowercase();
    let mut units = phrase.captures_iter(&prose).filter_map(|found| parse_time_unit(&found[1]));
    let first = units.next()?;
    units.all(|unit| unit == first).then_some(first)
}
