//! Finds the machine that a user names.

use crate::contention::Contention;
use crate::description::{self, MACHINE_FILE};
use crate::{Correction, CorrectionFiles, Kind, Processor, catalogue, clpeak};
use devmap_files::{Error, Result, printable, read_bytes, read_together};
use devmap_model::{PerDevice, digest};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Machine {
    pub name: String,
    /// Either place may hold a processor of any kind.
    pub devices: PerDevice<Processor>,
    pub correction: Option<Arc<Correction>>,
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
    digest: String,
    contention: OnceLock<Result<Contention>>,
}

impl Machine {
    pub fn new(
        name: String,
        devices: PerDevice<Processor>,
        correction: Option<Correction>,
    ) -> Self {
        let (correction, contention) = (correction.map(Arc::new), OnceLock::new());
        let mut machine = Self {
            name,
            devices,
            correction,
            files: Vec::new(),
            digest: String::new(),
            contention,
        };
        machine.digest = digest([machine.description().as_bytes()]);
        machine
    }

    /// Opens a folder from training, a file that describes two devices, or `CPU+GPU`, each of which is
    /// a name in the catalogue or a clpeak log.
    pub fn named(name: &str) -> Result<Self> {
        let path = Path::new(name);
        match name.split_once('+') {
            _ if path.is_dir() => Self::read(&path.join(MACHINE_FILE)),
            _ if path.exists() => Self::read(path),
            Some((cpu, gpu)) => Self::pair([cpu.trim(), gpu.trim()]),
            None => Err(Error::new(format!(
                "'{}' is no machine: give a folder from `devmap calibrate`, a file that describes two devices, \
                 or CPU+GPU from `devmap machines`, such as ryzen-7-3700x+rtx-2080{}",
                printable(name),
                catalogue::suggestion(name, None)
            ))),
        }
    }

    fn pair(names: [&str; 2]) -> Result<Self> {
        let is_log = |name: &str| Path::new(name).is_file();
        let device = |name: &str, kind| match is_log(name) {
            true => Ok(clpeak::read(name.as_ref(), None)?.processor(kind)),
            false => catalogue::find(name, kind)
                .map(|entry| entry.sheet.processor(entry.kind))
                .map_err(Error::new),
        };
        let devices =
            PerDevice { cpu: device(names[0], Kind::Cpu)?, gpu: device(names[1], Kind::Gpu)? };
        let files = names.into_iter().filter(|name| is_log(name)).map(PathBuf::from).collect();
        Ok(Self {
            files,
            ..Self::new(format!("{}+{}", devices.cpu.name, devices.gpu.name), devices, None)
        })
    }

    fn read(path: &Path) -> Result<Self> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        if !path.exists() {
            let cause = format!(
                "it has no {MACHINE_FILE}; `devmap calibrate` writes one, and so does `devmap train` from a table with launch sizes"
            );
            return Err(Error::in_file(folder, cause));
        }
        let [network, trees] =
            [CorrectionFiles::NETWORK, CorrectionFiles::TREES].map(|name| folder.join(name));
        let names = [MACHINE_FILE, CorrectionFiles::NETWORK, CorrectionFiles::TREES];
        let (described, files) = read_together(folder, &names, || {
            let described = description::read(path)?;
            let files = || {
                Ok(CorrectionFiles { network: read_bytes(&network)?, trees: read_bytes(&trees)? })
            };
            let files = described.correction.is_some().then(files).transpose()?;
            Ok((described, files))
        })?;
        let correction = files.map(|files| Correction::new(folder, &files)).transpose()?;
        if correction.as_ref().map(Correction::id) != described.correction.as_deref() {
            return Err(Error::in_file(
                &trees,
                format!("it is from another machine than {}", path.display()),
            ));
        }
        let corrections = [network, trees].into_iter().filter(|_| correction.is_some());
        let files =
            [path.to_owned()].into_iter().chain(described.logs).chain(corrections).collect();
        Ok(Self { files, ..Self::new(described.name, described.devices, correction) })
    }

    /// The text of a `machine.toml` with every figure.
    pub fn description(&self) -> String {
        description::write(
            &self.name,
            &self.devices,
            self.correction.as_deref().map(Correction::id),
        )
    }

    /// The machine's name in outputs, as `NAME@DIGEST`. It changes whenever its figures or its training do.
    pub fn identity(&self) -> String {
        format!("{}@{}", self.name, self.digest)
    }

    /// The slowdown models in the machine's folder. They are read when first asked for, so a fault
    /// in them concerns only launches that have interferers.
    pub fn contention(&self) -> Result<&Contention> {
        let description = self.files.first().filter(|it| it.ends_with(MACHINE_FILE));
        let read = || description.map_or(Ok(Contention::default()), |it| Contention::beside(it));
        self.contention.get_or_init(read).as_ref().map_err(Error::clone)
    }
}
