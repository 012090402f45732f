//! A file's or a source's kernels, on one machine.

use crate::{ErrorKind, Kernel, Machine, Result, fork, source};
use devmap_files::read_bytes;
use devmap_model::report::KernelFormula;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// An error lists this many kernels at most.
const NAMED: usize = 8;

pub struct Program {
    machine: Arc<Machine>,
    /// Each is prepared when it is first asked for.
    kernels: Vec<(KernelFormula, OnceLock<Result<Box<Kernel>>>)>,
}

impl Program {
    pub fn new(machine: &Arc<Machine>, formulas: Vec<KernelFormula>) -> Self {
        fork::watch();
        let kernels = formulas.into_iter().map(|formula| (formula, OnceLock::new())).collect();
        Self { machine: Arc::clone(machine), kernels }
    }

    /// Reads a report, or an object, a program or PTX that was built with `embed`.
    pub fn from_file(machine: &Arc<Machine>, path: &Path) -> Result<Self> {
        let bytes = read_bytes(path).map_err(|cause| ErrorKind::File.because(cause))?;
        Self::from_bytes(machine, path, &bytes)
    }

    /// Reads the contents of such a file. `name` is only for errors.
    pub fn from_bytes(machine: &Arc<Machine>, name: &Path, bytes: &[u8]) -> Result<Self> {
        let formulas = KernelFormula::find(name, bytes);
        Ok(Self::new(machine, formulas.map_err(|cause| ErrorKind::File.because(cause))?))
    }

    /// Counts OpenCL C with the options of `clBuildProgram`, through the command or its cache.
    pub fn from_source(machine: &Arc<Machine>, source: &[u8], options: &OsStr) -> Result<Self> {
        Ok(Self::new(machine, source::formulas(source, options)?))
    }

    /// Finds a kernel by its symbol, or else by its plain C++ name.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        let matching = |test: &dyn Fn(&KernelFormula) -> bool| {
            Vec::from_iter(self.kernels.iter().filter(|(stored, _)| test(stored)))
        };
        let mut found = matching(&|stored| stored.name == name);
        if found.is_empty() {
            found = matching(&|stored| stored.has_plain_name(name));
        }
        let Some((stored, prepared)) = found.first() else {
            let known = listed(self.kernels.iter().map(|(stored, _)| stored));
            return Err(ErrorKind::Kernel
                .because(format!("there is no kernel '{name}'; the program has {known}")));
        };
        // A program holds one kernel twice where it was built for two targets.
        if found.iter().any(|(other, _)| other.formula() != stored.formula()) {
            return Err(ErrorKind::Kernel.because(format!(
                "kernels that differ go by '{name}': {}; give a symbol, or load their files apart",
                listed(found.iter().map(|(stored, _)| stored))
            )));
        }
        let prepare = || Kernel::new(&self.machine, stored).map(Box::new);
        let prepared = fork::undisturbed(|| prepared.get_or_init(prepare));
        prepared.as_deref().map_err(Clone::clone)
    }
}

fn listed<'a>(kernels: impl ExactSizeIterator<Item = &'a KernelFormula>) -> String {
    let count = kernels.len();
    let names = Vec::from_iter(kernels.take(NAMED).map(|kernel| format!("'{}'", kernel.name)));
    match count {
        0 => "none".into(),
        1..=NAMED => names.join(", "),
        _ => format!("{} and {} more", names.join(", "), count - NAMED),
    }
}
