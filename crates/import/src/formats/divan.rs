//! The tree that divan prints.

use regex::regex;

use super::google_benchmark::split_arguments;
use crate::{
    Options,
    table::{Table, Tables},
};

pub fn read(text: &str, _: &Options) -> Option<Tables> {
    regex!(r" fastest +│ slowest +│ median ").is_match(text).then(|| {
        let mut table = Table::from_tool("divan's output", "line", ["name", "median"]);
        let mut path = Vec::new();
        let node =
            regex!(r"^(?:([│ ]*[├╰]─ )|\b)(.+?)(?:  +(?:[^│]*│){2} *([^│]*?) *│|  +\(ignored\))");
        for (line, found) in
            (1..).zip(text.lines()).filter_map(|(n, l)| Some((n, node.captures(l)?)))
        {
            // Each level indents by three characters.
            path.truncate(found.get(1).map_or(0, |branch| branch.as_str().chars().count() / 3));
            path.push(found.get(2).map_or("", |name| name.as_str()));
            let median = found.get(3).map_or("ignored", |median| median.as_str());
            if path.len() > 1 && !median.is_empty() {
                let (name, arguments) = split_arguments(path.iter().copied());
                table.push(line, &[&name, median])?;
                arguments.iter().try_for_each(|(key, value)| table.set(key, value))?;
                // With `threads`, every thread runs the whole function.
                table
                    .metadata
                    .weak_series
                    .extend(arguments.iter().any(|a| a.0 == "t").then_some(name));
            }
        }
        Ok(vec![table])
    })
}
