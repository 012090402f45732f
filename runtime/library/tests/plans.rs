//! The planner against brute force, on invented times.

use devmap_machine::{Copies, Link, Machine, Processor};
use devmap_runtime::Device::{Cpu, Gpu};
use devmap_runtime::{Access, Buffer, Device, ErrorKind, PerDevice, Task, plan};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// The links have these rates to the device. Those to the host are half.
fn processors(rates: [Option<f64>; 2]) -> PerDevice<Processor> {
    let mut processors = Machine::named("ryzen-7-3700x+rtx-2080").unwrap().devices;
    for (device, rate) in Device::BOTH.into_iter().zip(rates) {
        processors[device].link = rate.map(|rate| Link {
            latency: 0.25,
            to_device: rate,
            to_host: rate / 2.0,
            pinned: None,
        });
    }
    processors
}

/// Does what a host would, copy by copy.
fn simulate(
    processors: &PerDevice<Processor>,
    tasks: &[Task],
    buffers: &[Buffer],
    devices: &[Device],
) -> f64 {
    let fetch = |buffer: &mut Buffer| {
        let holders =
            Device::BOTH.into_iter().filter(|&at| buffer.is_on_device[at] && !buffer.is_on_host);
        let times = holders.map(|at| processors[at].transfer(Copies::to_host(buffer.bytes)));
        times.reduce(f64::min).inspect(|_| buffer.is_on_host = true).unwrap_or(0.0)
    };
    let (mut buffers, mut total) = (buffers.to_vec(), 0.0);
    for (task, &at) in tasks.iter().zip(devices) {
        for &(index, access) in &task.accesses {
            let buffer = &mut buffers[index];
            if access != Access::Overwrite && !buffer.is_on_device[at] {
                total += fetch(buffer);
                if buffer.is_on_host {
                    total += processors[at].transfer(Copies::to_device(buffer.bytes));
                    buffer.is_on_device[at] = true;
                }
            }
        }
        total += task.seconds[at];
        for &(index, _) in task.accesses.iter().filter(|it| it.1 != Access::Read) {
            buffers[index].is_on_host = false;
            buffers[index].is_on_device = Device::BOTH.map(|other| other == at);
        }
    }
    total + buffers.iter_mut().filter(|buffer| buffer.is_read_back).map(fetch).sum::<f64>()
}

fn random_case(random: &mut ChaCha8Rng, tasks: usize, buffers: usize) -> (Vec<Task>, Vec<Buffer>) {
    let task = |random: &mut ChaCha8Rng| Task {
        seconds: PerDevice::from_fn(|_| random.random_range(0.0..3.0f64).powi(3)),
        accesses: Vec::from_iter((0..random.random_range(0..4)).map(|_| {
            let kinds = [Access::Read, Access::Read, Access::Update, Access::Overwrite];
            (random.random_range(0..buffers), kinds[random.random_range(0..4)])
        })),
    };
    let buffer = |random: &mut ChaCha8Rng| Buffer {
        bytes: random.random_range(0..100),
        is_on_host: random.random(),
        is_on_device: PerDevice::from_fn(|_| random.random_bool(0.3)),
        is_read_back: random.random(),
    };
    ((0..tasks).map(|_| task(random)).collect(), (0..buffers).map(|_| buffer(random)).collect())
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, case: usize) {
    assert!((found - wanted).abs() <= 1e-9 * wanted, "case {case}: {found}, not {wanted}");
}

#[test]
fn no_assignment_beats_the_plan() {
    let mut random = ChaCha8Rng::seed_from_u64(13);
    let links = [[None, Some(10.0)], [Some(30.0), Some(10.0)], [Some(5.0), None], [None, None]];
    let (machines, mut unlike_greedy) = (links.map(processors), 0);
    for case in 0..3000 {
        let processors = &machines[case % 4];
        let (tasks, buffers) = random_case(&mut random, case % 11, 1 + case % 5);
        let time = |mask: u32| {
            let devices = Vec::from_iter((0..11).map(|at| [Cpu, Gpu][(mask >> at & 1) as usize]));
            simulate(processors, &tasks, &buffers, &devices)
        };
        let best = (0..1 << tasks.len()).map(time).fold(f64::INFINITY, f64::min);
        let plan = plan(processors, &tasks, &buffers).unwrap();
        assert_near(plan.seconds, best, case);
        assert_near(simulate(processors, &tasks, &buffers, &plan.devices), best, case);
        assert_near(plan.alone.cpu, time(0), case);
        assert_near(plan.alone.gpu, time(u32::MAX), case);
        let greedy = tasks.iter().map(|it| it.seconds.faster());
        unlike_greedy += usize::from(!greedy.eq(plan.devices));
    }
    assert!(unlike_greedy > 1000, "moves mattered in only {unlike_greedy} cases");
}

