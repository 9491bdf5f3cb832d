use std::{fmt, str::FromStr, sync::LazyLock};

use exmex::{Express, FlatEx};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// Parsing recurses on brackets, so the length is bounded.
const MAX_CHARACTERS: usize = 200;

/// Arithmetic in any names, such as `3e7*size/ranks`.
#[derive(Debug, Clone)]
pub struct Arithmetic(Box<FlatEx<f64>>);

impl Arithmetic {
    pub fn names(&self) -> &[String] {
        self.0.var_names()
    }

    /// `None` if a name has no value.
    pub fn value(&self, of: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        let values: Option<Vec<f64>> = self.names().iter().map(|name| of(name)).collect();
        self.0.eval(&values?).ok()
    }
}

impl FromStr for Arithmetic {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        // The parser knows no exponents.
        static EXPONENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[0-9.]+[eE][-+]?[0-9]+").expect("the pattern is valid"));
        if text.len() > MAX_CHARACTERS {
            return Err(FormulaError::TooLong);
        }
        let in_full = |found: &Captures| match found[0].parse::<f64>() {
            Ok(number) if number.is_finite() => number.to_string(),
            _ => found[0].to_owned(),
        };
        let spelled = EXPONENT.replace_all(text, in_full).replace("**", "^");
        Ok(Self(Box::new(exmex::parse(&spelled).map_err(|_| FormulaError::Syntax)?)))
    }
}

/// Arithmetic in the problem size `n`, such as `16*n^2`.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Formula {
    text: String,
    parsed: Arithmetic,
}

#[derive(Debug, thiserror::Error)]
pub enum FormulaError {
    #[error("a formula may have at most {MAX_CHARACTERS} characters")]
    TooLong,
    #[error("not a formula such as 16*n^2 (write every * out)")]
    Syntax,
    #[error("unknown name `{0}`: a formula may use only n, the size")]
    UnknownName(String),
}

impl Formula {
    pub fn at(&self, size: f64) -> f64 {
        self.parsed.0.eval(&[size][..self.parsed.names().len()]).unwrap_or(f64::NAN)
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        let parsed: Arithmetic = text.to_lowercase().replace("{size}", "n").parse()?;
        match parsed.names().iter().find(|name| *name != "n") {
            Some(name) => Err(FormulaError::UnknownName(name.clone())),
            None => Ok(Self { text: text.to_owned(), parsed }),
        }
    }
}

impl TryFrom<String> for Formula {
    type Error = FormulaError;

    fn try_from(text: String) -> Result<Self, FormulaError> {
        text.parse()
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// The size, at least 1, at which a growing function of the size reaches `value`.
pub fn size_where(function: impl Fn(f64) -> f64, value: f64) -> f64 {
    let (mut low, mut high) = (1.0_f64, 1e15_f64);
    for _ in 0..50 {
        let middle = (low * high).sqrt();
        *(if function(middle) < value { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_agree() {
        for text in
            ["16*n^2", "16 * N**2", "16*{size}*{size}", "1.6*10*n*n", "1.6e1*n^2", "16E+3*n*1e-2"]
        {
            assert_eq!(text.parse::<Formula>().unwrap().at(10.0), 1600.0, "{text}");
        }
        assert_eq!("4096".parse::<Formula>().unwrap().at(10.0), 4096.0);
    }

    #[test]
    fn other_names_and_bad_syntax_are_refused() {
        assert!(matches!("8*m".parse::<Formula>(), Err(FormulaError::UnknownName(_))));
        assert!(matches!("8*(n".parse::<Formula>(), Err(FormulaError::Syntax)));
    }

    #[test]
    fn size_where_inverts() {
        assert!((size_where(|n| 8.0 * n * n, 2e6) - 500.0).abs() < 1e-6);
    }
}
