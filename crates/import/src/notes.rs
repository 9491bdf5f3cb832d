//! How the input was read, and which entries were skipped.

use std::collections::BTreeMap;

use crate::error::quote;

const MAX_EXAMPLES: usize = 5;
const MAX_MERGED_REMARKS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum SkipReason {
    #[error("no timings found")]
    NoTimings,
    #[error("a processor count but no time")]
    Unfinished,
    #[error("a failed run")]
    Failed,
    #[error("no processor count")]
    NoCount,
    #[error("no size")]
    NoSize,
    #[error("no positive value")]
    NoValue,
    #[error("a summary or a warm-up")]
    Summary,
    #[error("a summary of other series, which --series-column keeps")]
    Total,
    #[error("cells that do not match the columns")]
    Misaligned,
    #[error("a job or step that other rows account for")]
    JobStep,
    #[error("a truncated job id, which sacct -P prints in full")]
    TruncatedId,
    #[error("a serial time that is not used as a baseline")]
    UnusedBaseline,
    #[error("no second processor count of the same series and size to compare with")]
    SingleCount,
}

#[derive(Debug, Default, Clone)]
pub struct Notes {
    pub remarks: Vec<String>,
    /// For each reason, the entry count and the location and text of the first entries.
    skipped: BTreeMap<SkipReason, (usize, Vec<(String, String)>)>,
}

impl Notes {
    pub fn skip(&mut self, reason: SkipReason, location: impl FnOnce() -> String, text: &str) {
        let (count, examples) = self.skipped.entry(reason).or_default();
        *count += 1;
        if examples.len() < MAX_EXAMPLES {
            examples.push((location(), if text.is_empty() { "empty".into() } else { quote(text) }));
            examples.dedup();
        }
    }

    pub fn skip_line(&mut self, reason: SkipReason, line: usize, text: &str) {
        self.skip(reason, || format!("line {line}"), text);
    }

    pub fn count_skipped(&self, reason: SkipReason) -> usize {
        self.skipped.get(&reason).map_or(0, |(count, _)| *count)
    }

    /// Adds the notes of the file called `file_name`.
    pub fn merge(&mut self, mut other: Self, file_name: &str) {
        other
            .remarks
            .retain(|r| !self.remarks.contains(r) && self.remarks.len() < MAX_MERGED_REMARKS);
        self.remarks.extend(other.remarks);
        for (reason, (count, examples)) in other.skipped {
            let merged = self.skipped.entry(reason).or_default();
            let qualify = |(location, text)| (format!("{location} of {}", quote(file_name)), text);
            merged.0 += count;
            merged.1.extend(examples.into_iter().map(qualify).take(MAX_EXAMPLES - merged.1.len()));
        }
    }

    /// A sentence for each reason.
    pub fn describe_skipped(&self) -> impl Iterator<Item = String> {
        self.skipped.iter().map(|(reason, (count, examples))| {
            let more = if examples.len() == MAX_EXAMPLES && *count > MAX_EXAMPLES {
                " and more"
            } else {
                ""
            };
            let entries = if *count == 1 { "entry" } else { "entries" };
            let examples = examples.iter().map(|(location, text)| format!("{location} ({text})"));
            format!(
                "Skipped {count} {entries} with {reason}: {}{more}.",
                Vec::from_iter(examples).join(", ")
            )
        })
    }
}
