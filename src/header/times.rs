//! `devmap_time_KERNEL`: a work formula and a machine's formula, as one C function.

use super::bands::{Band, bands};
use super::code::{Code, Expr, Interval, literal, write};
use super::names::{comment, is_in_name, words};
use devmap_machine::{Copies, PredictionError, Predictor, margin};
use devmap_model::PerDevice;
use devmap_work::gpu::{Grid, UNTOLD_ARGUMENT};
use devmap_work::program::{
    Allowance, Evaluator, Function, Parameter, Slot, add_terms, unsigned_term,
};
use devmap_work::{Demand, Formula, Launch, MAX_SIZE, Number, Scaling};

/// A sum that is less than this share of one of its terms has too few digits left.
const LEAST_REMAINDER: f64 = 1e-13;

/// A C function that has no name yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimeFunction {
    /// The names of the parameters after the launch.
    arguments: Vec<String>,
    body: String,
}

impl TimeFunction {
    /// Of `launch`, only what the function has no parameter for is built in.
    pub fn new(predictor: &Predictor, launch: &Launch) -> Result<Self, PredictionError> {
        let (formula, machine) = (predictor.formula(), predictor.machine());
        predictor.check_doubles()?;
        let (code, arguments) = (&Code::default(), argument_names(formula));
        let input = |text: &str| Expr::input(code, text);
        code.section("The work", "");
        let (completed, scaling) = (formula.complete(launch), Scaling::new(formula, launch));
        let sizes = scaling
            .iter()
            .flat_map(Scaling::arguments)
            .filter(|it| it.is_size)
            .map(|it| it.position);
        let (sizes, doubt) = (sizes.collect(), Expr::from(0.0));
        let mut recorder = Recorder {
            code,
            formula,
            arguments: &arguments,
            launch: &completed,
            sizes,
            doubt,
            depth: 0,
        };
        let results = formula.steps.run(&mut recorder);
        let mut demand = Demand::of(formula, &results, input("sizes.group_size"));
        let mut guesses = Vec::from_iter(formula.assumptions.iter().map(|it| it.text.clone()));
        guesses.extend(formula.apply_sizes(launch, &mut demand).into_iter().map(|it| it.text));
        let lacking = formula
            .needed_arguments()
            .into_iter()
            .filter(|it| it.part.is_some() && launch.argument(it).is_none());
        guesses.extend(lacking.map(|it| format!("{} is assumed, unless 'arg' gives it", it.name)));
        demand.is_exact = guesses.is_empty();
        let violations = formula.provisos.iter().map(|it| results[it.violation.index()]);
        let doubt = violations.fold(recorder.doubt, Expr::max);
        demand.grid = Some(Grid::of(formula, &mut recorder, &results, demand.group_size));
        let adjustments = |size| predictor.adjustments(size, demand.is_exact);
        let (bands, usual) =
            (bands(|size| adjustments(size).map(|all| all.map(|it| it.factor)))?, adjustments(0)?);
        let copies = Copies { is_pinned: launch.is_pinned(), ..Copies::of_buffers(&demand) };
        let is_moved = input("(launch->resident ? 0 : 1)").named("is_moved");
        let times = PerDevice::from_fn(|device| {
            let processor = &machine.devices[device];
            let heading = format!("The {}: {}", device.name(), comment(&processor.name));
            code.section(&heading, PerDevice { cpu: "cpu_", gpu: "gpu_" }[device]);
            let correction = match &bands[..] {
                [(_, only)] => Expr::from(only[device]),
                _ => input(PerDevice { cpu: "band->cpu", gpu: "band->gpu" }[device]),
            };
            let transfer = is_moved.if_positive(processor.transfer(copies), 0.0.into());
            processor.times(
                &processor.execute(&demand),
                transfer.named("transfer"),
                input("sizes.launches"),
                correction,
                usual[device].spread.error,
            )
        });
        code.section("The answer", "");
        let totals = PerDevice::from_fn(|device| {
            let excess = machine.devices[device].excess(formula, &demand);
            excess.if_positive(f64::INFINITY.into(), times[device].total)
        });
        let margin = match demand.is_exact {
            true => doubt
                .if_positive(0.0.into(), margin(totals, times.map(|it| it.error)))
                .named("margin"),
            false => 0.0.into(),
        };
        let (statements, [cpu, gpu, margin]) = write(code, [totals.cpu, totals.gpu, margin]);

        let arguments: Vec<String> = arguments.iter().map(|(_, name)| name.clone()).collect();
        let mut body = opening(formula, &guesses, &bands);
        let is_unused = |name: &&String| statements.split(|c| !is_in_name(c)).all(|it| it != *name);
        body.extend(arguments.iter().filter(is_unused).map(|name| format!("  (void){name};\n")));
        body += &format!("{statements}  seconds.cpu = {cpu};\n  seconds.gpu = {gpu};\n");
        if demand.is_exact {
            body += &format!("  seconds.sure = sizes.is_exact && {margin} > 0;\n");
        }
        Ok(Self { arguments, body: body + "  return seconds;\n" })
    }

