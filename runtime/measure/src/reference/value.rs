//! OpenCL C's numbers and arithmetic, as far as the generated kernels use them.

use anyhow::{Context, Result, bail};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int,
    Uint,
    Size,
    Float,
    Double,
    Float4,
}

impl Type {
    const ALL: [Self; 6] =
        [Self::Int, Self::Uint, Self::Size, Self::Float, Self::Double, Self::Float4];

    pub fn name(self) -> &'static str {
        ["int", "uint", "size_t", "float", "double", "float4"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn words(self) -> usize {
        [1, 1, 2, 1, 2, 4][self as usize]
    }

    /// Reads the element at `index` of a buffer of this type.
    pub fn read(self, buffer: &[u32], index: usize) -> Option<Value> {
        let words = buffer.get(index.checked_mul(self.words())?..)?.get(..self.words())?;
        let wide = || u64::from(words[0]) | u64::from(words[1]) << 32;
        Some(match self {
            Self::Int => Value::Integer((words[0] as i32).into()),
            Self::Uint => Value::Unsigned(words[0]),
            Self::Size => Value::Integer(wide() as i64),
            Self::Float => Value::Real(f32::from_bits(words[0]).into()),
            Self::Double => Value::Real(f64::from_bits(wide())),
            Self::Float4 => Value::Vector(std::array::from_fn(|lane| f32::from_bits(words[lane]))),
        })
    }
}

/// A `float` is rounded only when it is stored, much as by a fused multiply-add.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    Integer(i64),
    Unsigned(u32),
    Real(f64),
    Vector([f32; 4]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    Power,
}

impl Value {
    pub fn integer(self) -> i64 {
        match self {
            Self::Integer(value) => value,
            Self::Unsigned(value) => value.into(),
            _ => self.real() as i64,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Real(value) => value,
            Self::Vector(lanes) => lanes[0].into(),
            _ => self.integer() as f64,
        }
    }

    pub fn lanes(self) -> [f32; 4] {
        if let Self::Vector(lanes) = self { lanes } else { [self.real() as f32; 4] }
    }

    pub fn convert(self, to: Type) -> Self {
        match to {
            Type::Int => Self::Integer((self.integer() as i32).into()),
            Type::Uint => Self::Unsigned(self.integer() as u32),
            Type::Size => Self::Integer(self.integer()),
            Type::Float => Self::Real((self.real() as f32).into()),
            Type::Double => Self::Real(self.real()),
            Type::Float4 => Self::Vector(self.lanes()),
        }
    }

    pub fn apply(self, operator: Operator, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::Vector(_), _) | (_, Self::Vector(_)) => {
                let mut lanes = self.lanes();
                for (lane, other) in lanes.iter_mut().zip(other.lanes()) {
                    *lane = on_reals(operator, (*lane).into(), other.into())?.real() as f32;
                }
                Self::Vector(lanes)
            }
            (Self::Real(_), _) | (_, Self::Real(_)) => {
                on_reals(operator, self.real(), other.real())?
            }
            (Self::Integer(left), Self::Integer(right)) => {
                Self::Integer(on_integers(operator, left, right)?)
            }
            _ => Self::Unsigned(on_integers(operator, self.integer(), other.integer())? as u32),
        })
    }

    /// True if a device's result equals this value, allowing for rounding.
    pub fn agrees_with(self, found: Self) -> bool {
        let is_close =
            |expected: f64, found: f64| (found - expected).abs() <= 1e-3 * expected.abs().max(1.0);
        match self {
            Self::Real(expected) => is_close(expected, found.real()),
            Self::Vector(lanes) => {
                lanes.into_iter().zip(found.lanes()).all(|(a, b)| is_close(a.into(), b.into()))
            }
            _ => self == found,
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Vector(lanes) => write!(f, "{lanes:?}"),
            _ => write!(f, "{}", self.real()),
        }
    }
}

fn on_reals(operator: Operator, left: f64, right: f64) -> Result<Value> {
    Ok(Value::Real(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
        Operator::Power => left.powf(right),
        _ => return compare(operator, left, right).map(Value::Integer),
    }))
}

fn on_integers(operator: Operator, left: i64, right: i64) -> Result<i64> {
    Ok(match operator {
        Operator::Or => (left != 0 || right != 0).into(),
        Operator::And => (left != 0 && right != 0).into(),
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::BitAnd => left & right,
        Operator::ShiftLeft => left << right,
        Operator::ShiftRight => left >> right,
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Divide => left.checked_div(right).context("a division by zero")?,
        Operator::Remainder => left.checked_rem(right).context("a division by zero")?,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
        _ => compare(operator, left, right)?,
    })
}

fn compare<T: PartialOrd>(operator: Operator, left: T, right: T) -> Result<i64> {
    Ok(i64::from(match operator {
        Operator::Equal => left == right,
        Operator::Unequal => left != right,
        Operator::Less => left < right,
        Operator::AtMost => left <= right,
        Operator::Greater => left > right,
        Operator::AtLeast => left >= right,
        _ => bail!("{operator:?} does not apply to this type"),
    }))
}
