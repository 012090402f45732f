//! What a generated kernel must give, from interpreting its source on the host.

mod parse;
mod program;
mod run;
mod value;

pub use value::Type;

use crate::{Argument, Range};
use anyhow::{Context, Result, ensure};
use program::{Instruction, Space};
use run::Interpreter;
use value::Value;

/// This is a prime above any count of work-items, so that its multiples visit each of them once.
const SAMPLING_STRIDE: u64 = 2_654_435_761;

/// Some elements of a launch's outputs.
pub struct Reference(Vec<Element>);

struct Element {
    argument: usize,
    index: usize,
    kind: Type,
    value: Value,
}

impl Reference {
    /// Interprets the first work-item, the last, and as many scattered ones as `steps` allow.
    /// Barriers make those whole work-groups. Atomics on global memory need the whole launch.
    pub fn compute(
        source: &str,
        range: &Range,
        arguments: &[Argument<&[u32]>],
        steps: u64,
    ) -> Result<Self> {
        let program = parse::kernel(source)?;
        let has = |test: &dyn Fn(&Instruction) -> bool| program.instructions.iter().any(test);
        let has_barriers = has(&|instruction| matches!(instruction, Instruction::Barrier));
        let has_atomics = has(&|it| matches!(it, Instruction::Store { is_atomic: true, .. }));
        let team = range.local.filter(|_| has_barriers).unwrap_or([1; 3]);
        let teams = [0, 1, 2].map(|at| range.global[at] / team[at]);
        let count: u64 = teams.iter().product();
        let scattered = (1..count - 1).map(|at| 1 + at * SAMPLING_STRIDE % (count - 2));

        let mut interpreter = Interpreter::new(&program, arguments, steps);
        let mut settled = 0;
        for number in [0, count - 1].into_iter().take(count as usize).chain(scattered) {
            let corner = coordinates(number, teams);
            let member = |member| {
                let offset = coordinates(member, team);
                interpreter.work_item(range, [0, 1, 2].map(|at| corner[at] * team[at] + offset[at]))
            };
            let mut items: Vec<_> = (0..team.iter().product()).map(member).collect();
            if !interpreter.run_together(&mut items)? {
                settled = if has_atomics { 0 } else { settled };
                break;
            }
            settled = interpreter.journal.len();
        }
        let element = |place: &(usize, usize)| {
            let (array, value) = (program.arrays[place.0], interpreter.written[place]);
            let Space::Global { argument } = array.space else { return None };
            Some(Element { argument, index: place.1, kind: array.element, value })
        };
        Ok(Self(interpreter.journal[..settled].iter().filter_map(element).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check(&self, argument: usize, words: &[u32]) -> Result<()> {
        for Element { index, kind, value, .. } in self.0.iter().filter(|it| it.argument == argument)
        {
            let found = kind.read(words, *index).context("the buffer is too short")?;
            ensure!(
                value.agrees_with(found),
                "element {index} of argument {argument} is {found}, not {value}"
            );
        }
        Ok(())
    }
}

fn coordinates(number: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [number % width, number / width % height, number / width / height]
}

/// Evaluates an integer expression, such as `n * (m + 1)`.
pub fn evaluate(formula: &str, integers: &[(&str, u32)]) -> Result<usize> {
    let program = parse::formula(formula, integers.iter().map(|(name, _)| *name))?;
    let arguments: Vec<_> = integers.iter().map(|&(_, value)| Argument::Scalar(value)).collect();
    let mut interpreter = Interpreter::new(&program, &arguments, 2);
    let mut items = [interpreter.work_item(&Range { global: [1; 3], local: None }, [0; 3])];
    interpreter.run_together(&mut items)?;
    Ok(items[0].variables[program.variables.len() - 1].integer() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs two groups of four on `out = [10; 8]`, and gives `out` with 0 where it is not known.
    fn run(body: &str, steps: u64) -> Result<[i64; 8]> {
        let source =
            format!("__kernel void k(__global int *out) {{ int i = get_global_id(0); {body} }}");
        let arguments = [Argument::Buffer([10; 8].as_slice())];
        let range = Range { global: [8, 1, 1], local: Some([4, 1, 1]) };
        let reference = Reference::compute(&source, &range, &arguments, steps)?;
        let mut out = [0; 8];
        reference.0.iter().for_each(|element| out[element.index] = element.value.integer());
        Ok(out)
    }

    #[test]
    fn formulas_follow_the_rules_of_c() {
        for (formula, value) in [
            ("n * (m + 1) - 8 / 4 / 2", 27),
            ("1 << m + 1 | n & 1", 17),
            ("n > m && m >= 4 ? 1 : max(n % 4, -2)", 3),
            ("4294967295u + 3", 2),
            ("(int)(sqrt(6.25f) * m)", 7),
        ] {
            assert_eq!(evaluate(formula, &[("n", 7), ("m", 3)]).unwrap(), value, "{formula}");
        }
    }

    #[test]
    fn loops_branches_barriers_and_atomics_run() {
        let triangle = "if (i > 5) return; for (int k = 0; k <= i; k++) \
                        if (k & 1) out[i] += k; else out[i] -= 1;";
        assert_eq!(run(triangle, 999).unwrap(), [9, 10, 9, 12, 11, 16, 0, 0]);
        let reverse = "__local int t[4]; t[get_local_id(0)] = i; barrier(CLK_LOCAL_MEM_FENCE); \
                       out[i] = t[3 - get_local_id(0)];";
        assert_eq!(run(reverse, 999).unwrap(), [3, 2, 1, 0, 7, 6, 5, 4]);
        assert_eq!(run("atomic_add(&out[i & 1], i);", 999).unwrap()[..2], [22, 26]);
    }

    #[test]
    fn only_what_the_steps_settle_is_expected() {
        assert_eq!(run("out[i] = 1; out[i] = 2;", 10).unwrap(), [2, 0, 0, 0, 0, 0, 0, 2]);
        assert_eq!(run("atomic_add(&out[0], 1);", 10).unwrap(), [0; 8]);
    }

    #[test]
    fn an_access_out_of_bounds_is_an_error() {
        for body in ["out[i + 1] = 0;", "out[i] = out[i - 1];", "__local int t[2]; t[i] = 0;"] {
            assert!(run(body, 999).unwrap_err().to_string().contains("no element"), "{body}");
        }
    }
}