    pub(super) fn definition(&self, name: &str) -> String {
        format!("{} {{\n{}}}\n\n", self.signature(name), self.body)
    }

    pub(super) fn alias(&self, alias: &str, name: &str) -> String {
        let arguments: String = self.arguments.iter().map(|it| format!(", {it}")).collect();
        format!("{} {{\n  return {name}(launch{arguments});\n}}\n\n", self.signature(alias))
    }

    fn signature(&self, name: &str) -> String {
        let rest: String = self.arguments.iter().map(|it| format!(", int64_t {it}")).collect();
        format!("static inline devmap_seconds {name}(const devmap_launch *launch{rest})")
    }
}

/// The position and C name of each integer. A kernel's own names may be the host's macros.
fn argument_names(formula: &Formula) -> Vec<(u32, String)> {
    let mut names: Vec<(u32, String)> = Vec::new();
    for argument in formula.arguments.iter().filter(|argument| argument.bits.is_some()) {
        let (own, by_position) = (words(&argument.name), format!("arg{}", argument.position));
        let name = format!("arg_{own}");
        let is_usable = own != by_position && names.iter().all(|(_, other)| *other != name);
        names.push((argument.position, if is_usable { name } else { by_position }));
    }
    names
}

/// The statements before the arithmetic.
fn opening(formula: &Formula, guesses: &[String], bands: &[Band]) -> String {
    let mut text = String::new();
    let mut guesses: Vec<_> = guesses.iter().map(|it| comment(it)).collect();
    guesses.dedup();
    text.extend(guesses.iter().map(|guess| format!("  /* Never sure: {guess} */\n")));
    let [x, y, z] = formula.required_local.unwrap_or_default();
    text += &format!(
        "  devmap_seconds seconds = {{0, 0, 0}};\n\
         \x20 if (!launch || !launch->global[0])\n    return seconds;\n\
         \x20 devmap_sizes sizes = devmap_sizes_of(launch, {x}, {y}, {z});\n"
    );
    if formula.required_local.is_some() || !formula.allows_partial_groups {
        let is_whole = u8::from(!formula.allows_partial_groups);
        text += &format!(
            "  if (!devmap_is_legal(&sizes, {x}, {y}, {z}, {is_whole}))\n    return seconds;\n"
        );
    }
    if formula.uses_local() {
        text += "  devmap_need_local(&sizes);\n";
    }
    if bands.len() > 1 {
        let row = |&(from, PerDevice { cpu, gpu }): &Band| {
            format!("      {{{from}, {}, {}}},\n", literal(cpu), literal(gpu))
        };
        text += &format!(
            "  static const devmap_band bands[] = {{\n{}  }};\n\
             \x20 const devmap_band *band = devmap_band_of(bands, {}, sizes.group_size);\n",
            bands.iter().map(row).collect::<String>(),
            bands.len()
        );
    }
    text
}

