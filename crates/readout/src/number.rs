//! A printed number and its resolution.

use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    /// The value of one unit in the last printed digit.
    pub resolution: f64,
}

impl Number {
    pub fn scale(self, factor: f64) -> Self {
        Self { value: self.value * factor, resolution: self.resolution * factor }
    }
}

/// The decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "point" => Ok(Self::Point),
            "comma" => Ok(Self::Comma),
            _ => Err("expected one of: point, comma"),
        }
    }
}

/// A numeric literal under each decimal mark that can parse it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Literal {
    /// The number, and the decimal mark that it implies, if any.
    Unambiguous(Number, Option<Decimal>),
    /// Such as `1,234`.
    Ambiguous { point: Number, comma: Number },
}

impl Literal {
    pub fn resolve(self, decimal: Decimal) -> Number {
        match (self, decimal) {
            (Self::Unambiguous(number, _), _)
            | (Self::Ambiguous { point: number, .. }, Decimal::Point)
            | (Self::Ambiguous { comma: number, .. }, Decimal::Comma) => number,
        }
    }

    /// The interpretation that is an integer, under `decimal` if both are.
    pub fn to_integer(self, decimal: Decimal) -> Option<f64> {
        let values = [decimal, Decimal::Point, Decimal::Comma].map(|mark| self.resolve(mark).value);
        values.into_iter().find(|value| value.fract() == 0.0)
    }

    /// None for `1,234`. A single point, as in `1.234`, is a decimal mark.
    pub fn to_number(self) -> Option<Number> {
        match self {
            Self::Unambiguous(number, _) => Some(number),
            Self::Ambiguous { point, comma } => (point.value < comma.value).then_some(point),
        }
    }
}

/// Which decimal marks the literals of one table imply.
#[derive(Debug, Default, Clone, Copy)]
pub struct DecimalEvidence {
    has_points: bool,
    has_commas: bool,
    has_large_integers: bool,
}

impl DecimalEvidence {
    pub fn add(&mut self, literal: Literal) {
        if let Literal::Unambiguous(number, mark) = literal {
            self.has_points |= mark == Some(Decimal::Point);
            self.has_commas |= mark == Some(Decimal::Comma);
            self.has_large_integers |= mark.is_none() && number.value >= 100.0;
        }
    }

    pub fn get_implied_mark(self) -> Option<Decimal> {
        let mark = if self.has_points { Decimal::Point } else { Decimal::Comma };
        (self.has_points != self.has_commas).then_some(mark)
    }

    /// Resolves a literal where no mark is implied, or returns its values with a decimal point and
    /// with a decimal comma. `default_mark` is the mark that the table's delimiter suggests.
    pub fn resolve(
        self,
        literal: Literal,
        default_mark: Option<Decimal>,
    ) -> Result<Number, [f64; 2]> {
        let Literal::Ambiguous { point, comma } = literal else {
            return Ok(literal.resolve(Decimal::Point));
        };
        // 1.234 beside 987 in a semicolon file is as likely a thousand as a fraction.
        let is_contradicted = (self.has_points && self.has_commas)
            || (default_mark.is_some() && self.has_large_integers);
        // The interpretation as a fraction is the smaller one.
        match point.value.abs() < comma.value.abs() {
            true if !is_contradicted => Ok(point),
            false if !is_contradicted && default_mark == Some(Decimal::Comma) => Ok(comma),
            _ => Err([point.value, comma.value]),
        }
    }
}

fn is_group_space(c: char) -> bool {
    matches!(c, ' ' | '\'' | '’' | '_' | '\u{a0}' | '\u{202f}' | '\u{2009}')
}

/// Parses the literal that `text` starts with, such as `-0,52`, `1,234.5`, `8 500` or Fortran's
/// `5.2D-01`, and returns the remaining text. Commas and spaces are part of the literal only within
/// the first `delimited_length` bytes, because later ones may separate columns.
pub fn parse_literal(text: &str, delimited_length: usize) -> Option<(Literal, &str)> {
    // Fast path: most counts and sizes are plain digits.
    if let Ok(integer) = text.parse::<u32>() {
        let number = Number { value: integer.into(), resolution: 1.0 };
        return Some((Literal::Unambiguous(number, None), ""));
    }
    let sign = if text.starts_with(['-', '−']) { -1.0 } else { 1.0 };
    let start = text.len() - text.strip_prefix(['-', '−', '+']).unwrap_or(text).len();
    let is_mantissa = |&(offset, c): &(usize, char)| {
        let rest = &text[start + offset + c.len_utf8()..];
        let digit_follows = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_delimited = start + offset < delimited_length;
        match c {
            '0'..='9' => true,
            '.' => digit_follows || is_delimited || parse_exponent(rest).is_some(),
            _ => (c == ',' || is_group_space(c)) && digit_follows && is_delimited,
        }
    };
    let end = text[start..].char_indices().find(|pair| !is_mantissa(pair));
    let (mantissa, rest) = text[start..].split_at(end.map_or(text.len() - start, |pair| pair.0));
    let (exponent, rest) = parse_exponent(rest).unwrap_or((0, rest));
    let parse = |mark, group| {
        let number = parse_mantissa(mantissa, exponent, mark, group)?;
        Some(Number { value: sign * number.value, ..number })
    };
    let literal = if mantissa.contains(['.', ',']) {
        match (parse('.', ','), parse(',', '.')) {
            (Some(point), Some(comma)) => Literal::Ambiguous { point, comma },
            (Some(number), None) => Literal::Unambiguous(number, Some(Decimal::Point)),
            (None, number) => Literal::Unambiguous(number?, Some(Decimal::Comma)),
        }
    } else {
        Literal::Unambiguous(parse('.', ',')?, None)
    };
    Some((literal, rest))
}

fn parse_exponent(text: &str) -> Option<(i16, &str)> {
    let signed = text.strip_prefix(['e', 'E', 'd', 'D'])?;
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((signed[..signed.len() - rest.len()].parse().ok()?, rest))
}

/// `mark` is the decimal mark, and `group` separates thousands.
fn parse_mantissa(mantissa: &str, exponent: i16, mark: char, group: char) -> Option<Number> {
    let (integer, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_separator = |c| c == group || is_group_space(c);
    let is_grouped = || {
        let mut groups = integer.split(is_separator);
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
            && groups.all(|group| group.len() == 3 && exponent == 0)
    };
    if !is_digits(fraction) || !(is_digits(integer) || is_grouped()) {
        return None;
    }
    let value = if mark == '.' && exponent == 0 && is_digits(integer) {
        mantissa.parse()
    } else {
        format!("{}.{fraction}e{exponent}", integer.replace(is_separator, "")).parse()
    };
    let resolution = 10_f64.powi(i32::from(exponent) - fraction.len() as i32);
    Some(Number { value: value.ok()?, resolution })
}
