//! The arithmetic inside a kernel, from none to much.
//!
//! Inputs are positive and below 2. Every step keeps its value finite and far from underflow, and
//! only inputs decide a branch, so a device's rounding cannot change a result by much.

use super::draft::Draft;
use crate::reference::Type::{Double, Float, Float4, Uint};

/// Statements, and an expression that may use what they declare.
pub struct Term {
    pub setup: String,
    pub value: String,
}

impl From<String> for Term {
    fn from(value: String) -> Self {
        Self { setup: String::new(), value }
    }
}

#[derive(Clone, Copy)]
pub enum Intensity {
    MultiplyAdds(usize),
    Divisions(usize),
    Special(usize),
}

impl Draft {
    pub fn constant(&mut self) -> String {
        match self.element {
            Uint => format!("{}u", self.pick(&[3, 5, 9, 17, 31, 101])),
            _ => format!("{}$f", self.pick(&["0.2", "0.25", "0.3", "0.45", "0.5", "0.6", "0.8"])),
        }
    }

    /// Draws a constant, or a scalar argument.
    pub fn factor(&mut self, argument: &str) -> String {
        if self.element != Uint && self.chance(0.6) { argument.into() } else { self.constant() }
    }

    /// Gives a condition that holds for half of all inputs.
    pub fn coin(&self, input: &str) -> String {
        match self.element {
            Float => format!("{input} > 1.5f"),
            Double => format!("{input} > 0.125"),
            Float4 => format!("{input}.x > 1.5f"),
            _ => format!("({input} & 64) == 0"),
        }
    }

    /// Sums the operands, with or without weights.
    pub fn weighted_sum(&mut self, operands: &[String]) -> String {
        if self.chance(0.4) {
            return format!("{} * ({})", self.factor("alpha"), operands.join(" + "));
        }
        let weighted = operands.iter().map(|operand| format!("{} * {operand}", self.constant()));
        Vec::from_iter(weighted).join(" + ")
    }

    /// Draws one of the cheap ways to use each operand once.
    pub fn combine(&mut self, operands: &[String]) -> String {
        match (operands, self.pick(&[0, 1, 2, 3])) {
            ([only], 0 | 1) => only.clone(),
            ([first, second], 0) if self.element != Uint => format!("{first} / {second}"),
            ([first, rest @ ..], 1) => format!("{first} - {}", rest.join(" * ")),
            ([first, rest @ ..], 2) if !rest.is_empty() => {
                format!("{} * {first} + {}", self.factor("alpha"), rest.join(" + "))
            }
            _ => self.weighted_sum(operands),
        }
    }