/// Evaluates a formula over the C function's parameters.
struct Recorder<'a> {
    code: &'a Code,
    arguments: &'a [(u32, String)],
    formula: &'a Formula,
    launch: &'a Launch,
    /// These parts of arguments were not given, and follow the global size.
    sizes: Vec<u32>,
    /// This is positive where rounding has spoilt a count.
    doubt: Expr<'a>,
    /// This many sums are open.
    depth: u32,
}

impl<'a> Recorder<'a> {
    fn argument(&mut self, position: u32, parameter: Parameter) -> Expr<'a> {
        let Some((_, name)) = self.arguments.iter().find(|it| it.0 == position) else {
            return match self.sizes.contains(&position) {
                true => self.parameter(Parameter::Global(0)),
                false => (self.formula.given_value(self.launch, parameter))
                    .unwrap_or(UNTOLD_ARGUMENT)
                    .into(),
            };
        };
        let input = |cast: &str| {
            let any = Interval::whole(i64::MIN as f64, u64::MAX as f64);
            Expr::input(self.code, format!("(double){cast}{name}")).within(any)
        };
        let value = match parameter {
            Parameter::Argument { bits, is_unsigned: true, .. } => {
                Expr::apply(Function::Unsigned(bits), [input(""); 3])
            }
            Parameter::Cast { bits, is_unsigned, .. } => {
                let sign = if is_unsigned { "u" } else { "" };
                input(&format!("({sign}int{}_t)", bits.next_power_of_two().max(8)))
            }
            _ => input(""),
        };
        value.named(format_args!("value{}", &name["arg".len()..]))
    }
}

impl<'a> Evaluator for Recorder<'a> {
    type Number = Expr<'a>;

    fn parameter(&mut self, parameter: Parameter) -> Expr<'a> {
        let input =
            |text, least, most| Expr::input(self.code, text).within(Interval::whole(least, most));
        let size = |text: String, name: String| input(text, 1.0, MAX_SIZE as f64).named(name);
        match parameter {
            Parameter::Global(at) => {
                size(format!("(double)sizes.global[{at}]"), format!("global_{at}"))
            }
            Parameter::Local(at) => {
                size(format!("(double)sizes.local[{at}]"), format!("local_{at}"))
            }
            Parameter::Groups(at) => {
                size(format!("devmap_groups(&sizes, {at})"), format!("groups_{at}"))
            }
            Parameter::Offset(at) => {
                (self.launch.offset.unwrap_or_default().0[usize::from(at)] as f64).into()
            }
            _ => match parameter.position() {
                Some(position) => self.argument(position, parameter),
                None => self.launch.guess(parameter).into(),
            },
        }
    }

    fn sum(
        &mut self,
        from: Expr<'a>,
        count: Expr<'a>,
        allowance: Allowance,
        term: &mut dyn FnMut(&mut Self, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        self.depth += 1;
        let sum = Expr::looped_sum(self.code, [from, count], allowance, |index| term(self, index));
        self.depth -= 1;
        sum
    }

    /// Products of three large numbers outgrow a double's digits, which shows where they cancel.
    fn polynomial(&mut self, terms: &[(f64, Vec<Slot>)], results: &[Expr<'a>]) -> Expr<'a> {
        let sum = add_terms(terms, results);
        let subtracted = terms.iter().filter(|term| term.0 < 0.0 && term.1.len() > 2);
        let greatest = subtracted.max_by_key(|term| term.1.len()).filter(|_| self.depth == 0);
        if let Some(size) = greatest.map(|term| unsigned_term(term, results)) {
            self.doubt = self.doubt.max(size * LEAST_REMAINDER - sum.max(sum * -1.0) - 1.0);
        }
        sum
    }
}
