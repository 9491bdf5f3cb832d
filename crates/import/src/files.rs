//! Combines one or many files into one table.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use readout::{Candidate, LogFormat, parse_approximate};

use crate::{
    column_names::Kind,
    column_roles, embedded_numbers,
    error::{
        FileError,
        ImportError::{self, Ambiguous, Malformed, NoTimings, NotText},
        Limit, Result, format_list,
    },
    formats,
    notes::SkipReason,
    options::Options,
    table::{Column, Table},
    tidy,
};

/// Returns a name for the files, and their rows. Differences among the paths become columns.
pub fn read_all(paths: &[PathBuf], options: &Options) -> Result<(String, Table), FileError> {
    let locate = |index: usize| move |error| FileError { path: paths[index].clone(), error };
    let read = |path: &PathBuf| {
        parse_file(&path.to_string_lossy(), &load(path)?, paths.len() == 1, options)
    };
    // Reports are published, so they name files only relative to the common directory.
    let is_common = |directory: &&Path| paths.iter().all(|path| path.starts_with(directory));
    let directory = paths[0].ancestors().skip(1).find(is_common).unwrap_or(Path::new("/"));
    let shorten =
        |path: &PathBuf| path.strip_prefix(directory).unwrap_or(path).to_string_lossy().into();
    let names: Vec<String> = paths.iter().map(shorten).collect();
    if let [path] = paths {
        return Ok((names[0].clone(), read(path).map_err(locate(0))?));
    }
    let results: Vec<_> = paths.iter().map(read).collect();
    let get_precedence = |table: &Table| table.metadata.log_format.map(LogFormat::get_precedence);
    let precedence = results.iter().flatten().filter_map(get_precedence).min();
    let has_timings = results.iter().any(Result::is_ok);
    let mut merged = Table::default();
    for (index, result) in results.into_iter().enumerate() {
        match result {
            Ok(table) if get_precedence(&table) == precedence => {
                merged.merge(table, index, &names[index]).map_err(locate(index))?;
                continue;
            }
            // The log of a failed job may resemble any other format.
            Ok(_) => {}
            Err(NoTimings(_) | NotText { .. } | Malformed { .. } | Ambiguous { .. })
                if precedence.is_some() => {}
            Err(NoTimings(candidates))
                if !candidates.iter().any(Candidate::is_measurement)
                    && (has_timings || index + 1 < paths.len()) => {}
            Err(error) => return Err(locate(index)(error)),
        }
        let location = || format!("file {}", index + 1);
        merged.metadata.notes.skip(SkipReason::NoTimings, location, &names[index]);
    }
    add_command_columns(&mut merged).map_err(locate(0))?;
    let path_column =
        Column::new("file", Some(Kind::Unknown)).with_cells(&names).map_err(locate(0))?;
    merged.metadata.files = names;
    merged.metadata.directory = directory.to_string_lossy().into();
    Ok((add_path_columns(&mut merged, &path_column).map_err(locate(0))?, merged))
}

/// Returns the paths' common template, such as `np{np}.log`.
fn add_path_columns(table: &mut Table, paths: &Column) -> Result<String> {
    let (templates, mut columns) = embedded_numbers::scan(paths)?;
    // Of two equal columns, as in `4_nodes/run4.log`, the count is kept.
    columns.sort_by_key(|column| !column.effective_kind().is_count());
    let stems = templates.cells().map(|path| path.rsplit_once('.').map_or(path, |parts| parts.0));
    columns.push(templates.with_cells(stems)?);
    let by_row = |column: &Column| {
        column.with_cells(table.locations.iter().map(|l| column.cell(l.0 as usize)))
    };
    let columns = columns.iter().map(by_row).collect::<Result<_, _>>()?;
    add_embedded_columns(table, columns, templates.varies());
    let summary = format!("{} files", paths.cells().count());
    Ok(if templates.varies() { summary } else { templates.cell(0).to_owned() })
}

