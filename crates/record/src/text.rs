//! Users' text, made fit to show.

/// Users' text on one line, without what would steer a terminal, reorder text or break XML.
pub fn clean(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(steers, " ")
}

/// Cleaned text of at most `limit` characters. Long names often differ only in their ends, so
/// the middle goes.
pub fn shorten(text: &str, limit: usize) -> String {
    let all: Vec<char> = clean(text).chars().collect();
    if all.len() <= limit {
        return String::from_iter(all);
    }
    let tail = limit.saturating_sub(1) / 2;
    let head = limit.saturating_sub(1) - tail;
    all[..head].iter().chain(&['…']).chain(&all[all.len() - tail..]).collect()
}