    /// Draws the term that a loop adds up, which is mostly the product of its operands.
    pub fn summand(&mut self, operands: &[String]) -> Term {
        match (operands, self.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 3, 3])) {
            ([first, second], 2) => {
                let apart = self.temporary("d");
                let setup = format!("$T {apart} = {first} - {second};");
                let is_absolute = matches!(self.element, Float | Double) && self.chance(0.3);
                let value = match is_absolute {
                    true => format!("fabs({apart})"),
                    false => format!("{apart} * {apart}"),
                };
                Term { setup, value }
            }
            (_, 1) => format!("{} * {}", self.factor("alpha"), operands.join(" * ")).into(),
            (_, 3) => self.elaborate(operands.join(" * "), &operands[0], 1),
            _ => operands.join(" * ").into(),
        }
    }

    /// With this probability, more arithmetic follows on `value`.
    pub fn perhaps_elaborate(&mut self, probability: f64, value: String, input: &str) -> Term {
        let weight = self.pick(&[1, 1, 2, 4]);
        if self.chance(probability) { self.elaborate(value, input, weight) } else { value.into() }
    }

    /// Goes on from `value` with steps that use `input`, perhaps on two sides of a branch.
    pub fn elaborate(&mut self, value: String, input: &str, weight: usize) -> Term {
        let (x, v) = (self.temporary("x"), self.temporary("v"));
        let side = |draft: &mut Self| {
            let intensity = draft.intensity(weight);
            draft.steps(intensity, &v, &x)
        };
        let first = side(self);
        let steps = match self.pick(&[0, 0, 0, 0, 1, 2]) {
            1 => format!("if ({}) {{\n{first}}}", self.coin(&x)),
            2 => format!("if ({}) {{\n{first}}} else {{\n{}}}", self.coin(&x), side(self)),
            _ => first,
        };
        Term { setup: format!("$T {x} = {input};\n$T {v} = {value};\n{steps}"), value: v }
    }

    pub fn intensity(&mut self, weight: usize) -> Intensity {
        use Intensity::*;
        let (few, many) = (MultiplyAdds(2 * weight), MultiplyAdds(8 * weight));
        self.pick(&[few, many, Divisions(weight), Special(weight), Special(weight)])
    }

    /// Writes statements that update `v` from `x`. Repeating them does not make `v` grow
    /// exponentially.
    pub fn steps(&mut self, intensity: Intensity, v: &str, x: &str) -> String {
        use Intensity::*;
        let (MultiplyAdds(count) | Divisions(count) | Special(count)) = intensity;
        let step = |_| {
            let c = self.constant();
            let choices = match (intensity, self.element) {
                (Divisions(_), Uint) => {
                    vec![format!("{v} / ({x} % 256u + 1u) + {x}"), format!("{v} % {x} * {c} + {x}")]
                }
                (_, Uint) => vec![format!("{v} * {c} + {x}"), format!("({v} ^ ({v} >> 7)) + {x}")],
                (MultiplyAdds(_), _) => vec![format!("{v} * {c} + {x}")],
                (Divisions(_), _) | (_, Float4) => vec![format!("({v} + {c}) / ({x} + 1.5$f)")],
                // CUDA without its toolkit has no other function of a double.
                (_, Double) => vec![format!("sqrt({v} * {v} * {c} + {x})")],
                _ => vec![
                    format!("sqrt({v} * {v} * {c} + {x})"),
                    format!("sqrt(fabs({v}) + {x})"),
                    format!("rsqrt({v} * {v} + {x})"),
                    format!("exp(-{c} * fmin(fabs({v}), 9.0f)) + {x}"),
                    format!("exp({c} * {x}) + {c} * {v}"),
                    format!("log(fabs({v}) + {x} + 1.0f)"),
                    format!("{c} * sin(fmin({v}, 9.0f)) + {x}"),
                    format!("{c} * {v} + cos({c} * {x})"),
                    format!("pow(fabs({v}) + {x}, {c})"),
                ],
            };
            format!("{v} = {};\n", self.pick(&choices))
        };
        (0..count).map(step).collect()
    }

    /// Stores a term, or updates the target with it.
    pub fn assign(&mut self, target: &str, Term { setup, value }: Term) -> String {
        match self.pick(&[0, 0, 0, 1, 2]) {
            0 => format!("{setup}\n{target} = {value};"),
            1 => format!("{setup}\n{target} += {value};"),
            _ => format!("{setup}\n{target} = {target} - {} * ({value});", self.factor("beta")),
        }
    }

    /// Writes nested loops that add each term to its target: in a register, or in the buffer
    /// itself.
    pub fn accumulate(&mut self, loops: &[String], sums: Vec<(&str, Term)>) -> String {
        let is_in_buffer = self.chance(0.45);
        let [mut before, mut inside, mut after] = [const { String::new() }; 3];
        for (target, Term { setup, value }) in sums {
            let sum = if is_in_buffer { target.into() } else { self.temporary("sum") };
            let beta = self.factor("beta");
            before += &match (is_in_buffer, self.pick(&[0, 1, 2])) {
                (false, _) => format!("$T {sum} = $0;\n"),
                (_, 0) => format!("{sum} = $0;\n"),
                (_, 1) => format!("{sum} *= {beta};\n"),
                _ => String::new(),
            };
            inside += &format!("{setup}\n{sum} += {value};\n");
            after += &match self.pick(&[0, 0, 0, 0, 1, 2, 3]) {
                1 => format!("{target} = {sum} / {beta};\n"),
                2 if matches!(self.element, Float | Double) => {
                    format!("{target} = sqrt(fabs({sum}));\n")
                }
                _ if is_in_buffer => String::new(),
                3 => format!("{target} = {sum} + {beta} * {target};\n"),
                _ => format!("{target} = {sum};\n"),
            };
        }
        let nest = loops.iter().rfold(inside, |body, head| format!("{head} {{\n{body}}}\n"));
        format!("{before}{nest}{after}")
    }
}
