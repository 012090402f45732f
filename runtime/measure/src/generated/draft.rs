//! A kernel while it is written, and the choices of style that every family shares.
//!
//! In a body, `$T` is the data's type, `$I` that of ids, `$K` that of loop counters, `$0` a zero
//! and `$f` the suffix of a real constant.

use super::kernel::{Buffer, Generated, Role};
use super::sizes::{Integer, Sizes};
use crate::reference::Type::{self, *};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// The usual work-group sizes in one, two and three dimensions. Zeros leave the choice to the
/// driver. These, and all the odds with which the generator draws, are tuned by judgement.
const GROUPS: [&[[usize; 3]]; 3] = [
    &[
        [256, 1, 1],
        [256, 1, 1],
        [256, 1, 1],
        [128, 1, 1],
        [64, 1, 1],
        [64, 1, 1],
        [32, 1, 1],
        [0; 3],
    ],
    &[
        [16, 16, 1],
        [16, 16, 1],
        [16, 16, 1],
        [32, 8, 1],
        [32, 8, 1],
        [32, 8, 1],
        [8, 8, 1],
        [64, 4, 1],
        [32, 4, 1],
        [128, 1, 1],
        [0; 3],
        [0; 3],
    ],
    &[[8, 8, 4], [32, 4, 2], [16, 4, 4], [32, 8, 1], [0; 3]],
];
/// A driver can choose well only among the divisors of the global size.
const DRIVERS_UNIT: usize = 32;
const FLOATS: [(&str, f32); 2] = [("alpha", 1.25), ("beta", 0.75)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// The extents are whole work-groups.
    None,
    If,
    Return,
}

pub struct Draft {
    random: Xoshiro256PlusPlus,
    pub element: Type,
    pub id: Type,
    pub guard: Guard,
    pub is_restrict: bool,
    pub sizes: Sizes,
    buffers: Vec<Buffer>,
    ids: Vec<&'static str>,
    conditions: Vec<String>,
    temporaries: usize,
}

