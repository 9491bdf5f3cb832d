//! Logs that consist of lines such as `Threads: 4` and `Elapsed time: 25`.

use std::collections::HashMap;

use super::field::Field;
use crate::unit;

const COUNT_KEYS: &str = "threads,nthreads,thread count,omp num threads,ranks,mpi ranks,np,procs,\
    nprocs,processes,tasks,cores,cpus,processors,workers,nodes,gpus";
const SETTING_KEYS: &str = "size,problem size,n,series,name,kernel,benchmark";
const MEASUREMENT_KEYS: &str = "time,elapsed,elapsed time,wall time,total time,execution time,\
    run time,runtime,seconds,throughput,rate";

/// Returns the measurements and the other fields. Returns None unless every line has a listed key
/// and exactly one key is a measurement's.
pub fn parse_fields(text: &str) -> Option<(Field, Vec<Field>)> {
    let mut fields = Vec::<Field>::new();
    let mut indices = HashMap::<&str, usize>::new();
    let lines = (1..).zip(text.lines()).filter(|(_, text)| text.contains(char::is_alphanumeric));
    for (line, text) in lines {
        let (key, value) = text.split_once([':', '='])?;
        let index = match indices.get(key) {
            Some(index) => *index,
            None => {
                let name = key.trim().to_lowercase();
                [COUNT_KEYS, SETTING_KEYS, MEASUREMENT_KEYS]
                    .iter()
                    .find(|keys| is_listed(&name, keys))?;
                let index =
                    fields.iter().position(|field| field.name == name).unwrap_or(fields.len());
                fields.extend(
                    (index == fields.len())
                        .then(|| Field::new(&name, is_listed(&name, COUNT_KEYS))),
                );
                *indices.entry(key).or_insert(index)
            }
        };
        fields[index].matches.push((line, value.trim().to_owned()));
    }
    let measurements = fields.extract_if(.., |field| is_listed(&field.name, MEASUREMENT_KEYS));
    let [measurements] = Vec::from_iter(measurements).try_into().ok()?;
    Some((measurements, fields))
}

/// A listed key may have the prefix `num` or `number of`, and a unit in brackets.
fn is_listed(name: &str, keys: &str) -> bool {
    let (stem, suffix) = name.split_at(name.find(['(', '[']).unwrap_or(name.len()));
    let stem = Vec::from_iter(stem.split(|c: char| c == '_' || c.is_whitespace())).join(" ");
    let stem = stem.trim().trim_start_matches("number of ").trim_start_matches("num ");
    let (word, _) = unit::split_word(suffix);
    keys.split(',').any(|key| key == stem)
        && (suffix.is_empty() || unit::parse_time_unit(word).is_some() || unit::is_rate(word))
}
