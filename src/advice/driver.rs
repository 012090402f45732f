//! The times of what a driver does besides launches: transfers, fills and copies.

use anyhow::anyhow;
use devmap_ir::Purpose;
use devmap_machine::{Copies, Link};
use devmap_measure::recording::protocol::{Direction, Transfer};
use devmap_runtime::{Call, Machine, PerDevice, Program};
use std::sync::Arc;

/// A read or a write on a device that shares the host's memory is a copy within that memory. The
/// rates are the medians of the 32 CPUs' logs in clpeak's repository, at commit 18c668f1.
const HOST_COPY: Link = Link { latency: 0.0, to_device: 4.6e9, to_host: 5.4e9, pinned: None };
/// What a work-item of `driver.ll` moves.
const ITEM_BYTES: u64 = 16;

pub(super) struct Driver<'a> {
    machine: &'a Machine,
    kernels: Program,
}

impl<'a> Driver<'a> {
    pub fn new(machine: &'a Arc<Machine>) -> anyhow::Result<Self> {
        let kernels = load(machine, include_str!("driver.ll"), Purpose::Decision)
            .map_err(|cause| anyhow!(cause))?;
        Ok(Self { machine, kernels })
    }

    pub fn transfer(&self, Transfer { bytes, direction, is_copy, .. }: Transfer) -> PerDevice<f64> {
        let copies = match direction {
            Direction::ToDevice => Copies::to_device(bytes),
            Direction::ToHost => Copies::to_host(bytes),
        };
        self.machine.devices.each_ref().map(|device| match device.link {
            None if is_copy => HOST_COPY.seconds(copies),
            _ => device.transfer(copies),
        })
    }

    /// `kernel` is `fill` or `copy`.
    pub fn within(&self, kernel: &str, bytes: u64) -> devmap_runtime::Result<PerDevice<f64>> {
        let global = [bytes.div_ceil(ITEM_BYTES).max(1), 1, 1];
        let call = Call { global, resident: true, ..Call::default() };
        Ok(self.kernels.kernel(kernel)?.predict(&call)?.seconds.map(|seconds| seconds.total))
    }
}

/// Counts the kernels in IR, as a driver would build them.
pub(super) fn load(machine: &Arc<Machine>, ir: &str, purpose: Purpose) -> Result<Program, String> {
    let formulas = devmap_ir::with_module("clang's output".as_ref(), ir.as_bytes(), |loaded| {
        devmap_judge::formulas(loaded.module(), loaded.module().kernels(), purpose)
    });
    Ok(Program::new(machine, formulas.map_err(|error| error.to_string())?))
}