/// Makes a column of each number that differs among a log's commands, as in `make -j 4`.
fn add_command_columns(table: &mut Table) -> Result<()> {
    if let (Some(_), Some(index)) = (table.metadata.log_format, table.find("command")) {
        let columns;
        (table.columns[index], columns) = embedded_numbers::scan(&table.columns[index])?;
        add_embedded_columns(table, columns, false);
    }
    Ok(())
}

/// Adds columns of numbers from paths or commands. The table's own counts take precedence, unless
/// `keep_conflicts` and the values differ, which makes the role assignment ask.
fn add_embedded_columns(table: &mut Table, columns: Vec<Column>, keep_conflicts: bool) {
    let counts = table.columns.iter().filter(|own| own.effective_kind().is_count() && own.varies());
    let counts: Vec<Column> = counts.cloned().collect();
    let has_size = table.metadata.has_all_counts
        || table.columns.iter().any(|own| own.effective_kind() == Kind::Size);
    for mut column in columns {
        let same_kind = counts.iter().find(|own| own.effective_kind() == column.effective_kind());
        let is_stated =
            same_kind.is_some() || (table.metadata.has_all_counts && !counts.is_empty());
        let differs = |own: &Column| {
            let mut pairs = own.cells().zip(column.cells());
            pairs.any(|(a, b)| !b.is_empty() && parse_approximate(a) != parse_approximate(b))
        };
        let is_conflict = keep_conflicts && same_kind.is_some_and(differs);
        // In `run_4n` and `9k-atoms4C`, 4 is no size. A size that recurs still splits the series.
        let is_other_size = column.effective_kind() == Kind::Size && has_size;
        if is_other_size || (column.effective_kind().is_count() && is_stated && !is_conflict) {
            column.kind = Some(Kind::Unknown);
        }
        if !table.columns.iter().any(|known| known.equals(&column)) {
            table.columns.push(column);
        }
    }
}

fn load(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(ImportError::Io)?;
    let mut bytes = Vec::new();
    Limit::Bytes.check(file.metadata().map_or(0, |file| file.len() as usize))?;
    // A pipe has no length, so the read is bounded too.
    file.take(Limit::Bytes.max() as u64 + 1).read_to_end(&mut bytes).map_err(ImportError::Io)?;
    Ok(bytes)
}

/// Returns the one table of a file that holds timings.
pub fn parse_file(
    path: &str,
    bytes: &[u8],
    is_only_file: bool,
    options: &Options,
) -> Result<Table> {
    Limit::Bytes.check(bytes.len())?;
    let mut tables = Vec::new();
    for table in formats::read_tables(path, bytes, is_only_file, options)? {
        tables.extend(tidy::split_blocks(table)?);
    }
    let count = tables.len();
    let mut tables: Vec<(usize, Table)> = (1..).zip(tables).collect();
    tables.retain(|(number, _)| options.table.is_none_or(|requested| requested == *number));
    if tables.len() > 1 {
        // A table of times is preferred to a table of speedups derived from it.
        let rank =
            |table: &Table| column_roles::rank_table(tidy::to_long_format(table.clone(), options));
        let best = tables.iter().map(|(_, table)| rank(table)).max();
        tables.retain(|(_, table)| Some(rank(table)) == best);
    }
    let locations = format_list(tables.iter().map(|(n, t)| format!("{n} from {}", t.location(0))));
    match (tables.pop(), tables.is_empty()) {
        (Some((number, mut table)), true) => {
            let remark = (count > 1).then(|| format!("Read table {number} of {count}."));
            table.metadata.notes.remarks.extend(remark);
            if is_only_file {
                add_command_columns(&mut table)?;
            }
            tidy::to_long_format(table, options)
        }
        (None, _) if count == 0 => Err(NoTimings(Vec::new())),
        (None, _) => Err(ImportError::ambiguous(format!("--table must be from 1 to {count}"))),
        _ => Err(ImportError::suggesting(
            format!("several tables may hold the timings ({locations}); pick one with --table"),
            "--table NUMBER",
        )),
    }
}
