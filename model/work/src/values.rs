//! Gives a formula's parameters their values.

use crate::gpu::UNTOLD_ARGUMENT;
use crate::program::Parameter;
use crate::{Formula, Launch, Scalar, ScalarType};

/// A launch whose values have been looked up. It need not be one that a device takes.
#[derive(Clone)]
pub(crate) struct Values<'l> {
    pub formula: &'l Formula,
    /// This gives the offset, the trips and the branches' shares.
    pub launch: &'l Launch,
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// The position and the value of each argument that the formula needs.
    pub arguments: Vec<(u32, Scalar)>,
}

impl Values<'_> {
    #[inline]
    pub fn of(&self, parameter: Parameter) -> f64 {
        let size = |sizes: [u64; 3], at: u8| sizes[usize::from(at)] as f64;
        let needed = |position| self.arguments.iter().find(|it| it.0 == position).map(|it| it.1);
        let stated = |position| self.launch.argument(self.formula.argument(position)?);
        let given = |position| {
            needed(position).or_else(|| stated(position)).unwrap_or(UNTOLD_ARGUMENT.into())
        };
        let whole = |position| match given(position) {
            Scalar::Whole(whole) => whole,
            _ => 0,
        };
        let fraction = |position| {
            let part = self.formula.argument(position).and_then(|it| it.part.as_ref());
            let real = given(position).to_f64();
            let is_float = part.is_some_and(|part| part.ty == ScalarType::Float);
            Scalar::fraction(
                if is_float { f64::from(real as f32) } else { real }.clamp(-1e60, 1e60),
            )
        };
        match parameter {
            Parameter::Global(at) => size(self.global, at),
            Parameter::Local(at) => size(self.local, at),
            Parameter::Groups(at) => (size(self.global, at) / size(self.local, at)).ceil(),
            Parameter::Offset(at) => size(self.launch.offset.unwrap_or_default().0, at),
            Parameter::Argument { position, is_unsigned: false, .. } => whole(position) as f64,
            Parameter::Argument { position, bits, is_unsigned }
            | Parameter::Cast { position, bits, is_unsigned } => {
                Scalar::low_bits(whole(position), bits, is_unsigned) as f64
            }
            Parameter::Numerator(position) => fraction(position).0,
            Parameter::Denominator(position) => fraction(position).1,
            guessed => self.launch.guess(guessed),
        }
    }
}
