//! A table together with the role of each column.

use readout::{Decimal, parse_approximate, parse_quantity, parse_size, parse_time_unit};
use record::Counted;

use crate::{
    Result,
    column_names::{
        self, Count, Kind, Preference, classify, classify_zero_based, find_summary, mentions,
        split_words,
    },
    number,
    table::{Column, Table},
};

/// Several columns of a count or a size are its factors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnRole {
    Time,
    Throughput,
    Speedup,
    Threads,
    Ranks,
    Load,
    Size,
    Series,
    /// The time of a separate serial program.
    Baseline,
    /// The unit of each row's values.
    Unit,
    /// The rank or thread that a row is about. The slowest one determines the run's time.
    WorkerIndex,
    /// Marks some runs as failed.
    Outcome,
    Ignored,
}

pub struct AnnotatedTable {
    pub table: Table,
    /// What each column's name suggests, as far as its cells bear that out.
    pub kinds: Vec<Kind>,
    /// None for a column that tells no runs apart, such as a result or a run's number.
    pub roles: Vec<Option<ColumnRole>>,
    /// Columns with no role that may yet be settings, since they differ between pooled rows.
    pub possible_parameters: Vec<usize>,
    /// What only the user can settle, each with the options for it.
    pub questions: Vec<(String, String)>,
}

impl AnnotatedTable {
    pub fn new(table: Table) -> Self {
        let mut kinds: Vec<Kind> = table.columns.iter().map(classify_column).collect();
        for (index, pair) in (1..).zip(table.columns.windows(2)) {
            if is_time_of_day(&pair[0], &pair[1]) {
                kinds[index] = Kind::Irrelevant;
            }
        }
        let roles = vec![None; table.columns.len()];
        Self { table, kinds, roles, possible_parameters: Vec::new(), questions: Vec::new() }
    }

    pub fn column(&self, column: usize) -> &Column {
        &self.table.columns[column]
    }

    /// The columns that have cells and no role yet, and whose role passes.
    pub fn unassigned(&self, test: impl Fn(Kind) -> bool) -> Vec<usize> {
        let is_free =
            |index: &usize| self.roles[*index].is_none() && !self.column(*index).is_empty();
        let free = (0..self.roles.len()).filter(is_free);
        free.filter(|index| test(self.kinds[*index])).collect()
    }

    pub fn with_roles(&self, roles: &[ColumnRole]) -> Vec<usize> {
        let has_role = |index: &usize| self.roles[*index].is_some_and(|role| roles.contains(&role));
        (0..self.roles.len()).filter(has_role).collect()
    }

    pub fn counts(&self) -> Vec<usize> {
        self.with_roles(&[ColumnRole::Threads, ColumnRole::Ranks, ColumnRole::Load])
    }

    pub fn values(&self) -> Vec<usize> {
        self.with_roles(&[ColumnRole::Time, ColumnRole::Throughput, ColumnRole::Speedup])
    }

    pub fn any_varies(&self, columns: &[usize]) -> bool {
        columns.iter().any(|column| self.column(*column).varies())
    }

    /// Asks about these columns, whose names take the place of `{}`.
    pub fn ask(&mut self, metadata: &[usize], question: &str, options: &str) {
        let question = question.replacen("{}", &self.table.format_names(metadata), 1);
        self.questions.push((question, options.to_owned()));
    }

    pub fn assign(&mut self, role: ColumnRole, columns: &[usize]) {
        columns.iter().for_each(|column| self.roles[*column] = Some(role));
    }

    /// Gives the role to the columns that an option names. Keywords are left to others.
    pub fn assign_named<'a>(
        &mut self,
        role: ColumnRole,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        for name in names.into_iter().flat_map(|name| name.split('*')) {
            if !["none", "header"].iter().any(|keyword| name.eq_ignore_ascii_case(keyword)) {
                self.assign(role, &[self.table.require(name)?]);
            }
        }
        Ok(())
    }

    pub fn get_counted(&self) -> Counted {
        match self.counts()[..] {
            [only] if self.kinds[only] == Kind::Count(Count::Nodes) => Counted::Nodes,
            [only] if mentions(&self.column(only).name, "gpu ngpu") => Counted::Gpus,
            _ => Counted::Processors,
        }
    }

    pub fn describe(&self) -> String {
        let roles: std::collections::BTreeSet<ColumnRole> =
            self.roles.iter().flatten().copied().collect();
        let taken = roles.into_iter().filter(|role| *role != ColumnRole::Ignored).map(|role| {
            let columns = self.table.format_names(&self.with_roles(&[role]));
            let is_product =
                matches!(role, ColumnRole::Threads | ColumnRole::Ranks | ColumnRole::Size);
            let columns = if is_product { columns.replace("`, `", "` x `") } else { columns };
            format!("{} from {columns}", split_words(&format!("{role:?}")).join(" "))
        });
        let taken = taken.reduce(|all, next| all + "; " + &next).unwrap_or("no column".to_owned());
        let mut unused = [
            self.unassigned(|kind| kind != Kind::Resolution),
            self.with_roles(&[ColumnRole::Ignored]),
        ]
        .concat();
        unused.retain(|index| self.column(*index).kind.is_none() || self.column(*index).varies());
        unused.sort_unstable();
        match self.table.format_names(&unused) {
            none if none.is_empty() => format!("Took {taken}."),
            unused => format!("Took {taken}. Did not use {unused}."),
        }
    }
}

fn is_time_of_day(before: &Column, column: &Column) -> bool {
    mentions(&before.name, "date day")
        && split_words(&column.name) == ["time"]
        && column.is_mostly(|text| text.contains(':'))
}

fn classify_column(column: &Column) -> Kind {
    let has_unit = |test: fn(&str) -> bool| {
        column.is_mostly(|text| parse_quantity(text).is_some_and(|(_, unit)| test(unit)))
    };
    let has_numbers = || column.is_empty() || column.filled().take(1000).any(number::is_numeric);
    let numbers_a_run = |text: &str| match parse_approximate(text) {
        Some(number) => number < column.filled().take(1000).count() as f64 + 1.0,
        None => classify(text) == Kind::Repetition || find_summary(text).is_some(),
    };
    let is_unnamed = column.name.is_empty() || mentions(&column.name, "unnamed");
    match column.effective_kind() {
        Kind::Count(_)
            if !column
                .is_mostly(|text| number::parse_count(text, Decimal::Point, true).is_some()) =>
        {
            Kind::Unknown
        }
        Kind::Count(count) if column.varies() && column.cells().any(|cell| cell == "0") => {
            classify_zero_based(&column.name, count)
        }
        kind if column.kind.is_some() => kind,
        // Such as `scaling`, over values like 3.9x.
        Kind::Series if column.is_mostly(number::is_numeric) => Kind::Unknown,
        Kind::Size if !column.is_mostly(|text| parse_size(text, Decimal::Point).is_some()) => {
            Kind::Series
        }
        Kind::Unknown if has_unit(|unit| parse_time_unit(unit).is_some()) => {
            Kind::Time(Preference::Named)
        }
        Kind::Unknown if has_unit(column_names::is_rate) => Kind::Throughput,
        Kind::Baseline | Kind::Time(_) | Kind::Throughput if !has_numbers() => Kind::Irrelevant,
        // The empty corner of a sheet stands above names and sizes as often as above `run 1`.
        Kind::Repetition if is_unnamed && !column.is_mostly(numbers_a_run) => Kind::Unknown,
        kind => kind,
    }
}
