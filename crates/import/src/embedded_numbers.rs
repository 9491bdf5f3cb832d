//! Numbers inside names, such as `np=4`, `Length 2048` or `out/t4_n100.log`.

use std::collections::BTreeMap;

use readout::{Decimal, parse_size};

use crate::{
    Limit, Result,
    column_names::{Kind, classify_parameter},
    table::Column,
};

/// Splits text that holds one number, such as `np=4`, into the number and the words around it.
pub fn split(text: &str) -> Option<(u64, String)> {
    let start = text.find(|c: char| c.is_ascii_digit())?;
    let mut end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let suffix = text[end..].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    end += if is_multiple(suffix) { suffix.len() } else { 0 };
    let digits = &text[start..end];
    let number = parse_size(digits, Decimal::Point).or((digits == "0").then_some(0))?;
    let around = format!("{} {}", &text[..start], &text[end..]);
    let is_ornament = |c: char| !c.is_alphanumeric() && !"()[]".contains(c);
    Some((number, around.trim_matches(is_ornament).to_owned()))
}

fn is_multiple(word: &str) -> bool {
    matches!(record::units::prefix(word), (1e3..=2e9, "" | "B"))
}

fn is_digits(piece: &str) -> bool {
    piece.starts_with(|c: char| c.is_ascii_digit())
}

/// The text in runs of digits, of letters and of anything else.
fn pieces(text: &str) -> Vec<String> {
    let kind = |c: &char| (c.is_ascii_digit(), c.is_alphabetic());
    let characters: Vec<char> = text.chars().take(1000).collect();
    characters.chunk_by(|a, b| kind(a) == kind(b)).map(String::from_iter).collect()
}

/// Where the word is that says what the number at `at` is: one that touches it, or else a
/// neighbour. The word at `taken` names the number before.
fn find_name_index(pieces: &[String], index: usize, taken: Option<usize>) -> Option<usize> {
    let is_word =
        |index: &usize| pieces.get(*index).is_some_and(|p| p.starts_with(char::is_alphabetic));
    let word = |step| {
        index.checked_add_signed(step).filter(|index| is_word(index) && Some(*index) != taken)
    };
    // In `run_4_threads` the word follows, and in `size_9_threads_4` it has a number of its own.
    let follows =
        word(2).filter(|_| !pieces[index + 3..].iter().take(2).any(|next| is_digits(next)));
    let is_known =
        |index: &usize| matches!(classify_parameter(&pieces[*index]), Kind::Count(_) | Kind::Size);
    let known = |words: [Option<usize>; 2]| words.into_iter().flatten().find(is_known);
    known([word(-1), word(1)]).or(word(-1)).or(known([follows, word(-2)])).or(word(-2))
}

/// A column for each number that differs among the texts, and the texts with `{name}` for those.
pub fn scan(texts: &Column) -> Result<(Column, Vec<Column>)> {
    let mut columns: BTreeMap<String, Column> = BTreeMap::new();
    let mut rows = Vec::new();
    for (row, text) in texts.cells().enumerate() {
        let (mut pieces, mut found, mut word) = (pieces(text), Vec::<(usize, String)>::new(), None);
        for index in 0..pieces.len() {
            if is_digits(&pieces[index]) {
                if pieces.get(index + 1).is_some_and(|next| is_multiple(next)) {
                    pieces[index] = pieces[index].clone() + &std::mem::take(&mut pieces[index + 1]);
                }
                word = find_name_index(&pieces, index, word);
                let mut name = word.map_or("number", |index| &pieces[index]).to_owned();
                if found.iter().any(|(_, taken)| *taken == name) {
                    name = format!("number {}", found.len() + 1);
                }
                let column =
                    columns.entry(name.clone()).or_insert_with(|| Column::parameter(&name));
                column.set(row, &pieces[index])?;
                found.push((index, name));
            }
        }
        Limit::check_table(row, columns.len())?;
        rows.push((pieces, found));
    }
    columns.retain(|_, column| column.varies());
    let template = |(mut pieces, mut found): (Vec<String>, Vec<(usize, String)>)| {
        found.retain(|(_, name)| columns.contains_key(name));
        found.iter().for_each(|(index, name)| pieces[*index] = format!("{{{name}}}"));
        pieces.concat()
    };
    Ok((texts.with_cells(rows.into_iter().map(template))?, columns.into_values().collect()))
}

/// The texts with `{name}` at the place where each holds its own value, if there is such a place.
pub fn mask<'a>(
    texts: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    name: &str,
) -> Option<Vec<String>> {
    let masked = |nth: usize, (text, value): (&str, &str)| {
        let mut pieces = pieces(text);
        let like = pieces.iter_mut().filter(|piece| is_digits(piece) == is_digits(value)).nth(nth);
        match like.filter(|piece| *piece == value) {
            Some(piece) => *piece = format!("{{{name}}}"),
            // A serial run is often named without a count.
            None if matches!(value, "" | "1") => {}
            None => return None,
        }
        Some(pieces.concat())
    };
    (0..40).find_map(|nth| texts.clone().map(|pair| masked(nth, pair)).collect())
}
