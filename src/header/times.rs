//! `devmap_time_KERNEL`: a work formula and a machine's formula, as one C function.

use super::bands::Band;
use super::code::{Code, Expr, literal};
use super::interval::Interval;
use super::names::{comment, is_in_name, words};
use super::steps;
use devmap_machine::{Demand, Machine, Number, margin};
use devmap_work::program::{Parameter, Slot};
use devmap_work::{BufferBytes, Counts, DEFAULT_TRIPS, Formula, MAX_SIZE};

/// A function but for its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimeFunction {
    /// The names of the parameters after the launch.
    arguments: Vec<String>,
    body: String,
}

impl TimeFunction {
    /// `bands` start at size 0. `trips` is the option of that name.
    pub fn new(formula: &Formula, machine: &Machine, bands: &[Band], trips: Option<u64>) -> Self {
        let (code, arguments) = (Code::default(), argument_names(formula));
        code.section("The work", "");
        let demand = demand(&code, formula, &arguments, trips);
        let copies = demand.copies();
        let moved = code.input("(launch->resident ? 0 : 1)").named("is_moved");
        let [cpu, gpu] = [0, 1].map(|at| {
            let (device, side) = (&machine.devices[at], ["cpu", "gpu"][at]);
            let heading = format!("The {}: {}", side.to_uppercase(), comment(&device.name));
            code.section(&heading, ["cpu_", "gpu_"][at]);
            let factor = match bands {
                [(_, only)] => Expr::from(only[at]),
                _ => code.input(format!("band->{side}")),
            };
            let transfer = moved.if_positive(device.transfer(copies), 0.0.into());
            device.times(&demand, transfer.named("transfer"), code.input("sizes.launches"), factor)
        });
        code.section("The answer", "");
        let margin = match formula.is_exact() {
            true => margin([cpu.total, gpu.total], [cpu.error, gpu.error]).named("margin"),
            false => 0.0.into(),
        };
        let (statements, [cpu, gpu, margin]) = code.write([cpu.total, gpu.total, margin]);

        let arguments: Vec<String> = arguments.into_iter().map(|(_, name)| name).collect();
        let mut body = opening(formula, bands);
        let is_unused = |name: &&String| statements.split(|c| !is_in_name(c)).all(|it| it != *name);
        body.extend(arguments.iter().filter(is_unused).map(|name| format!("  (void){name};\n")));
        body += &format!("{statements}  seconds.cpu = {cpu};\n  seconds.gpu = {gpu};\n");
        if formula.is_exact() {
            body += &format!("  seconds.sure = sizes.is_exact && {margin} > 0;\n");
        }
        Self { arguments, body: body + "  return seconds;\n" }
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
        let row = |&(from, [cpu, gpu]): &Band| {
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

/// What `Formula::evaluate` and `Demand::new` do with numbers.
fn demand<'c>(
    code: &'c Code,
    formula: &Formula,
    arguments: &[(u32, String)],
    trips: Option<u64>,
) -> Demand<Expr<'c>> {
    let sizes = Interval::whole(1.0, MAX_SIZE as f64);
    let size = |kind: &str, at: u8| {
        code.input(format!("(double)sizes.{kind}[{at}]"))
            .within(sizes)
            .named(&format!("{kind}_{at}"))
    };
    let trips_or = |default: u64| Expr::from(trips.unwrap_or(default).min(MAX_SIZE) as f64);
    let values = steps::run(&formula.steps, code, |parameter| match parameter {
        Parameter::Global(at) => size("global", at),
        Parameter::Local(at) => size("local", at),
        Parameter::Groups(at) => code
            .input(format!("devmap_groups(&sizes, {at})"))
            .within(sizes)
            .named(&format!("groups_{at}")),
        Parameter::Trips => trips_or(DEFAULT_TRIPS),
        Parameter::MaxTrips => trips_or(MAX_SIZE),
        Parameter::Argument { position, bits, is_unsigned } => {
            let Some((_, name)) = arguments.iter().find(|it| it.0 == position) else {
                return 0.0.into();
            };
            let value = code
                .input(format!("(double){name}"))
                .within(Interval::whole(i64::MIN as f64, i64::MAX as f64));
            let value = if is_unsigned { steps::unsigned(value, bits) } else { value };
            value.named(&format!("value{}", &name["arg".len()..]))
        }
    });
    let count = |slot: Slot, name: &str| values[slot.index()].count().named(name);
    let counts = Counts::from_fn(|which| count(formula.counts[which], which.name()));
    let bytes = |buffer: &devmap_work::Buffer| BufferBytes {
        read: count(buffer.read_bytes, &format!("read_of_{}", words(&buffer.name))),
        written: count(buffer.written_bytes, &format!("written_of_{}", words(&buffer.name))),
    };
    let buffers = formula.buffers.iter().map(bytes).collect();
    let accesses = formula.traffic.iter().map(|traffic| {
        let buffer = traffic.buffer.map(|at| words(&formula.buffers[at as usize].name));
        count(traffic.accesses, &format!("accesses_to_{}", buffer.as_deref().unwrap_or("other")))
    });
    let demand = Demand::of(formula, counts, buffers, &accesses.collect::<Vec<_>>());
    Demand { group_size: Some(code.input("sizes.group_size")), ..demand }
}
