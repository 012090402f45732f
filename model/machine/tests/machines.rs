use devmap_machine::catalogue::entries;
use devmap_machine::{Copies, Kind, Machine};
use devmap_work::{BufferBytes, Count, Counts, Demand, Launch, Pattern, Stream};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const CLPEAK: &str = "\
Platform: Invented
  Device: Example One
    Compute units   : 20
    Clock frequency : 1500 MHz

    Global memory bandwidth (GBPS)
      float   : 200.00
      float4  : 250.00

    Single-precision compute (GFLOPS)
      float   : 4000.00

    Half-precision compute (GFLOPS)
      half   : 8000.00

    Transfer bandwidth (GBPS)
      enqueueWriteBuffer              : 10.00
      enqueueReadBuffer               : 8.00
      enqueueWriteBuffer non-blocking : 1.00

    Kernel launch latency : 4.00 us
";

fn described(files: &[(&str, &[u8])]) -> Result<Machine, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    Machine::named(folder.path().to_str().unwrap()).map_err(|error| error.to_string())
}

fn typed(text: &str) -> Result<Machine, String> {
    described(&[("machine.toml", text.as_bytes())])
}

fn random_demand(random: &mut ChaCha8Rng) -> Demand {
    use Pattern::*;
    let group_size = *[0.0, 1.0, 256.0].choose(random).unwrap();
    let mut amount =
        || if random.random_bool(0.2) { 0.0 } else { random.random_range(0.0..45f64).exp2() };
    let mut counts = Counts::from_fn(|_| amount());
    counts[Count::WorkItems] += 1.0;
    Demand {
        counts,
        group_size,
        buffers: (0..3).map(|_| BufferBytes { read: amount(), written: amount() }).collect(),
        streams: [Shared, Contiguous, Rows, Columns, Scattered, Indirect]
            .map(|pattern| Stream { pattern, accesses: amount(), bytes_reached: amount() })
            .into(),
        is_exact: true,
    }
}

#[test]
fn more_work_never_takes_less_time() {
    let devices: Vec<_> = entries().map(|entry| entry.sheet.processor(entry.kind)).collect();
    for seed in 0..20_000 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (device, less) = (devices.choose(random).unwrap(), random_demand(random));
        let mut more = less.clone();
        let at = random.random_range(0..3);
        let grown = match random.random_range(0..6) {
            0 => &mut more.buffers[at].read,
            1 => &mut more.buffers[at].written,
            2 => &mut more.streams[random.random_range(0..6)].accesses,
            3 => &mut more.streams[random.random_range(0..6)].bytes_reached,
            _ => &mut more.counts[*Count::ALL.choose(random).unwrap()],
        };
        *grown = (*grown + 1.0) * random.random_range(0.0..12f64).exp2();
        let [before, after] = [&less, &more]
            .map(|demand| device.seconds(demand, Copies::of_buffers(demand), 1.0, 1.0));
        assert!(before.kernel > 0.0 && after.total.is_finite(), "seed {seed}");
        assert!(
            after.kernel >= before.kernel * (1.0 - 1e-12)
                && after.total >= before.total * (1.0 - 1e-12),
            "seed {seed}"
        );
        assert!((after.parts.iter().sum::<f64>() / after.total - 1.0).abs() < 1e-9, "seed {seed}");
    }
}

/// Seconds on the CPU and on the GPU, for work-items that share out flops.
fn in_groups(items: f64, group: f64, flops: f64) -> [f64; 2] {
    let mut demand = random_demand(&mut ChaCha8Rng::seed_from_u64(0));
    (demand.counts, demand.buffers, demand.streams) = Default::default();
    demand.counts[Count::WorkItems] = items;
    demand.counts[Count::SingleFlops] = flops;
    demand.group_size = group;
    let machine = typed("[cpu]\nlike = 'ryzen-7-3700x'\n[gpu]\nlike = 'rtx-2080'").unwrap();
    machine.devices.each_ref().map(|device| device.execute(&demand).seconds).into()
}

#[test]
fn a_group_below_a_warp_leaves_a_gpus_lanes_idle() {
    let slowdown = |group| {
        let [small, full] = [group, 256.0].map(|group| in_groups(1e6, group, 1e14));
        [0, 1].map(|at| (small[at] / full[at]).round())
    };
    assert_eq!([1.0, 16.0, 32.0].map(slowdown), [[1.0, 32.0], [1.0, 2.0], [1.0, 1.0]]);
}

#[test]
fn a_second_group_wakes_another_core() {
    let [one, two] = [64.0, 128.0].map(|items| in_groups(items, 64.0, 0.0)[0]);
    assert!(one < 1e-7 && two > 1e-6, "{one} and {two}");
}

