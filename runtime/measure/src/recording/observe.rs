//! Times a program's kernels on one device, as often as the caller likes.

use super::compile::{Compiled, Compiler};
use super::measure::{MeasuredLaunch, read_logs};
use super::protocol::Argument;
use super::run::Runner;
use super::{HostProgram, Reason, note_ignored_signals, signals};
use crate::Range;
use crate::device::has_sound_clock;
use crate::opencl::Device;
use devmap_files::{Error, Result};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

pub struct Observer<'a> {
    program: &'a HostProgram,
    device: &'a Device,
    runner: Runner<'a>,
    compiler: Compiler,
    pub uses_host_clock: bool,
}

/// A kernel with its sizes and arguments, which a loop may have launched many times.
pub struct Observed {
    pub kernel: Rc<str>,
    pub range: Range,
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    pub count: u64,
    /// The mean time of one launch.
    pub nanoseconds: f64,
    /// The size of the buffers that the kernel takes.
    pub bytes: u64,
    launch: MeasuredLaunch,
    module: Compiled,
}

impl<'a> Observer<'a> {
    pub fn new(program: &'a HostProgram, device: &'a Device) -> Result<Self> {
        note_ignored_signals();
        let compiler = Compiler::new(&program.clang, std::slice::from_ref(device))?;
        let uses_host_clock = !has_sound_clock(device)?;
        let runner = Runner::new(program)?;
        Ok(Self { program, device, runner, compiler, uses_host_clock })
    }

    /// True if a signal came while the last observer lived.
    pub fn was_interrupted() -> bool {
        signals::received().is_some()
    }

    /// Runs the program, and gives the launches that were seen to finish. A run that fails is an
    /// error.
    pub fn run(&mut self) -> Result<Vec<Observed>> {
        let read = |logs: &Path| read_logs(logs, &self.device.name, self.uses_host_clock);
        let (status, measured) =
            self.runner.run(self.device, self.uses_host_clock, &mut |_| {}, &read)?;
        if Self::was_interrupted() {
            return Err(Error::new("interrupted"));
        } else if !status.success() {
            let cause = format!("it failed ({status}) on the device '{}'", self.device.name);
            return Err(Error::in_file(&self.program.path, cause));
        }
        let mut modules = BTreeMap::new();
        let observed = |launch: MeasuredLaunch| {
            let compile = || self.compiler.compile(self.device, &launch.origin);
            let module = modules.entry(Rc::clone(&launch.origin)).or_insert_with(compile);
            let buffers = launch.arguments.iter().filter_map(Argument::memory).map(|it| it.bytes);
            Observed {
                kernel: Rc::clone(&launch.kernel),
                range: launch.range,
                offset: launch.offset,
                count: launch.count(),
                nanoseconds: if launch.times.count == 0 { launch.cold } else { launch.times }
                    .mean(),
                bytes: buffers.fold(0, u64::saturating_add),
                module: module.clone(),
                launch,
            }
        };
        let launches = measured.unwrap_or_default().launches.into_iter();
        Ok(launches.filter(|launch| launch.count() > 0).map(observed).collect())
    }
}

impl Observed {
    /// Gives the kernel's program as textual IR, or why there is none.
    pub fn ir(&self) -> std::result::Result<&str, &str> {
        match &self.module {
            Ok(module) => Ok(&module.ir),
            Err(Reason::DoesNotCompile(error)) => Err(error),
            Err(_) => Err("it was not built from source"),
        }
    }

    /// The position and value of each integer argument.
    pub fn integers(&self) -> impl Iterator<Item = (usize, i128)> {
        let parameters = self.module.iter().filter_map(|module| module.kernels.get(&*self.kernel));
        parameters.flatten().filter_map(|integer| {
            Some((integer.position, integer.value(self.launch.value(integer.position)?)))
        })
    }
}
