//! `devmap_time_KERNEL`: a work formula and a machine's formula, as one C function.

use super::bands::{Band, bands};
use super::code::{Code, Expr, Interval, literal, write};
use super::names::{comment, is_in_name, words};
use devmap_machine::{Copies, PredictionError, Predictor, margin};
use devmap_model::PerDevice;
use devmap_work::program::{Evaluator, Function, Parameter};
use devmap_work::{Demand, Formula, Launch, MAX_SIZE, Number};

/// A C function that has no name yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimeFunction {
    /// The names of the parameters after the launch.
    arguments: Vec<String>,
    body: String,
}

impl TimeFunction {
    /// Of `launch`, only `trips` is built in. The function's caller gives the rest.
    pub fn new(predictor: &Predictor, launch: &Launch) -> Result<Self, PredictionError> {
        let (formula, machine) = (predictor.formula(), predictor.machine());
        predictor.check_doubles()?;
        let bands = bands(|size| predictor.correction(size))?;
        let (code, arguments) = (&Code::default(), argument_names(formula));
        let input = |text: &str| Expr::input(code, text);
        code.section("The work", "");
        let mut recorder = Recorder { code, arguments: &arguments, launch };
        let demand = Demand::of(formula, &mut recorder, input("sizes.group_size"));
        let copies = Copies::of_buffers(&demand);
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
                &demand,
                transfer.named("transfer"),
                input("sizes.launches"),
                correction,
            )
        });
        code.section("The answer", "");
        let totals = PerDevice::from_fn(|device| {
            let excess = machine.devices[device].limits.excess(formula, &demand);
            excess.if_positive(f64::INFINITY.into(), times[device].total)
        });
        let margin = match formula.is_exact() {
            true => margin(totals, times.map(|it| it.error)).named("margin"),
            false => 0.0.into(),
        };
        let (statements, [cpu, gpu, margin]) = write(code, [totals.cpu, totals.gpu, margin]);

        let arguments: Vec<String> = arguments.into_iter().map(|(_, name)| name).collect();
        let mut body = opening(formula, &bands);
        let is_unused = |name: &&String| statements.split(|c| !is_in_name(c)).all(|it| it != *name);
        body.extend(arguments.iter().filter(is_unused).map(|name| format!("  (void){name};\n")));
        body += &format!("{statements}  seconds.cpu = {cpu};\n  seconds.gpu = {gpu};\n");
        if formula.is_exact() {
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
fn opening(formula: &Formula, bands: &[Band]) -> String {
    let mut text = String::new();
    let mut guesses: Vec<_> = formula.assumptions.iter().map(|it| comment(&it.text)).collect();
    guesses.dedup();
    text.extend(guesses.iter().map(|guess| format!("  /* Never sure: {guess} */\n")));
    let [x, y, z] = formula.required_local.unwrap_or_default();
    text += &format!(
        "  devmap_seconds seconds = {{0, 0, 0}};\n\
         \x20 if (!launch || !launch->global[0])\n    return seconds;\n\
         \x20 devmap_sizes sizes = devmap_sizes_of(launch, {x}, {y}, {z});\n"
    );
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
    launch: &'a Launch,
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
            Parameter::Trips => self.launch.data_trips().into(),
            Parameter::MaxTrips => self.launch.max_trips().into(),
            Parameter::Argument { position, bits, is_unsigned } => {
                let Some((_, name)) = self.arguments.iter().find(|it| it.0 == position) else {
                    return 0.0.into();
                };
                let mut value = input(format!("(double){name}"), i64::MIN as f64, i64::MAX as f64);
                if is_unsigned {
                    value = Expr::apply(Function::Unsigned(bits), [value; 3]);
                }
                value.named(format_args!("value{}", &name["arg".len()..]))
            }
        }
    }

    fn sum(
        &mut self,
        from: Expr<'a>,
        count: Expr<'a>,
        height: u8,
        term: &mut dyn FnMut(&mut Self, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        Expr::looped_sum(self.code, [from, count], height, |index| term(self, index))
    }
}
