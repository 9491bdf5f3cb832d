//! Whether the two sides put out the same answer.
//!
//! Output also holds times and counts of threads, which should differ. They are told by the words
//! next to them, and by changing between two executions of the baseline.

use std::{collections::HashMap, sync::LazyLock};

use readout::Reader;
use regex::Regex;

/// A parallel sum is rounded differently, and a residual this small is all rounding.
const ROUNDING_SHARE: f64 = 1e-4;
const NOUGHT: f64 = 1e-9;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?").expect("the pattern is valid")
});
/// Words about how a program ran, and not about what it found.
static OF_THE_RUN: LazyLock<Regex> = LazyLock::new(|| {
    let words = "threads?|nthreads|ranks?|procs?|nprocs|np|process(es|ors?)?|cores?|cpus?|workers?|tasks?|jobs?|omp|openmp|mpi|serial|parallel|chunks?|\
        (run|wall)?times?|elapsed|took|wall|clock|[num]?secs?|seconds?|[nuµm]s|rate|speed(up)?|throughput|bandwidth|[kmgt]?flops?|memory|rss|pid";
    Regex::new(&format!(r"(?i)(^|[^a-z])({words})($|[^a-z])|/s\b")).expect("the pattern is valid")
});

/// What an execution wrote: its stdout, and then its files in `{tmp}`.
pub struct Transcript {
    /// By the line without its numbers, so that the order of unlike lines does not matter.
    lines: HashMap<String, Vec<Line>>,
}

struct Line {
    position: usize,
    text: String,
    /// Only those that may be part of the answer; the others are `None`.
    numbers: Vec<Option<String>>,
    /// It may be worded otherwise, or be missing, on the other side.
    is_of_the_run: bool,
}

/// The first line of the baseline's that the team's output does not agree with.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// From 1.
    pub line: usize,
    pub baseline: String,
    pub team: Option<String>,
}

impl Transcript {
    pub fn new(output: &[u8], timer: Option<&Reader>) -> Self {
        let mut lines: HashMap<String, Vec<Line>> = HashMap::new();
        for (position, text) in String::from_utf8_lossy(output).lines().enumerate() {
            let timed = timer.iter().flat_map(|timer| timer.figures(text.as_bytes()).flatten());
            let timed: Vec<_> = timed.map(|figure| figure.at).collect();
            let between: Vec<&str> = NUMBER.split(text).collect();
            let numbers = NUMBER.find_iter(text).zip(between.windows(2)).enumerate().map(
                |(index, (number, around))| {
                    let of_the_run = timed.iter().any(|at| at.contains(&number.start()))
                        || is_of_the_run(around[0], around[1], index == 0);
                    (!of_the_run).then(|| number.as_str().to_owned())
                },
            );
            let line = Line {
                position,
                text: text.to_owned(),
                numbers: numbers.collect(),
                is_of_the_run: !timed.is_empty() || OF_THE_RUN.is_match(text),
            };
            let words: Vec<_> = between.iter().map(|part| part.trim()).collect();
            lines.entry(words.join("\n")).or_default().push(line);
        }
        Self { lines }
    }

    fn line_at(&self, position: usize) -> Option<&Line> {
        self.lines.values().flatten().find(|line| line.position == position)
    }

    /// What both executions of the baseline wrote, and the team did not. With `own_words`, the
    /// baseline is another program, and only lines that both word alike are compared.
    pub fn difference(
        [first, second]: [&Self; 2],
        team: &Self,
        own_words: bool,
    ) -> Option<Difference> {
        let differing = first.lines.iter().filter_map(|(words, lines)| {
            let again = second.lines.get(words).filter(|again| again.len() == lines.len())?;
            let theirs = team.lines.get(words).map_or(&[][..], Vec::as_slice);
            if theirs.len() != lines.len() {
                let excused = lines[0].is_of_the_run || (own_words && theirs.is_empty());
                let line = &lines[theirs.len().min(lines.len() - 1)];
                // Each thread may print a line of its own.
                let per_thread = theirs.len() > lines.len();
                return (!excused && !per_thread).then_some((line, None));
            }
            let (line, _, other) = triples(lines, again, theirs).find(|(line, again, other)| {
                // Beside a figure that varies, other fractions are times too, and equal only by chance.
                let varies = line.numbers != again.numbers;
                triples(&line.numbers, &again.numbers, &other.numbers).any(
                    |numbers| match numbers {
                        (Some(first), Some(second), Some(team)) => {
                            first == second && (!varies || is_whole(first)) && !agree(first, team)
                        }
                        _ => false,
                    },
                )
            })?;
            Some((line, Some(other)))
        });
        let (line, other) = differing.min_by_key(|(line, _)| line.position)?;
        Some(Difference {
            line: line.position + 1,
            baseline: line.text.clone(),
            team: other.or_else(|| team.line_at(line.position)).map(|line| line.text.clone()),
        })
    }
}