#[test]
fn only_a_device_behind_a_link_pays_for_transfers() {
    let mut demand = random_demand(&mut ChaCha8Rng::seed_from_u64(0));
    demand.buffers =
        vec![BufferBytes { read: 8e9, written: 0.0 }, BufferBytes { read: 0.0, written: 2e9 }];
    let machine = typed("[cpu]\nlike = 'apple-m1'\n[gpu]\nlike = 'a100'\nwrite_gbs = 4\nread_gbs = 2\nlink_us = 1000").unwrap();
    let transfers = |launch| {
        let seconds =
            machine.devices.each_ref().map(|it| it.transfer(Copies::of(&launch, &demand)));
        [seconds.cpu, (seconds.gpu * 1e3).round()]
    };
    assert_eq!(transfers(Launch::default()), [0.0, 3002.0]);
    assert_eq!(
        transfers(Launch { transfer: Some(8_000_000_000), ..Launch::default() }),
        [0.0, 3002.0]
    );
    assert_eq!(transfers(Launch { resident: Some(true), ..Launch::default() }), [0.0, 0.0]);
}

#[test]
fn the_catalogue_has_every_kind_of_device_with_its_source() {
    let count = |kind, shared| {
        entries().filter(|it| it.kind == kind && it.sheet.shared_memory == shared).count()
    };
    assert!(
        count(Kind::Cpu, true) >= 10
            && count(Kind::Gpu, true) >= 5
            && count(Kind::Gpu, false) >= 20
    );
    assert!(entries().all(|entry| entry.source.starts_with("results/")));
    assert_eq!(Machine::named("Ryzen 7 3700X + RTX_2080").unwrap().name, "ryzen-7-3700x+rtx-2080");
    let wrong = Machine::named("ryzen-7-3700x+geforce-rtx-5060").err().unwrap().to_string();
    assert!(wrong.contains("the nearest are rtx-5060, "), "{wrong}");
}

#[test]
fn a_printed_machine_reads_back_as_itself() {
    let machine = Machine::named("core-i9-13900k+instinct-mi300x").unwrap();
    assert_eq!(typed(&machine.description()).unwrap().identity(), machine.identity());
    let odd = Machine::new("a \"b\"\n\\".into(), machine.devices, None);
    assert_eq!(typed(&odd.description()).unwrap().name, "a \"b\"\\n\\");
}

#[test]
fn a_clpeak_log_equals_its_figures_typed_in() {
    let cpu = "[cpu]\nfp32_gflops = 500\nmemory_gbs = 40.5\n[gpu]\n";
    let figures = "name = 'Example One'\ncompute_units = 20\nclock_mhz = 1500\nfp32_gflops = 4000\n\
                   memory_gbs = 250\nwrite_gbs = 10\nread_gbs = 8\nlaunch_us = 4";
    let expected = typed(&format!("{cpu}{figures}")).unwrap().devices;
    let from_log = |log: &[u8], more: &str| {
        described(&[
            ("machine.toml", format!("{cpu}clpeak = 'gpu.log'\n{more}").as_bytes()),
            ("gpu.log", log),
        ])
    };
    let on_windows: Vec<u8> = format!("\u{FEFF}{}", CLPEAK.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(from_log(&on_windows, "").unwrap().devices, expected);
    let two = CLPEAK.replace("One", "Two").replace("250", "999") + CLPEAK;
    assert_eq!(from_log(two.as_bytes(), "clpeak_device = 'one'").unwrap().devices, expected);
    assert!(
        from_log(two.as_bytes(), "")
            .err()
            .unwrap()
            .contains("'Example Two', 'Example One'; pick one")
    );
}

#[test]
fn a_fault_in_a_machine_file_is_named_with_its_line() {
    for (gpu, words) in [
        ("like = 'a100'\nmemory_gb = 3", "machine.toml:5: unknown field `memory_gb`"),
        ("like = 'a100'\nmemory_gbs = 0", "machine.toml:5: a figure must lie between"),
        ("like = 'a100'\nmemory_gbs = nan", "machine.toml:5: a figure must lie between"),
        ("like = 'a100'\nmemory_gbs = 1,5", "machine.toml:5: "),
        ("memory_gbs = 300", "machine.toml:3: [gpu]: give 'fp32_gflops' and 'memory_gbs'"),
        (
            "like = 'a10'",
            "machine.toml:3: [gpu]: the catalogue has no GPU 'a10'; the nearest are a100",
        ),
        ("like = 'a100'\nrates.flops = 1", "[gpu]: there is no rate 'flops'"),
    ] {
        let message = typed(&format!("[cpu]\nlike = 'power9'\n[gpu]\n{gpu}")).err().unwrap();
        assert!(message.contains(words), "{message}");
    }
    assert!(typed("format = 2\nfuture = 1").err().unwrap().contains("upgrade devmap"));
    assert!(typed(&format!("a = {}", "[".repeat(100_000))).is_err());
}
