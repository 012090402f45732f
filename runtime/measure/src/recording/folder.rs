//! The output folder: the table, the kernels that it names, and the devices that it describes.

use super::compile::Module;
use super::row::LaunchRow;
use super::table::StoredTable;
use crate::device::Description;
use crate::opencl::Device;
use devmap_files::{Error, Result, read_versioned, to_json, write_durable, write_private};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    cpu: StoredDevice,
    gpu: StoredDevice,
}

/// A device as `recording.json` names it.
#[derive(Debug, Serialize, Deserialize)]
struct StoredDevice {
    name: String,
    platform: String,
    driver: String,
    #[serde(default)]
    host_clock: bool,
}

#[derive(Serialize)]
struct StoredBuild<'a> {
    format: u32,
    units: Vec<StoredUnit<'a>>,
}

#[derive(Serialize)]
struct StoredUnit<'a> {
    source: String,
    options: &'a str,
    directory: &'a str,
    headers: Vec<StoredHeader<'a>>,
    standard: &'a str,
    macros: BTreeMap<&'a str, u32>,
}

#[derive(Serialize)]
struct StoredHeader<'a> {
    name: &'a str,
    text: &'a str,
}

pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// True for the launches of a user's program, whose new files only their owner reads.
    is_private: bool,
}

impl Folder {
    /// Makes the folder, and checks that it can take rows from this CPU and GPU.
    pub fn open(path: &Path, devices: [&Description; 2]) -> Result<Self> {
        let stored = devices.map(|device| {
            let Description { name, platform, driver, host_clock, .. } = device.clone();
            StoredDevice { name, platform, driver, host_clock }
        });
        Self::with_devices(path, stored)
    }

    pub(super) fn for_opencl(
        path: &Path,
        devices: &[Device; 2],
        host_clock: [bool; 2],
    ) -> Result<Self> {
        let stored = [0, 1].map(|side| {
            let Device { name, platform, driver, .. } = devices[side].clone();
            StoredDevice { name, platform, driver, host_clock: host_clock[side] }
        });
        make_private(path)?;
        Ok(Self { is_private: true, ..Self::with_devices(path, stored)? })
    }

    fn with_devices(path: &Path, [cpu, gpu]: [StoredDevice; 2]) -> Result<Self> {
        let writable = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        writable.map_err(Error::unwritable(path))?;
        let folder = Self {
            path: path.to_owned(),
            manifest: Manifest { format: FORMAT, cpu, gpu },
            is_private: false,
        };
        folder.read().map(|_| folder)
    }

    pub fn table(&self) -> PathBuf {
        self.path.join("dataset.csv")
    }

    fn manifest_path(&self) -> PathBuf {
        self.path.join("recording.json")
    }

    pub(super) fn count(&self) -> Result<usize> {
        Ok(self.read()?.rows())
    }

    /// The files that the rows name must be in place. Returns the new number of rows.
    pub fn add(&self, rows: &[LaunchRow]) -> Result<usize> {
        self.add_with(rows, &[])
    }

    /// Also stores the rows' modules. The table comes last, so it never names a missing file.
    pub(super) fn add_with(&self, rows: &[LaunchRow], modules: &[Rc<Module>]) -> Result<usize> {
        // Recordings that end together take turns, where the file system can lock.
        let _lock = File::open(&self.path).and_then(|folder| folder.lock().map(|()| folder));
        let table = self.read()?;
        modules.iter().try_for_each(|module| self.store(module))?;
        let write = if self.is_private { write_private } else { write_durable };
        write(&self.manifest_path(), to_json(&self.manifest).as_bytes())?;
        table.add(rows, write).map(|()| table.rows() + rows.len())
    }

    fn store(&self, module: &Module) -> Result<()> {
        let ir = self.path.join(module.file());
        make_private(&ir.with_file_name(""))?;
        let mut units = Vec::new();
        for (number, (unit, dialect)) in module.units.iter().enumerate() {
            let source = match number {
                0 => format!("{}.cl", module.name),
                _ => format!("{}-{number}.cl", module.name),
            };
            write_private(&ir.with_file_name(&source), unit.source.as_bytes())?;
            let headers = unit.headers.iter().map(|(name, text)| StoredHeader { name, text });
            let (options, directory) = (&unit.options, &unit.directory);
            let (headers, standard, macros) =
                (headers.collect(), dialect.standard(), dialect.defined());
            units.push(StoredUnit { source, options, directory, headers, standard, macros });
        }
        let build = to_json(&StoredBuild { format: FORMAT, units });
        write_private(&ir.with_extension("json"), build.as_bytes())?;
        write_private(&ir, module.ir.as_bytes())
    }

    fn read(&self) -> Result<StoredTable> {
        let (table, manifest) = (StoredTable::read(&self.table())?, self.manifest_path());
        if manifest.exists() {
            let Manifest { cpu, gpu, .. } = read_versioned(&manifest, FORMAT)?;
            let same = cpu.name == self.manifest.cpu.name && gpu.name == self.manifest.gpu.name;
            if !same && table.rows() > 0 {
                let cause = format!(
                    "its rows are of the CPU '{}' and the GPU '{}'; \
                     record other devices into another folder",
                    cpu.name, gpu.name
                );
                return Err(Error::in_file(&self.path, cause));
            }
        }
        Ok(table)
    }
}

/// Makes a folder that only its owner can enter. One that exists keeps its mode.
fn make_private(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::unwritable(folder))
}
