//! The JSON document and its schema, from one type.

use analysis::Findings;
use record::{Header, Run};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::words;

type Words = fn(&Value) -> Value;

/// The analysis gives `NAME_detail`, with a code and figures. Its sentence goes under `NAME`.
const SENTENCES: [(&str, Words); 5] = [
    ("doubt_detail", |detail| worded(detail, words::doubt)),
    ("evidence_detail", |detail| worded(detail, words::evidence)),
    ("reason_detail", |detail| worded(detail, words::absence)),
    ("too_disturbed_detail", |detail| worded(detail, words::time_lost)),
    ("warnings_detail", |detail| worded(detail, words::warning)),
];

/// A run's findings, with the machine, build and plan that they came from.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "superlin report")]
struct Document<'a> {
    #[serde(flatten)]
    findings: &'a Findings,
    #[serde(flatten)]
    header: &'a Header,
}

pub fn json(run: &Run, findings: &Findings) -> String {
    with_sentences(&Document { findings, header: &run.header })
}

/// The JSON Schema of [`json`].
pub fn json_schema() -> String {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<Document>().to_value();
    beside_details(&mut schema, &|_, detail| match detail["type"] == "array" {
        true => {
            json!({"description": "As sentences.", "type": "array", "items": {"type": "string"}})
        }
        false => json!({"description": "As a sentence.", "type": ["string", "null"]}),
    });
    pretty(&schema)
}

pub(crate) fn with_sentences(document: &impl Serialize) -> String {
    let mut document = json!(document);
    beside_details(&mut document, &|words, detail| words(detail));
    pretty(&document)
}

fn worded<T: DeserializeOwned>(detail: &Value, words: fn(&T) -> String) -> Value {
    match detail {
        Value::Array(all) => all.iter().map(|detail| worded(detail, words)).collect(),
        _ => T::deserialize(detail).map_or(Value::Null, |detail| words(&detail).into()),
    }
}

fn beside_details(value: &mut Value, make: &impl Fn(Words, &Value) -> Value) {
    match value {
        Value::Array(all) => all.iter_mut().for_each(|value| beside_details(value, make)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|value| beside_details(value, make));
            for (name, words) in SENTENCES {
                if let Some(made) = fields.get(name).map(|detail| make(words, detail)) {
                    fields.insert(name.trim_end_matches("_detail").to_owned(), made);
                }
            }
        }
        _ => {}
    }
}

pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map has names for keys") + "\n"
}