impl Draft {
    /// Starts a kernel in the plainest style.
    pub fn plain(seed: u64) -> Self {
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            element: Float,
            id: Int,
            guard: Guard::None,
            is_restrict: false,
            sizes: Sizes::default(),
            buffers: Vec::new(),
            ids: Vec::new(),
            conditions: Vec::new(),
            temporaries: 0,
        }
    }

    pub fn varied(seed: u64) -> Self {
        let mut draft = Self::plain(seed);
        if draft.chance(0.36) {
            draft.element = draft.pick(&[Double, Double, Uint, Uint, Float4]);
        }
        draft.id = draft.pick(&[Int, Int, Int, Int, Uint, Size]);
        draft.guard = draft.pick(&[Guard::None, Guard::If, Guard::If, Guard::Return]);
        draft.is_restrict = draft.chance(0.3);
        draft.sizes.are_powers_of_two = draft.chance(0.45);
        draft
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).expect("there is a choice").clone()
    }

    /// Changes the element type to `float`, unless it is one of `elements`.
    pub fn allow(&mut self, elements: &[Type]) {
        if !elements.contains(&self.element) {
            self.element = Float;
        }
    }

    pub fn temporary(&mut self, stem: &str) -> String {
        self.temporaries += 1;
        format!("{stem}{}", self.temporaries)
    }

    /// Declares integer parameters that grow with the work. They are mostly equal, and otherwise
    /// differ by up to 16 to 1.
    pub fn extents(&mut self, names: &[&'static str]) {
        let (are_alike, unit) = (self.chance(0.6), self.pick(&[1, 4, 32]));
        for name in names {
            let rate = if are_alike { 1.0 } else { self.pick(&[0.25, 0.6, 1.0, 1.5, 4.0]) };
            self.sizes.integers.push((name, Integer::Extent { rate, unit }));
        }
    }

    pub fn fixed(&mut self, name: &'static str, choices: &[usize]) -> usize {
        let value = self.pick(choices);
        self.sizes.integers.push((name, Integer::Fixed(value)));
        value
    }

    /// Keeps an extent a multiple of a power of two.
    pub fn align(&mut self, extent: &str, multiple: usize) {
        for (name, integer) in &mut self.sizes.integers {
            if let (true, Integer::Extent { unit, .. }) = (*name == extent, integer) {
                *unit = multiple.max(*unit);
            }
        }
    }

    pub fn buffer(&mut self, name: &'static str, element: Type, length: &str, role: Role) {
        self.buffers.push(Buffer { name, element, length: length.into(), role });
    }

    pub fn input(&mut self, name: &'static str, length: &str) {
        self.buffer(name, self.element, length, Role::Input);
    }

    pub fn output(&mut self, name: &'static str, length: &str) {
        self.buffer(name, self.element, length, Role::Output);
    }

    pub fn indices(&mut self, name: &'static str, length: &str, below: &str, are_near: bool) {
        self.buffer(name, Int, length, Role::Indices { below: below.into(), are_near });
    }

    /// Gives each dimension an id and its bound, in work-groups of a usual size.
    pub fn launch(&mut self, dimensions: &[(&'static str, &str)]) {
        let group = self.pick(GROUPS[dimensions.len() - 1]);
        self.launch_in(dimensions, (group != [0; 3]).then_some(group));
    }

    /// Launches over rows `i` and columns `j`. Neighbouring work-items mostly share a row.
    pub fn launch_grid(&mut self, rows: &str, columns: &str) {
        match self.chance(0.8) {
            true => self.launch(&[("j", columns), ("i", rows)]),
            false => self.launch(&[("i", rows), ("j", columns)]),
        }
    }

    /// Launches without a guard, as one would keep some work-items from a barrier.
    pub fn launch_whole(&mut self, dimensions: &[(&'static str, &str)], group: [usize; 3]) {
        self.guard = Guard::None;
        self.launch_in(dimensions, Some(group));
    }

    pub fn launch_in(&mut self, dimensions: &[(&'static str, &str)], local: Option<[usize; 3]>) {
        self.sizes.local = local;
        for (at, &(id, bound)) in dimensions.iter().enumerate() {
            self.ids.push(id);
            self.sizes.global.push(bound.into());
            match (local, self.guard) {
                (None, _) => self.align(bound, DRIVERS_UNIT),
                (Some(local), Guard::None) => self.align(bound, local[at]),
                _ => {}
            }
            if self.guard != Guard::None {
                self.require(format!("{id} < {bound}"));
            }
        }
    }

    /// Adds a comparison to the guard.
    pub fn require(&mut self, comparison: impl Into<String>) {
        self.conditions.push(comparison.into());
    }

    /// Keeps an id `margin` from both ends.
    pub fn interior(&mut self, id: &str, bound: &str, margin: impl std::fmt::Display) {
        self.conditions.retain(|condition| *condition != format!("{id} < {bound}"));
        self.require(format!("{id} >= {margin}"));
        self.require(format!("{id} < {bound} - {margin}"));
    }

    /// `work` is a formula that grows as the run time does.
    pub fn finish(mut self, name: String, work: &str, body: &str) -> Generated {
        self.sizes.work = work.into();
        let floats: Vec<_> = FLOATS.into_iter().filter(|(name, _)| body.contains(name)).collect();
        let restrict = if self.is_restrict { "restrict " } else { "" };
        let buffers = self.buffers.iter().map(|Buffer { name, element, role, .. }| {
            let constant = if *role == Role::Output { "" } else { "const " };
            format!("__global {constant}{} *{restrict}{name}", element.name())
        });
        let parameters: Vec<_> = buffers
            .chain(floats.iter().map(|(name, _)| format!("float {name}")))
            .chain(self.sizes.integers.iter().map(|(name, _)| format!("int {name}")))
            .collect();
        let id = |(at, id)| format!("$I {id} = get_global_id({at});\n");
        let ids: String = self.ids.iter().enumerate().map(id).collect();
        let pragma = match self.element {
            Double => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
            _ => "",
        };
        let (parameters, body) = (parameters.join(", "), self.guarded(body));
        let text = format!("{pragma}__kernel void {name}({parameters}) {{\n{ids}{body}\n}}");
        let source = indent(&self.fill_in(&text));
        let floats = floats.into_iter().map(|(_, value)| value).collect();
        Generated { name, source, buffers: self.buffers, floats, sizes: self.sizes }
    }

    fn guarded(&self, body: &str) -> String {
        const OPPOSITES: [(&str, &str); 4] =
            [(" < ", " >= "), (" >= ", " < "), (" <= ", " > "), (" == ", " != ")];
        let negate = |condition: &String| {
            let found = OPPOSITES.into_iter().find(|(symbol, _)| condition.contains(symbol));
            let (symbol, opposite) = found.expect("a guard compares");
            condition.replace(symbol, opposite)
        };
        match self.guard {
            _ if self.conditions.is_empty() => body.into(),
            Guard::Return => {
                let outside = Vec::from_iter(self.conditions.iter().map(negate)).join(" || ");
                format!("if ({outside}) return;\n{body}")
            }
            _ => format!("if ({}) {{\n{body}\n}}", self.conditions.join(" && ")),
        }
    }

    fn fill_in(&mut self, text: &str) -> String {
        let counter = if self.chance(0.5) { self.id } else { Int };
        let zero = match self.element {
            Uint => "0u",
            Float4 => "(float4)(0.0f)",
            _ => "0.0$f",
        };
        let suffix = if self.element == Double { "" } else { "f" };
        let types = [("$T", self.element), ("$I", self.id), ("$K", counter)];
        let fills = types.map(|(mark, kind)| (mark, kind.name()));
        let fills = fills.into_iter().chain([("$0", zero), ("$f", suffix)]);
        fills.fold(text.into(), |text, (mark, fill)| text.replace(mark, fill))
    }
}

/// Writes the head of a `for` loop that counts from 0.
pub fn count(counter: &str, bound: impl std::fmt::Display) -> String {
    format!("for ($K {counter} = 0; {counter} < {bound}; {counter}++)")
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let line = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(line).collect()
}
