use devmap_machine::catalogue::entries;
use devmap_machine::{Adjustment, Copies, Kind, Link, Machine, Spread};
use devmap_work::{BufferBytes, Count, Counts, Demand, Launch, Pattern, Stream};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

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
        buffers: (0..3)
            .map(|_| BufferBytes { read: amount(), written: amount(), ..Default::default() })
            .collect(),
        streams: [Shared, Contiguous, Rows, Columns, Scattered, Indirect]
            .map(|pattern| Stream { pattern, accesses: amount(), bytes_reached: amount() })
            .into(),
        local_bytes: 0.0,
        grid: None,
        is_exact: true,
    }
}

#[test]
fn more_work_never_takes_a_cpu_less_time() {
    let devices: Vec<_> = entries()
        .filter(|it| it.kind == Kind::Cpu)
        .map(|entry| entry.sheet.processor(entry.kind))
        .collect();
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
        let adjustment = Adjustment { factor: 1.0, spread: Spread::of(device, true, None) };
        let [before, after] = [&less, &more]
            .map(|demand| device.seconds(demand, Copies::of_buffers(demand), 1.0, adjustment));
        assert!(before.kernel > 0.0 && after.total.is_finite(), "seed {seed}");
        assert!(
            after.kernel >= before.kernel * (1.0 - 1e-12)
                && after.total >= before.total * (1.0 - 1e-12),
            "seed {seed}"
        );
        assert!((after.parts.iter().sum::<f64>() / after.total - 1.0).abs() < 1e-9, "seed {seed}");
    }
}

#[test]
fn a_second_group_wakes_another_core() {
    let cpu = Machine::named("ryzen-7-3700x+rtx-2080").unwrap().devices.cpu;
    let [one, two] = [64.0, 128.0].map(|items| {
        let mut demand = random_demand(&mut ChaCha8Rng::seed_from_u64(0));
        (demand.counts, demand.buffers, demand.streams) = Default::default();
        (demand.counts[Count::WorkItems], demand.group_size) = (items, 64.0);
        cpu.execute(&demand).seconds
    });
    assert!(one < 1e-7 && two > 1e-6, "{one} and {two}");
}

#[test]
fn pinned_copies_are_faster_and_small_pageable_ones_slowest() {
    let gpu = Machine::named("ryzen-7-3700x+v100-pcie").unwrap().devices.gpu;
    let gbs = |bytes: u64, is_pinned| {
        bytes as f64 / 1e9 / gpu.transfer(Copies { is_pinned, ..Copies::to_device(bytes) })
    };
    let rates = [gbs(1 << 20, false), gbs(1 << 30, false), gbs(1 << 30, true)];
    assert_eq!(rates.map(f64::round), [4.0, 9.0, 13.0]);
    let ten = Copies { count: 10.0, is_pinned: true, ..Copies::to_device(10) };
    assert!(gpu.transfer(ten) < 5.0 * gpu.transfer(Copies { count: 1.0, ..ten }));
}

#[test]
fn only_a_device_behind_a_link_pays_for_transfers() {
    let mut demand = random_demand(&mut ChaCha8Rng::seed_from_u64(0));
    demand.buffers = vec![
        BufferBytes { read: 8e9, written: 0.0, ..Default::default() },
        BufferBytes { read: 0.0, written: 2e9, ..Default::default() },
    ];
    let mut machine = Machine::named("apple-m1-cpu+a100").unwrap();
    machine.devices.gpu.link =
        Some(Link { latency: 1e-3, to_device: 4e9, to_host: 2e9, pinned: None });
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
