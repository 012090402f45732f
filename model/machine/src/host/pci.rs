//! The GPUs on this computer's PCI bus, whether or not a driver for kernels is installed.

use super::{System, listing, number, text};
use crate::catalogue::Pcie;
use std::path::{Path, PathBuf};

/// NVIDIA, AMD, Intel and Moore Threads. Others make only a server's or a virtual machine's display.
const VENDORS: [&str; 4] = ["10de", "1002", "8086", "1ed5"];
const NAME_LISTS: [&str; 2] = ["usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids"];

pub(super) struct Card {
    folder: PathBuf,
    pub vendor: String,
}

pub(super) fn cards(system: &System) -> Vec<Card> {
    let card = |folder: PathBuf| {
        // Displays are class 3, and AMD's Instinct cards call themselves accelerators.
        let class =
            id(&folder, "class").filter(|it| it.starts_with("03") || it.starts_with("12"))?;
        let vendor = id(&folder, "vendor").filter(|it| VENDORS.contains(&&it[..]))?;
        (class.starts_with("03") || vendor == "1002").then_some(Card { folder, vendor })
    };
    listing(&system.path("sys/bus/pci/devices")).into_iter().filter_map(card).collect()
}

fn id(folder: &Path, name: &str) -> Option<String> {
    Some(text(&folder.join(name))?.trim_start_matches("0x").to_owned())
}

impl Card {
    pub fn address(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The most that it and every bridge above it allow. The link's present speed is no guide, as
    /// an idle card slows it.
    pub fn link(&self) -> Option<Pcie> {
        let folder = self.folder.canonicalize().ok()?;
        let least =
            |name| folder.ancestors().filter_map(|it| number(&it.join(name))).reduce(f64::min);
        Some(Pcie { speed: least("max_link_speed")?, lanes: least("max_link_width")? })
    }

    pub fn memory_bytes(&self) -> Option<f64> {
        number(&self.folder.join("mem_info_vram_total"))
    }

    /// What the kernel's driver calls it, or else the system's list of PCI ids.
    pub fn name(&self, system: &System) -> String {
        let information = format!("proc/driver/nvidia/gpus/{}/information", self.address());
        let device = id(&self.folder, "device").unwrap_or_default();
        (system.field(&information, "Model"))
            .or_else(|| text(&self.folder.join("product_name")).filter(|name| !name.is_empty()))
            .or_else(|| self.listed_name(system, &device))
            .unwrap_or_else(|| format!("PCI device {}:{device}", self.vendor))
    }

    /// A vendor's line is followed by those of its devices, such as `\t2786  AD104 [GeForce RTX 4070]`.
    fn listed_name(&self, system: &System, device: &str) -> Option<String> {
        let list = NAME_LISTS.iter().find_map(|path| text(&system.path(path)))?;
        let lines = list.lines().skip_while(|line| !line.starts_with(&self.vendor)).skip(1);
        let mut lines = lines.take_while(|line| line.starts_with(['\t', '#']));
        let name = lines.find_map(|line| line.strip_prefix('\t')?.strip_prefix(device))?.trim();
        let product = name.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
        Some(product.map_or(name, |(product, _)| product).replace("Mobile", "Laptop"))
    }
}
