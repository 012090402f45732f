//! A kernel's arguments, and the values that a launch gives them.

use crate::{Scalar, ScalarType};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Fields, lanes and the like are numbered from here, beyond any kernel's own arguments.
pub const FIRST_PART: u32 = 1 << 16;

/// A pointer that is only known not to be null is given this size, which confines nothing.
pub const ANY_SIZE: u64 = 1 << 62;

/// A value that a launch can give: a scalar argument, or a part of any argument.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub position: u32,
    /// This is `argN` where the compiler dropped the name.
    pub name: String,
    /// The width of an argument that is an integer as a whole.
    pub bits: Option<u8>,
    /// True if the source declares that integer as signed. Only OpenCL C tells.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_signed: bool,
    /// Any other value that the formula can read has this. A launch need not give it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The position of the argument that it belongs to.
    pub of: u32,
    pub place: PartPlace,
    #[serde(rename = "type")]
    pub ty: ScalarType,
    /// Its name without debug information, such as `p.0` for `p.n`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartPlace {
    /// It lies at this offset in the argument's own bytes.
    Within(u64),
    /// It lies at this offset in the buffer that the argument points to.
    Behind(u64),
    /// It is the size in bytes of the argument's buffer or local memory. A null pointer has 0.
    Size,
    /// It is the size of the buffer whose pointer lies at this offset in the argument.
    SizeWithin(u64),
    /// It is the size of the buffer whose pointer lies at this offset in the argument's buffer.
    SizeBehind(u64),
    /// It is an image's width, height, depth or number of layers.
    ImageSize(u8),
    PixelBytes,
}

/// What a program passes for one argument.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Passed<'b> {
    Value(&'b [u8]),
    /// The value of a float or a double, whichever the kernel takes.
    Real(f64),
    /// A buffer begins with these bytes.
    Contents(&'b [u8]),
    /// A buffer or local memory has this many bytes, and a null pointer has none.
    Memory(u64),
    Image {
        sizes: [u64; 4],
        pixel_bytes: u64,
    },
}

impl Argument {
    /// False where the compiler dropped its name.
    pub fn is_named(&self) -> bool {
        self.name.strip_prefix("arg").is_none_or(|number| number.parse() != Ok(self.position))
    }

    /// Gives its value, if it is a part of what was `passed` at `position`.
    pub fn value_in(&self, position: u32, passed: Passed) -> Option<ArgumentValue> {
        let part = self.part.as_ref().filter(|part| part.of == position)?;
        let value = match (part.place, passed) {
            (PartPlace::Within(_), Passed::Real(real)) if self.position == position => real.into(),
            (PartPlace::Within(offset), Passed::Value(bytes))
            | (PartPlace::Behind(offset), Passed::Contents(bytes)) => {
                part.ty.read(bytes.get(usize::try_from(offset).ok()?..)?)?
            }
            (PartPlace::Size, Passed::Memory(bytes)) => bytes.into(),
            (PartPlace::Size, Passed::Image { sizes, pixel_bytes }) => {
                sizes.iter().fold(pixel_bytes, |all, &size| all.saturating_mul(size.max(1))).into()
            }
            (PartPlace::ImageSize(axis), Passed::Image { sizes, .. }) => {
                (*sizes.get(usize::from(axis))?).into()
            }
            (PartPlace::PixelBytes, Passed::Image { pixel_bytes, .. }) => pixel_bytes.into(),
            _ => return None,
        };
        let key = ArgumentKey::Position(self.position);
        value.to_f64().is_finite().then_some(ArgumentValue { key, value })
    }
}

/// It is written as `NAME=VALUE` or `POSITION=VALUE`.
#[derive(Debug, Clone, PartialEq)]
pub struct ArgumentValue {
    pub key: ArgumentKey,
    pub value: Scalar,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ArgumentKey {
    Position(u32),
    Name(String),
}

impl ArgumentKey {
    #[inline]
    pub fn is_for(&self, argument: &Argument) -> bool {
        let alias = || argument.part.as_ref()?.alias.as_ref();
        match self {
            Self::Position(own) => *own == argument.position,
            Self::Name(own) => *own == argument.name || Some(own) == alias(),
        }
    }

    /// True if it names an element of this buffer. The formula lists only
    /// those that the kernel reads.
    pub(crate) fn is_part_of(&self, argument: &Argument) -> bool {
        let Self::Name(own) = self else { return false };
        let rest = own.strip_prefix(&argument.name).filter(|_| argument.bits.is_none());
        rest.is_some_and(|rest| rest.starts_with('[') && argument.part.is_some())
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
        Self::parse_list_by(text, |number| Ok(number.to_owned()))
    }

    /// `respell` turns each number into the spelling that the command takes.
    pub(crate) fn parse_list_by(
        text: &str,
        respell: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Vec<Self>, String> {
        let tight = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let items = tight
            .split(|c: char| c.is_whitespace() || c == ';')
            .map(|item| item.trim_end_matches(','));
        let parse = |item: &str| match item.split_once('=') {
            Some((name, number)) => format!("{name}={}", respell(number)?).parse(),
            None => item.parse(),
        };
        let all: Vec<Self> =
            items.filter(|item| !item.is_empty()).map(parse).collect::<Result<_, _>>()?;
        Self::refuse_repeats(&all).map(|()| all)
    }

    pub fn refuse_repeats(all: &[Self]) -> Result<(), String> {
        let mut seen = std::collections::BTreeSet::new();
        match all.iter().find(|it| !seen.insert(&it.key)) {
            Some(again) => Err(format!("argument '{}' is given twice", again.key)),
            None => Ok(()),
        }
    }
}

impl FromStr for ArgumentValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or_else(|| {
            format!("'{text}' is not an argument's value; write NAME=VALUE or POSITION=VALUE, such as n=1024")
        })?;
        let value = value.trim().parse().map_err(|cause| format!("in '{text}', {cause}"))?;
        Ok(Self { key: name.trim().into(), value })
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
