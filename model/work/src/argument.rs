//! The value that a launch gives a scalar argument.

use devmap_files::parse_count;
use std::fmt;
use std::str::FromStr;

/// It is written as `NAME=VALUE` or `POSITION=VALUE`.
#[derive(Debug, Clone, PartialEq)]
pub struct ArgumentValue {
    pub key: ArgumentKey,
    pub value: f64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArgumentKey {
    Position(u32),
    Name(String),
}

impl ArgumentKey {
    /// True if it names the argument with this position and name.
    pub fn is_for(&self, position: u32, name: &str) -> bool {
        match self {
            Self::Position(own) => *own == position,
            Self::Name(own) => own == name,
        }
    }
}

impl From<&str> for ArgumentKey {
    fn from(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Position)
    }
}

impl fmt::Display for ArgumentKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position(position) => position.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl ArgumentValue {
    /// Reads any number of values, as in `n=64 m=3`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let tight = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let items = tight
            .split(|c: char| c.is_whitespace() || c == ';')
            .map(|item| item.trim_end_matches(','));
        items.filter(|item| !item.is_empty()).map(str::parse).collect()
    }
}

impl FromStr for ArgumentValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or_else(|| {
            format!("'{text}' is not an argument's value; write NAME=VALUE or POSITION=VALUE, such as n=1024")
        })?;
        let value = value.trim();
        let (sign, digits) =
            value.strip_prefix(['-', '\u{2212}']).map_or((1.0, value), |rest| (-1.0, rest));
        let whole = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => parse_count(digits).ok(),
        };
        let number =
            whole.map(|whole| whole as f64).or_else(|| digits.trim_end_matches('f').parse().ok());
        match number.filter(|number| number.is_finite() && *number >= 0.0) {
            Some(number) => Ok(Self { key: name.trim().into(), value: sign * number + 0.0 }),
            None => Err(format!("'{value}' in '{text}' is not a number")),
        }
    }
}

impl fmt::Display for ArgumentValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

#[test]
fn any_kind_of_space_parts_arguments() {
    assert_eq!(ArgumentValue::parse_list("n = 64\u{a0}m=3,\r\nk=1").map(|all| all.len()), Ok(3));
}
