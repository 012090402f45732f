//! Computers are mocked as trees of the kernel's files. No test here needs a GPU.

use super::drivers::{GpuReport, ReportedGpu, circumstances};
use super::*;
use crate::{Doubles, catalogue};

const CPUS: &str = "sys/devices/system/cpu";
const BRIDGE: &str = "sys/devices/pci0000:00/0000:00:01.0";

struct Mock(System, #[expect(dead_code)] tempfile::TempDir);

impl Mock {
    fn new(cpuinfo: &str, online: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mock = Self(System(folder.path().into()), folder);
        mock.put("proc/cpuinfo", cpuinfo).put(&format!("{CPUS}/online"), online);
        mock
    }

    fn put(&self, path: &str, text: &str) -> &Self {
        let path = self.0.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{text}\n")).unwrap();
        self
    }

    /// Puts a card of PCIe 4.0 x16 into a slot.
    fn plug(&self, vendor: &str, device: &str, slot_speed: &str, slot_lanes: &str) -> &Self {
        let card = format!("{BRIDGE}/0000:01:00.0");
        for (name, text) in [
            ("class", "0x030000"),
            ("vendor", vendor),
            ("device", device),
            ("max_link_speed", "16.0 GT/s PCIe"),
            ("max_link_width", "16"),
            ("../max_link_speed", slot_speed),
            ("../max_link_width", slot_lanes),
        ] {
            self.put(&format!("{card}/{name}"), text);
        }
        std::fs::create_dir_all(self.0.path("sys/bus/pci/devices")).unwrap();
        let link = self.0.path("sys/bus/pci/devices/0000:01:00.0");
        std::os::unix::fs::symlink(self.0.path(&card), link).unwrap();
        self
    }

    fn cpu(&self) -> Found {
        cpu::describe(&self.0).unwrap()
    }

    fn gpu(&self, gpus: Vec<ReportedGpu>) -> Result<Found, String> {
        gpu::describe(&self.0, GpuReport { gpus, faults: Vec::new() })
    }
}

fn listed(name: &str) -> Sheet {
    catalogue::find(name, Kind::Gpu).unwrap().sheet
}

fn reported(name: &str, architecture: &str, compute_units: u32, clock_mhz: u32) -> ReportedGpu {
    ReportedGpu {
        name: name.into(),
        architecture: Some(architecture.into()),
        compute_units,
        clock_mhz,
        memory_bytes: 8 << 30,
        has_doubles: true,
        ..ReportedGpu::default()
    }
}

#[test]
fn a_listed_cpu_is_the_catalogues_times_what_the_computer_has_of_it() {
    let epyc =
        |online| Mock::new("processor\t: 0\nmodel name\t: AMD EPYC 7763 64-Core Processor", online);
    let whole = listed("epyc-7763");
    let Found { sheet, notes } = epyc("0-127").cpu();
    assert_eq!((&sheet, notes.len()), (&whole, 0));
    let Found { sheet: two, notes } = epyc("0-127,128-255").cpu();
    assert_eq!(
        (&two.name[..], two.memory_gbs, notes.len()),
        ("2x-epyc-7763", 2.0 * whole.memory_gbs, 0)
    );
    let without_smt = epyc("0-63").put(&format!("{CPUS}/smt/control"), "off").cpu().sheet;
    assert_eq!(
        (without_smt.fp32_gflops, without_smt.compute_units),
        (whole.fp32_gflops, Some(64.0))
    );
    let Found { sheet: slice, notes } = epyc("0-3").cpu();
    assert_eq!((slice.fp32_gflops * 32.0, slice.memory_gbs.round()), (whole.fp32_gflops, 40.0));
    assert!(notes[0].contains("4 threads, where epyc-7763 has 128"), "{notes:?}");
}

#[test]
fn a_board_is_known_by_its_device_tree() {
    let pi = Mock::new("processor\t: 0\nFeatures\t: fp asimd", "0-3");
    pi.put("proc/device-tree/compatible", "raspberrypi,5-model-b\0brcm,bcm2712\0");
    assert_eq!(pi.cpu().sheet, listed("raspberry-pi-5"));
}

#[test]
fn an_unlisted_cpu_is_estimated_and_says_so() {
    let mock = Mock::new(
        "model name\t: Example 9000\ncpu MHz\t\t: 800.0\nflags\t\t: sse2 avx fma",
        "0-15",
    );
    for (name, text) in [
        ("topology/thread_siblings_list", "0,8"),
        ("cpufreq/base_frequency", "3000000"),
        ("cache/index0/level", "1"),
        ("cache/index3/level", "3"),
        ("cache/index3/size", "16384K"),
        ("cache/index3/shared_cpu_list", "0-3,8-11"),
    ] {
        mock.put(&format!("{CPUS}/cpu0/{name}"), text);
    }
    let Found { sheet, notes } = mock.cpu();
    assert_eq!((sheet.fp32_gflops, sheet.cache_mib), (8.0 * 3.0 * 32.0 * 0.9, Some(32.0)));
    assert!(
        notes[0].contains("'Example 9000', so its 691 GFLOPS and 43 GB/s are estimated"),
        "{notes:?}"
    );
    assert!(cpu::describe(&Mock::new("", "7-3").0).err().unwrap().contains("cannot read"));
}

#[test]
fn the_fastest_gpu_is_taken_with_its_own_memory_and_its_slot() {
    let mock = Mock::new("", "0");
    mock.plug("0x10de", "0x2786", "8.0 GT/s PCIe", "4");
    let integrated =
        ReportedGpu { shares_host_memory: true, ..reported("gfx1103", "gfx1103", 6, 2700) };
    let Found { sheet, notes } =
        mock.gpu(vec![integrated, reported("NVIDIA GeForce RTX 4070", "sm_89", 46, 2475)]).unwrap();
    assert_eq!(
        (sheet.fp32_gflops, sheet.limits.memory_bytes),
        (29150.0, Some((8u64 << 30) as f64))
    );
    assert_eq!(sheet.write_gbs.map(|rate| (rate * 10.0).round()), Some(33.0));
    assert!(notes.concat().contains("'rtx-4070' is taken as faster than 'gfx1103'"), "{notes:?}");
}

#[test]
fn an_unlisted_gpu_is_scaled_from_its_kin() {
    let described = |gpu| Mock::new("", "0").gpu(vec![gpu]).unwrap();
    let Found { sheet, notes } = described(reported("gfx1100", "gfx1100", 40, 2394));
    assert_eq!(
        sheet.fp32_gflops.round(),
        (listed("radeon-rx-7900-xt").fp32_gflops * 80.0 / 84.0).round()
    );
    assert_eq!((sheet.limits.doubles, sheet.limits.work_group_size), (Doubles::Rated, Some(1024)));
    assert!(notes[0].ends_with("estimated from those of radeon-rx-7900-xt"), "{notes:?}");
    let future = described(reported("Example", "sm_990", 92, 2475)).sheet;
    assert_eq!((future.fp32_gflops, future.limits.doubles), (2.0 * 29150.0, Doubles::Unknown));
}

#[test]
fn a_card_without_a_driver_for_kernels_is_found_on_the_bus() {
    let mock = Mock::new("", "0");
    assert!(mock.gpu(Vec::new()).err().unwrap().contains("has no GPU"));
    mock.plug("0x10de", "0x2786", "32.0 GT/s PCIe", "16");
    let unnamed = mock.gpu(Vec::new()).err().unwrap();
    assert!(
        unnamed.contains("'PCI device 10de:2786'") && unnamed.contains("host+rtx-4070"),
        "{unnamed}"
    );
    let ids =
        "1002  AMD\n\t2786  Other\n10de  NVIDIA\n# A remark.\n\t2786  AD104 [GeForce RTX 4070]";
    let Found { sheet, notes } = mock.put("usr/share/misc/pci.ids", ids).gpu(Vec::new()).unwrap();
    assert_eq!(sheet, listed("rtx-4070"));
    assert!(notes[0].starts_with("no OpenCL or CUDA driver offers"), "{notes:?}");
    mock.put("proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t NVIDIA L4\nIRQ: 1");
    assert_eq!(mock.gpu(Vec::new()).unwrap().sheet.name, "l4");
}

#[test]
fn a_kept_answer_is_dropped_with_each_change_of_boot_card_or_driver() {
    let mock = Mock::new("", "0");
    let now = || circumstances(&mock.0, &mock.0.path("bin/devmap"));
    let mut seen = vec![now()];
    assert_eq!(seen[0], now());
    for (path, text) in [
        ("proc/sys/kernel/random/boot_id", "2"),
        ("etc/OpenCL/vendors/new.icd", "libnew.so"),
        ("etc/OpenCL/vendors/new.icd", "libnewer.so"),
        ("etc/ld.so.cache", ""),
        ("dev/dri/renderD128", ""),
        ("proc/self/status", "Groups: 44"),
        ("bin/devmap", ""),
    ] {
        mock.put(path, text);
        assert!(!seen.contains(&now()), "{path}");
        seen.push(now());
    }
    mock.plug("0x1002", "0x744c", "16.0 GT/s PCIe", "16");
    assert!(!seen.contains(&now()));
}
