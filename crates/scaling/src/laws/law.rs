use std::collections::BTreeMap;

/// Bounds the work of laws that loop over the processors.
pub const MAX_PROCESSORS: f64 = 1e7;

/// A law that can be evaluated by name.
#[derive(Debug, Clone, Copy)]
pub struct Law {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// The results that a plot shows.
    pub plotted: &'static [&'static str],
    pub results: fn(&Arguments) -> Result<Results, LawError>,
}

/// Named numbers, the main one first.
pub type Results = Vec<(&'static str, f64)>;

#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// The letter that stands for it in the formula.
    pub symbol: &'static str,
    pub domain: Domain,
    pub default: Option<f64>,
    /// Takes several numbers, such as one for each level.
    pub list: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Fraction,
    Positive,
    NotNegative,
    AtLeastOne,
    Any,
    /// Up to [`MAX_PROCESSORS`].
    Processors,
}

#[derive(Debug, PartialEq)]
pub enum LawError {
    Missing(&'static str),
    Outside { name: &'static str, value: f64, domain: Domain },
    Undefined { processors: f64, reason: Undefined },
}

/// Why a law has no value for parameters that are each in their domain.
#[derive(Debug, PartialEq)]
pub enum Undefined {
    /// The result of this name.
    NotFinite(&'static str),
    PerfectEfficiency,
    OneProcessor,
    UnequalLists,
    Overloaded,
    FractionalProcessors,
    NoPositiveTime,
    TooManyLevels,
}

/// Checked values of a law's parameters, and where to evaluate it.
#[derive(Debug)]
pub struct Arguments<'a> {
    values: BTreeMap<&'static str, &'a [f64]>,
    /// Processors at each level, the outermost first.
    pub counts: &'a [f64],
    pub processors: f64,
}

impl Law {
    /// The results on `counts` processors at each level; most laws use only their product.
    pub fn evaluate(
        &self,
        given: &BTreeMap<String, Vec<f64>>,
        counts: &[f64],
    ) -> Result<Results, LawError> {
        let processors = counts.iter().product();
        if counts.iter().any(|&count| count < 1.0) || !Domain::Processors.contains(processors) {
            let domain = Domain::Processors;
            return Err(LawError::Outside { name: "threads", value: processors, domain });
        }
        let mut arguments = Arguments { values: BTreeMap::new(), counts, processors };
        for parameter in self.parameters {
            let Parameter { name, domain, .. } = *parameter;
            let values = given.get(name).map_or(parameter.default.as_slice(), Vec::as_slice);
            if values.is_empty() {
                return Err(LawError::Missing(name));
            }
            if let Some(&value) = values.iter().find(|&&value| !domain.contains(value)) {
                return Err(LawError::Outside { name, value, domain });
            }
            arguments.values.insert(name, values);
        }
        let results = (self.results)(&arguments)?;
        match results.iter().find(|(_, value)| !value.is_finite()) {
            Some((name, _)) => Err(arguments.undefined(Undefined::NotFinite(name))),
            None => Ok(results),
        }
    }
}

impl Parameter {
    pub(super) const SERIAL: Self = Self::new("serial", "f", Domain::Fraction);

    pub(super) const fn new(name: &'static str, symbol: &'static str, domain: Domain) -> Self {
        Self { name, symbol, domain, default: None, list: false }
    }

    pub(super) const fn or(self, default: f64) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(super) const fn list(self) -> Self {
        Self { list: true, ..self }
    }
}

impl Domain {
    fn contains(self, value: f64) -> bool {
        let range = match self {
            Self::Fraction => 0.0..=1.0,
            Self::Positive => f64::MIN_POSITIVE..=f64::MAX,
            Self::NotNegative => 0.0..=f64::MAX,
            Self::AtLeastOne => 1.0..=f64::MAX,
            Self::Any => f64::MIN..=f64::MAX,
            Self::Processors => 1.0..=MAX_PROCESSORS,
        };
        range.contains(&value)
    }
}

impl Arguments<'_> {
    /// Panics if the law did not declare `name`.
    pub(super) fn list(&self, name: &str) -> &[f64] {
        self.values[name]
    }

    pub(super) fn get(&self, name: &str) -> f64 {
        self.list(name)[0]
    }

    pub(super) fn undefined(&self, reason: Undefined) -> LawError {
        LawError::Undefined { processors: self.processors, reason }
    }

    /// The speedup and its efficiency, then `others`.
    pub(super) fn speedup(&self, speedup: f64, others: &[(&'static str, f64)]) -> Results {
        [&[("speedup", speedup), ("efficiency", speedup / self.processors)], others].concat()
    }

    /// The parallel fraction and the processors of each level, the outermost first.
    pub(super) fn levels(&self) -> Result<Vec<(f64, f64)>, LawError> {
        let fractions = self.list("parallel");
        if self.counts.len() > fractions.len() {
            return Err(self.undefined(Undefined::TooManyLevels));
        }
        let counts = self.counts.iter().copied().chain(std::iter::repeat(1.0));
        Ok(fractions.iter().copied().zip(counts).collect())
    }
}
