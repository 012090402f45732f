//! Reads a recorded launch's arguments as its kernel's formula takes them.

use devmap_ir::Purpose;
use devmap_measure::recording::protocol::Argument;
use devmap_measure::recording::{LaunchValues, RecordedLaunch};
use devmap_model::report::KernelFormula;
use devmap_work::program::Parameter;
use devmap_work::{ArgumentKey, Formula, PartPlace, Passed};
use std::collections::HashMap;

pub fn passed<'a>(formula: &Formula, arguments: &'a [Argument]) -> Vec<(u32, Passed<'a>)> {
    let mut all = Vec::new();
    for (position, argument) in (0..).zip(arguments) {
        let is_buffer = formula.buffers.iter().any(|it| it.position == position);
        let passed = match argument {
            Argument::Memory(memory) => Passed::Memory(memory.bytes),
            Argument::Known(memory, contents) => {
                all.push((position, Passed::Contents(contents)));
                Passed::Memory(memory.bytes)
            }
            Argument::Image(_, it) => Passed::Image {
                sizes: [it.width, it.height, it.depth, it.layers],
                pixel_bytes: it.pixel_bytes,
            },
            // A null pointer is given as no value, or as a handle of 0.
            Argument::Local(_) if is_buffer => Passed::Memory(0),
            Argument::Value(_) if is_buffer && argument.bits() == Some(0) => Passed::Memory(0),
            Argument::Value(bytes) => Passed::Value(bytes),
            Argument::Local(bytes) => Passed::Memory(*bytes),
            Argument::Other => continue,
        };
        all.push((position, passed));
    }
    all
}

/// Tells `record` which values of a launch its work depends on, besides the integers.
#[derive(Default)]
pub struct ValueReader {
    /// The key is a module's name, and whether the formulas follow an offset.
    formulas: HashMap<(String, bool), Vec<KernelFormula>>,
}

impl ValueReader {
    pub fn read(&mut self, launch: &RecordedLaunch) -> LaunchValues {
        let has_offset = launch.offset != [0; 3];
        let all =
            self.formulas.entry((launch.module.to_owned(), has_offset)).or_insert_with(|| {
                let purpose = if has_offset { Purpose::Offsets } else { Purpose::Decision };
                let count = |loaded: &devmap_ir::Loaded| {
                    devmap_judge::formulas(loaded.module(), loaded.module().kernels(), purpose)
                };
                devmap_ir::with_module(launch.module.as_ref(), launch.ir.as_bytes(), count)
                    .unwrap_or_default()
            });
        let own = all.iter().find(|it| it.name == launch.kernel);
        let Some(formula) = own.and_then(|it| it.formula().ok()) else {
            return LaunchValues::default();
        };
        let (needed, passed) = (formula.needed_arguments(), passed(formula, launch.arguments));
        let values = passed.into_iter().flat_map(|(at, passed)| formula.parts_of(at, passed));
        let arguments = values.filter_map(|given| {
            let ArgumentKey::Position(position) = given.key else { return None };
            let argument = formula.argument(position)?;
            let matters = match argument.part.as_ref()?.place {
                _ if needed.contains(&argument) => true,
                // The size of local memory, or of a buffer of which the code does not tell it.
                PartPlace::Size => (formula.buffers.iter().find(|it| it.position == position))
                    .is_none_or(|buffer| buffer.is_reached_anywhere),
                _ => false,
            };
            matters.then(|| (argument.name.clone(), given.value.to_string()))
        });
        let reads_offset = formula.steps.parameters().any(|it| matches!(it, Parameter::Offset(_)));
        let offset = if reads_offset { launch.offset } else { [0; 3] };
        LaunchValues { arguments: arguments.collect(), offset }
    }
}
