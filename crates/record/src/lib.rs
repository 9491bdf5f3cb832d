//! Plain data that every other crate shares, and the run folder that stores it.
//!
//! This crate knows no clock, hwloc, perf or statistics. A kernel, a user's command and an
//! imported table all become one [`Run`].

mod block;
mod estimate;
mod folder;
mod formula;
mod machine;
mod merge;
mod output_directory;
mod plan;
mod probe;
mod program;
mod sampling;
mod series;
pub mod text;
mod topology;
pub mod units;

pub use block::*;
pub use estimate::Estimate;
pub use folder::*;
pub use formula::*;
pub use machine::*;
pub use merge::*;
pub use output_directory::*;
pub use plan::*;
pub use probe::*;
pub use program::*;
pub use sampling::*;
pub use series::*;
pub use topology::*;

/// Lets serde leave out a field that holds its default, which keeps the block log small.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

/// Declares a field-less enum whose one name serves JSON, the command line and messages.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$case_meta:meta])* $case:ident = $text:literal,)+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(::serde::Serialize, ::serde::Deserialize, ::schemars::JsonSchema)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$case_meta])* #[serde(rename = $text)] $case,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case,)+];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $text,)+
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> ::std::result::Result<Self, String> {
                let found = Self::ALL.iter().find(|case| case.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| format!("expected one of: {}", [$($text),+].join(", ")))
            }
        }
    };
}

/// For a test that cannot run on this machine. Under CI every test must.
#[doc(hidden)]
pub fn lacks(what: &str) {
    assert!(std::env::var_os("CI").is_none(), "this test cannot run without: {what}");
    // Past the test harness, which hides what a passing test prints.
    let _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("not run, for lack of: {what}\n").as_bytes(),
    );
}