#[test]
fn no_one_change_improves_a_long_plan() {
    let mut random = ChaCha8Rng::seed_from_u64(14);
    let processors = processors([None, Some(5.0)]);
    for case in 0..10 {
        let (tasks, buffers) = random_case(&mut random, 300, 2 + 3 * case);
        let mut plan = plan(&processors, &tasks, &buffers).unwrap();
        for at in 0..tasks.len() {
            let planned = plan.devices[at];
            plan.devices[at] = planned.other();
            assert!(simulate(&processors, &tasks, &buffers, &plan.devices) > plan.seconds - 1e-6);
            plan.devices[at] = planned;
        }
    }
}

#[test]
fn a_long_chain_changes_device_once_where_its_launches_shrink() {
    const COUNT: usize = 200_000;
    let task = |at: usize| Task {
        seconds: [2e-3 * (COUNT - at) as f64 / COUNT as f64, 1e-3 + 1e-9].into(),
        accesses: vec![(0, Access::Update), (1, Access::Read)],
    };
    let buffer = Buffer { bytes: 10, is_on_host: true, ..Buffer::default() };
    let tasks = Vec::from_iter((0..COUNT).map(task));
    let plan = plan(&processors([None, Some(5.0)]), &tasks, &[buffer; 2]).unwrap();
    assert!(plan.devices == [vec![Gpu; COUNT / 2], vec![Cpu; COUNT / 2]].concat());
    assert_eq!(plan.move_seconds, 2.0 * 2.25 + 4.25);
}

/// Labels alone would take minutes on this, as each small gain has to meet a small loss.
#[test]
fn many_small_gains_do_not_pay_for_a_large_move() {
    let mut random = ChaCha8Rng::seed_from_u64(15);
    let task = |at: usize| Task {
        seconds: PerDevice::from_fn(|_| random.random_range(0.0..1e-3)),
        accesses: vec![(0, Access::Read), (1 + at % 2, Access::Read), (2 - at % 2, Access::Update)],
    };
    let tasks = Vec::from_iter((0..100_000).map(task));
    let buffers = [Buffer { bytes: 10, is_on_host: true, ..Buffer::default() }; 3];
    let plan = plan(&processors([None, Some(5.0)]), &tasks, &buffers).unwrap();
    assert_eq!((plan.seconds, plan.move_seconds), (plan.alone.cpu, 0.0));
}

#[test]
fn a_task_that_one_device_cannot_run_gets_the_other_whatever_must_move() {
    let task =
        |seconds: [f64; 2]| Task { seconds: seconds.into(), accesses: vec![(0, Access::Update)] };
    let tasks = [[f64::INFINITY, 1.0], [2.0, f64::INFINITY], [2.0, 1.0]].map(task);
    let buffer = Buffer { bytes: 10, is_on_host: true, ..Buffer::default() };
    let plan = plan(&processors([None, Some(5.0)]), &tasks, &[buffer]).unwrap();
    assert_eq!((plan.devices, plan.seconds), (vec![Gpu, Cpu, Cpu], 2.25 + 1.0 + 4.25 + 4.0));
}

#[test]
fn a_tie_goes_to_the_cpu_and_a_wrong_task_is_refused() {
    let processors = processors([None, None]);
    let planned = |seconds: [f64; 2], accesses| {
        plan(&processors, &[Task { seconds: seconds.into(), accesses }], &[])
    };
    assert_eq!(planned([1.0, 1.0], Vec::new()).unwrap().devices, [Cpu]);
    for wrong in [planned([f64::NAN, 1.0], Vec::new()), planned([1.0; 2], vec![(0, Access::Read)])]
    {
        assert_eq!(wrong.unwrap_err().kind, ErrorKind::Usage);
    }
}
