//! Slurm's `sacct`, which lists each job and then its steps.

use crate::{
    Result,
    column_names::{Count, Kind, split_words},
    notes::SkipReason,
    table::{Column, Table},
};

/// The default layout, whose cells may be blank, with semicolons where the header's underline has gaps.
pub fn insert_delimiters(text: &str) -> Option<String> {
    let lines = || text.lines().take(20);
    let is_header = |(header, rule): &(&str, &str)| {
        header.to_lowercase().contains("jobid") && rule.starts_with("--") && rule.contains("- -")
    };
    let (_, rule) = lines().zip(lines().skip(1)).find(is_header)?;
    let delimit =
        |(index, c)| if rule.as_bytes().get(index) == Some(&b' ') && c == ' ' { ';' } else { c };
    Some(
        text.lines().flat_map(|line| line.chars().enumerate().map(delimit).chain(['\n'])).collect(),
    )
}

/// Keeps the jobs. Where all had the same processors, their numbered steps are the runs.
pub fn select_runs(mut table: Table) -> Result<Table> {
    let is_id = |column: &Column| split_words(&column.name).concat().starts_with("jobid");
    let Some(index) = table.columns.iter().position(is_id) else { return Ok(table) };
    let ids = table.columns[index].clone();
    let get_step = |row: usize| ids.cell(row).split_once('.').map(|(_, step)| step);
    // sacct ends an id that is too long with `+`, which may hide its step.
    let is_truncated = |row: usize| get_step(row).is_none() && ids.cell(row).ends_with('+');
    let rows = 0..table.row_count();
    let jobs =
        Vec::from_iter(rows.clone().filter(|row| get_step(*row).is_none() && !is_truncated(*row)));
    if jobs.len() == rows.len() || rows.clone().all(|row| get_step(row).is_some()) {
        return Ok(table);
    }
    let steps = Vec::from_iter(
        rows.clone().filter(|row| get_step(*row).is_some_and(|step| step.parse::<u32>().is_ok())),
    );
    let jobs_differ = table.columns.iter().any(|column| {
        matches!(column.effective_kind(), Kind::Count(count) if count != Count::Load)
            && jobs.iter().any(|row| column.cell(*row) != column.cell(jobs[0]))
    });
    let (runs, name) =
        if jobs_differ || steps.is_empty() { (jobs, "jobs") } else { (steps, "numbered steps") };
    for row in rows.filter(|row| runs.binary_search(row).is_err()) {
        let reason = if is_truncated(row) { SkipReason::TruncatedId } else { SkipReason::JobStep };
        table.metadata.notes.skip_line(reason, table.locations[row].1 as usize, ids.cell(row));
    }
    table.select(&runs)?;
    table.columns[index].kind = Some(Kind::Repetition);
    table.metadata.notes.remarks.push(format!("Read as sacct's {name}."));
    Ok(table)
}