fn triples<'a, T>(
    a: &'a [T],
    b: &'a [T],
    c: &'a [T],
) -> impl Iterator<Item = (&'a T, &'a T, &'a T)> {
    a.iter().zip(b).zip(c).map(|((a, b), c)| (a, b, c))
}

/// By the label before a number, as in `threads=2`, or the word after it, as in `2 threads`.
fn is_of_the_run(before: &str, after: &str, is_first: bool) -> bool {
    let clause = before.rsplit([',', ';', '|']).next().unwrap_or(before);
    // In `2 threads sum=500`, the first word belongs to the number before.
    let label = match clause.trim().split_once(' ') {
        Some((_, rest)) if !is_first && clause == before && rest.contains(char::is_alphabetic) => {
            rest
        }
        _ => clause,
    };
    let unit = after.split_whitespace().next().filter(|word| !word.contains(['=', ':']));
    OF_THE_RUN.is_match(label) || unit.is_some_and(|unit| unit == "s" || OF_THE_RUN.is_match(unit))
}

fn is_whole(number: &str) -> bool {
    !number.contains(['.', 'e', 'E'])
}

fn agree(one: &str, other: &str) -> bool {
    match (one.parse::<f64>(), other.parse::<f64>()) {
        (Ok(a), Ok(b)) if !is_whole(one) || !is_whole(other) => {
            one == other || (a - b).abs() <= NOUGHT + ROUNDING_SHARE * a.abs()
        }
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(first: &str, second: &str, team: &str) -> Option<usize> {
        let [first, second, team] =
            [first, second, team].map(|text| Transcript::new(text.as_bytes(), None));
        Transcript::difference([&first, &second], &team, false).map(|found| found.line)
    }

    #[test]
    fn another_answer_is_found_beside_times_and_counts_of_threads() {
        let cases = [
            ("start\nsum=1000", "start\nsum=500", 2),
            ("threads=1 sum=1000 time=0.06", "threads=2 sum=500 time=0.02", 1),
            ("1 threads sum=1000", "2 threads sum=500", 1),
            ("s SATISFIABLE", "s UNSATISFIABLE", 1),
            ("row 1\nrow 2\nrow 3", "row 1\nrow 2", 3),
            ("energy -1.2345", "energy -1.3345", 1),
        ];
        for (baseline, team, at) in cases {
            assert_eq!(line(baseline, baseline, team), Some(at), "{baseline}");
        }
    }

    #[test]
    fn what_should_differ_is_no_other_answer() {
        let cases = [
            ("running on 1 thread\nsum=7", "running on 2 threads\nsum=7"),
            ("hello from 0\nsum=7", "hello from 1\nhello from 0\nsum=7"),
            ("rows per thread: 100, took 0.06", "rows per thread: 50, took 0.02"),
            ("sum 0.33333331 residual 1e-15", "sum 0.33333334 residual 4e-15"),
            ("done in 6 s at 12 MB/s", "done in 2 s at 36 MB/s"),
        ];
        for (baseline, team) in cases {
            assert_eq!(line(baseline, baseline, team), None, "{baseline}");
        }
        assert_eq!(line("7 0.061", "7 0.062", "7 0.020"), None);
        assert_eq!(line("7 80.5 0.089", "7 80.5 0.071", "7 167.7 0.041"), None);
        assert_eq!(line("7 0.061", "7 0.062", "8 0.020"), Some(1));
    }
}
