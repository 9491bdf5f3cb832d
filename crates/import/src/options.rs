use clap::Args;
use readout::Decimal;
use record::{Formula, Scaling, Several, TimeUnit};

// Flatten this last: clap keeps the help heading for the arguments that follow.
/// Resolves what a timing file leaves ambiguous. A column is given by its name or its number from 1.
#[derive(Debug, Clone, Default, Args)]
#[group(id = "import")]
#[command(next_help_heading = "Reading a timing file")]
pub struct Options {
    /// The column of threads or cores; `header` if the header holds the counts
    #[arg(long, value_name = "COLUMN")]
    pub threads_column: Option<String>,
    /// The column of ranks, or a product such as 'nodes*ppn'
    #[arg(long, value_name = "COLUMN")]
    pub ranks_column: Option<String>,
    /// The column of a load, such as users, which may be fractional
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["threads_column", "ranks_column"])]
    pub load_column: Option<String>,
    /// The columns of times; each becomes a series
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub time_column: Vec<String>,
    /// The columns of throughputs; each becomes a series
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "time_column")]
    pub throughput_column: Vec<String>,
    /// The values are throughputs, whatever their columns are called
    #[arg(long, conflicts_with = "time_column")]
    pub higher_is_better: bool,
    /// The values are speedups, whatever their columns are called
    #[arg(long, conflicts_with_all = ["time_column", "higher_is_better"])]
    pub speedups: bool,
    /// The column of problem sizes, a product such as 'nx*ny', `header` or `none`
    #[arg(long, value_name = "COLUMN")]
    pub size_column: Option<String>,
    /// The columns that tell series apart, or `none`
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub series_column: Vec<String>,
    /// Columns that vary and say nothing about the work done
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub ignore_column: Vec<String>,
    /// The serial baseline: a column, a series, a time such as 12.2s, or `none`
    #[arg(long, value_name = "WHAT")]
    pub baseline: Option<String>,
    /// The unit of times for which the file gives none: ns, us, ms, s, min or h
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<TimeUnit>,
    /// `strong` if the problem stays the same, `weak` if it grows with the processors
    #[arg(long, value_name = "KIND")]
    pub scaling: Option<Scaling>,
    /// The work at size n, such as 'n^3': runs of all sizes are compared by work per time
    #[arg(long, value_name = "FORMULA", conflicts_with = "scaling")]
    pub work: Option<Formula>,
    /// The decimal mark, for numbers such as 1,234: `point` or `comma`
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Which of the file's tables to read, from 1
    #[arg(long, value_name = "NUMBER")]
    pub table: Option<usize>,
    /// Accept repetitions that scatter widely, and results that look impossible
    #[arg(long)]
    pub as_read: bool,
    /// In logs: a pattern whose group is a run's time, such as 'took (\S+)'
    #[arg(long, value_name = "REGEX")]
    pub time: Option<String>,
    /// In logs: the same for a rate, of which more is faster
    #[arg(long, value_name = "REGEX", conflicts_with = "time")]
    pub rate: Option<String>,
    /// In logs: which of a run's several matches counts: sum, mean, slowest, first or last
    #[arg(long, value_name = "WHICH")]
    pub matches: Option<Several>,
    /// In logs: a pattern for the threads, in a log's path or else its text
    #[arg(long, value_name = "REGEX")]
    pub threads_from: Option<String>,
    /// In logs: the same for the ranks
    #[arg(long, value_name = "REGEX")]
    pub ranks_from: Option<String>,
    /// In logs: the same for the size
    #[arg(long, value_name = "REGEX")]
    pub size_from: Option<String>,
    /// In logs: the same for the series' name
    #[arg(long, value_name = "REGEX")]
    pub series_from: Option<String>,
}

/// Whether an option holds a keyword such as `none`.
pub(crate) fn is_keyword(option: Option<&String>, keyword: &str) -> bool {
    option.is_some_and(|text| text.eq_ignore_ascii_case(keyword))
}

impl Options {
    /// The column name and pattern of `--threads-from` and the similar options that were given.
    pub(crate) fn list_field_patterns(&self) -> impl Iterator<Item = (&str, &str)> {
        let patterns = [&self.threads_from, &self.ranks_from, &self.size_from, &self.series_from];
        let named = ["threads", "ranks", "size", "series"].into_iter().zip(patterns);
        named.filter_map(|(name, pattern)| Some((name, pattern.as_deref()?)))
    }

    pub(crate) fn names_a_column(&self) -> bool {
        let counts = [&self.threads_column, &self.ranks_column, &self.load_column];
        counts.iter().any(|name| name.is_some()) || !self.time_column.is_empty()
    }
}
