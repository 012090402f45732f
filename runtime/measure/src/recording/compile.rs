//! Gets a recorded program's IR from clang, in the dialect of the device that ran it.

use super::Reason;
use super::dialect::{self, Dialect};
use super::options::BuildOptions;
use super::protocol::{Origin, Unit};
use super::run::scratch_folder;
use super::signature::{self, IntegerParameter};
use crate::clang::Clang;
use crate::opencl::Device;
use devmap_files::{Error, Result, write_atomic};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::OsString;
use std::path::{Component, Path};
use std::rc::Rc;

/// A program as the pass would first see it.
#[derive(Debug)]
pub struct Module {
    /// The name is a hash of the IR, so that a changed header gives a new name, and an unused macro
    /// does not.
    pub name: String,
    pub ir: String,
    pub units: Vec<(Unit, Dialect)>,
    pub kernels: BTreeMap<String, Vec<IntegerParameter>>,
}

impl Module {
    pub fn new(ir: String, units: Vec<(Unit, Dialect)>) -> Self {
        let name = Sha256::digest(&ir)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { name, kernels: signature::kernels(&ir), ir, units }
    }

    /// Gives the IR's path, relative to the table.
    pub fn file(&self) -> String {
        format!("kernels/{}.ll", self.name)
    }
}

pub struct Compiler {
    clang: Clang,
    claims: Vec<String>,
    /// The key is a device's index and a build's `-cl-std=`.
    dialects: BTreeMap<(usize, Option<String>), Dialect>,
    modules: BTreeMap<Vec<(Unit, Dialect)>, Rc<Module>>,
}

/// A program's module, or the reason that it has none.
pub type Compiled = std::result::Result<Rc<Module>, Reason>;

impl Compiler {
    /// Asks each device for its dialect now, so that a fault shows before the program runs.
    pub fn new(clang: &Path, devices: &[Device]) -> Result<Self> {
        let clang = Clang::at(clang);
        let claims = dialect::claimed_by(&clang)
            .map_err(|cause| Error::new(format!("{cause}; recording needs clang for the IR")))?;
        let mut compiler =
            Self { clang, claims, dialects: BTreeMap::new(), modules: BTreeMap::new() };
        devices.iter().try_for_each(|device| compiler.dialect(device, None).map(drop))?;
        Ok(compiler)
    }

    pub fn compile(&mut self, device: &Device, origin: &Origin) -> Compiled {
        let Origin::Source(units) = origin else { return Err(Reason::Binary) };
        self.module(device, units).map_err(|error| Reason::DoesNotCompile(error.to_string()))
    }

    fn module(&mut self, device: &Device, units: &[Unit]) -> Result<Rc<Module>> {
        let with_dialect = |unit: &Unit| {
            Ok((unit.clone(), self.dialect(device, BuildOptions::parse(&unit.options).standard)?))
        };
        let units = units.iter().map(with_dialect).collect::<Result<Vec<_>>>()?;
        Ok(Rc::clone(match self.modules.entry(units) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let module = Module::new(link(&self.clang, new.key())?, new.key().clone());
                new.insert(Rc::new(module))
            }
        }))
    }

    fn dialect(&mut self, device: &Device, standard: Option<String>) -> Result<Dialect> {
        Ok(match self.dialects.entry((device.index, standard.clone())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(Dialect::of(device, standard.as_deref(), &self.claims)?).clone()
            }
        })
    }
}

fn link(clang: &Clang, units: &[(Unit, Dialect)]) -> Result<String> {
    let scratch = scratch_folder()?;
    let mut last_flags = vec!["-S".into()];
    let (last, others) = units.split_last().ok_or(Error::new("the program has no source"))?;
    for (number, unit) in others.iter().enumerate() {
        let folder = scratch.path().join(number.to_string());
        let bitcode = folder.join("unit.bc");
        write_atomic(&bitcode, &compile(clang, unit, &folder, &["-c".into()])?)?;
        last_flags.extend(["-Xclang", "-mlink-bitcode-file", "-Xclang"].map(OsString::from));
        last_flags.push(bitcode.into());
    }
    let ir = compile(clang, last, &scratch.path().join("last"), &last_flags)?;
    let mut ir = String::from_utf8_lossy(&ir).into_owned();
    // It is another program than the optimised build, and so needs another name.
    if units.iter().any(|(unit, _)| BuildOptions::parse(&unit.options).unoptimised) {
        ir.push_str("\n; The driver built this with -cl-opt-disable.\n");
    }
    Ok(ir)
}

fn compile(
    clang: &Clang,
    (unit, dialect): &(Unit, Dialect),
    folder: &Path,
    flags: &[OsString],
) -> Result<Vec<u8>> {
    let headers = folder.join("include");
    // In reverse, as the first of two headers with one name counts.
    for (name, text) in unit.headers.iter().rev() {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if Path::new(name).components().all(stays_inside) {
            write_atomic(&headers.join(name), text.as_bytes())?;
        }
    }
    let options = BuildOptions::parse(&unit.options);
    let mut invocation = (clang.invocation())
        .flags(["-x", "cl", "-target", "spir64", "-emit-llvm", "-Wno-everything"])
        // Also under `-cl-opt-disable`, as -O0 leaves out the bodies of `inline` functions.
        .flags(["-O2", "-Xclang", "-disable-llvm-passes", "-cl-kernel-arg-info"])
        .flags(dialect.flags())
        .flags(flags)
        .flags([Path::new("-I"), &headers])
        .flags(&options.flags)
        .flags(["-I.", "-o", "-"]);
    if Path::new(&unit.directory).is_dir() {
        invocation = invocation.in_directory(unit.directory.as_ref());
    }
    // As text, so that no temporary name gets into the IR. A byte-order mark may only come first.
    let source = dialect.prelude(&options) + unit.source.trim_start_matches('\u{FEFF}');
    let output = invocation.on_text(&source)?.or_first_error();
    output.map_err(|first| Error::new(first.replace("<stdin>:", "line ")))
}
