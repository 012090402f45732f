//! Finds the machine that a user names.

use crate::contention::Contention;
use crate::description::{self, MACHINE_FILE, Named, SHIPPED};
use crate::{Correction, CorrectionFiles, Doubles, HOST, Kind, Processor, catalogue, clpeak, host};
use devmap_files::{Error, Result, printable, read_bytes, read_together};
use devmap_model::{PerDevice, digest};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The machine where none is named. It is fixed, so that a build does not depend on its host.
pub const DEFAULT_MACHINE: &str = "ryzen-7-7700x+rtx-4070";

#[derive(Clone)]
pub struct Machine {
    pub name: String,
    /// Either place may hold a processor of any kind.
    pub devices: PerDevice<Processor>,
    pub correction: Option<Arc<Correction>>,
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
    /// What had to be estimated of this computer, a sentence each.
    pub notes: Vec<String>,
    digest: String,
    contention: OnceLock<Result<Contention>>,
}

impl Machine {
    pub fn new(
        name: String,
        devices: PerDevice<Processor>,
        correction: Option<Arc<Correction>>,
    ) -> Self {
        let contention = OnceLock::new();
        let mut machine = Self {
            name,
            devices,
            correction,
            files: Vec::new(),
            notes: Vec::new(),
            digest: String::new(),
            contention,
        };
        // Format 1 could not say that doubles are unrated, and its machines keep their identity.
        let mut rated = machine.devices.clone();
        for limits in [&mut rated.cpu.limits, &mut rated.gpu.limits] {
            if limits.doubles == Doubles::Unknown {
                limits.doubles = Doubles::Rated;
            }
        }
        let id = machine.correction.as_deref().map(Correction::id);
        machine.digest = digest([description::write(&machine.name, &rated, id).as_bytes()]);
        machine
    }

    /// Opens a folder from training, a file that describes two devices, `host` for this computer, or
    /// `CPU+GPU`, each of which is a name in the catalogue, a clpeak log or `host`.
    pub fn named(name: &str) -> Result<Self> {
        let path = Path::new(name);
        match name.split_once('+') {
            // Many projects have a folder or a program of that name, which is no machine.
            _ if name == HOST && !path.join(MACHINE_FILE).exists() => Self::pair([HOST, HOST]),
            _ if path.is_dir() => Self::read(&path.join(MACHINE_FILE)),
            _ if path.exists() => Self::read(path),
            Some((cpu, gpu)) => Self::pair([cpu.trim(), gpu.trim()]),
            None => Err(Error::new(format!(
                "'{}' is no machine: give a folder from `devmap calibrate`, a file that describes two devices, \
                 host, or CPU+GPU from `devmap machines`, such as ryzen-7-3700x+rtx-2080; the nearest names are {}",
                printable(name),
                catalogue::nearest(name, None)
            ))),
        }
    }

    fn pair(names: [&str; 2]) -> Result<Self> {
        let is_log = |name: &str| name != HOST && Path::new(name).is_file();
        let mut notes = Vec::new();
        let mut device = |name: &str, place: Kind| {
            let (sheet, kind) = if name == HOST {
                let found = host::device(place).map_err(Error::new)?;
                notes.extend(found.notes);
                (found.sheet, place)
            } else if is_log(name) {
                let measured = clpeak::read(name.as_ref(), None, place)?;
                (measured.sheet, measured.kind.unwrap_or(place))
            } else {
                let entry = catalogue::find(name, place).map_err(Error::new)?;
                (entry.sheet, entry.kind)
            };
            if kind != place {
                return Err(Error::new(format!(
                    "'{}' is a {}, and a machine is named CPU+GPU; to put a device in the other's place, give its 'kind' in a machine file",
                    printable(name),
                    kind.name().to_uppercase()
                )));
            }
            Ok(sheet.processor(kind))
        };
        let devices =
            PerDevice { cpu: device(names[0], Kind::Cpu)?, gpu: device(names[1], Kind::Gpu)? };
        let files = names.into_iter().filter(|name| is_log(name)).map(PathBuf::from).collect();
        Ok(Self {
            files,
            notes,
            ..Self::new(
                format!("{}+{}", devices.cpu.name, devices.gpu.name),
                devices,
                Some(Correction::shipped()),
            )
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
            let files = matches!(described.correction, Named::Own(_)).then(files).transpose()?;
            Ok((described, files))
        })?;
        let correction = files.map(|files| Correction::new(folder, &files)).transpose()?;
        if matches!((&correction, &described.correction), (Some(found), Named::Own(id)) if found.id() != id)
        {
            return Err(Error::in_file(
                &trees,
                format!("it is from another machine than {}", path.display()),
            ));
        }
        let corrections = [network, trees].into_iter().filter(|_| correction.is_some());
        let files =
            [path.to_owned()].into_iter().chain(described.logs).chain(corrections).collect();
        let shipped = || matches!(described.correction, Named::Shipped).then(Correction::shipped);
        let correction = correction.map(Arc::new).or_else(shipped);
        Ok(Self { files, ..Self::new(described.name, described.devices, correction) })
    }

    /// The text of a `machine.toml` with every figure.
    pub fn description(&self) -> String {
        description::write(
            &self.name,
            &self.devices,
            self.correction.as_deref().map(|it| if it.has_spread() { SHIPPED } else { it.id() }),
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
        let completed = || read().map(|contention| contention.completed(&self.devices));
        self.contention.get_or_init(completed).as_ref().map_err(Error::clone)
    }

    /// Gives [`Self::contention`], if it can answer for this many interferers.
    pub fn contention_at(&self, interferers: u64) -> Result<&Contention> {
        let contention = self.contention()?;
        contention.check(interferers, self.devices.cpu.compute_units).map(|()| contention)
    }
}
