//! The header's structures.

use crate::pointers::{Array, null};
use devmap_runtime::{
    self as runtime, Call, Device, ErrorKind, Kernel, PerDevice, Prediction, Result,
};
use std::ffi::{CString, c_int, c_uint};
use std::sync::Arc;

pub(crate) const BUFFER_ARGUMENT: c_int = -1;
const ON_CPU: c_uint = 1;
const ON_GPU: c_uint = 2;
const ON_HOST: c_uint = 4;

pub(crate) struct Machine {
    pub shared: Arc<runtime::Machine>,
    pub device_names: PerDevice<CString>,
}

#[repr(C)]
pub(crate) struct CCall<'a> {
    kernel: Option<&'a Kernel>,
    global: [u64; 3],
    local: [u64; 3],
    arguments: Array<i64>,
    argument_count: usize,
    launch_count: u64,
    trips: u64,
    interferers: u64,
    resident: c_int,
}

#[repr(C)]
pub(crate) struct CAnswer {
    device: c_int,
    sure: c_int,
    p_gpu: f64,
    total: [f64; 2],
    kernel: [f64; 2],
    transfer: [f64; 2],
}

#[repr(C)]
pub(crate) struct Buffer {
    bytes: u64,
    places: c_uint,
    read_back: c_int,
}

#[repr(C)]
pub(crate) struct PlanTimes {
    pub total: f64,
    pub moves: f64,
    pub alone: [f64; 2],
}

pub(crate) fn device(number: c_int) -> Result<Device> {
    let device = usize::try_from(number).ok().and_then(|at| Device::BOTH.into_iter().nth(at));
    device.ok_or_else(|| ErrorKind::Usage.because(format!("{number} is no devmap_device")))
}

impl CCall<'_> {
    pub(crate) fn parts(&self) -> Result<(&Kernel, Call<'_>)> {
        let Self { global, local, launch_count, trips, interferers, .. } = *self;
        // SAFETY: that is its count.
        let arguments = unsafe { self.arguments.items(self.argument_count, "arguments") }?;
        let (trips, resident) =
            ((trips > 0).then_some(if trips == u64::MAX { 0 } else { trips }), self.resident != 0);
        let call = Call {
            global,
            local,
            arguments,
            launch_count,
            trips,
            interferers,
            resident,
            ..Call::default()
        };
        Ok((self.kernel.ok_or_else(|| null("kernel"))?, call))
    }
}

impl From<Prediction> for CAnswer {
    fn from(prediction: Prediction) -> Self {
        Self {
            device: prediction.device() as c_int,
            sure: prediction.is_sure().into(),
            p_gpu: prediction.p_gpu(),
            total: prediction.totals().into(),
            kernel: prediction.seconds.map(|seconds| seconds.kernel).into(),
            transfer: prediction.seconds.map(|seconds| seconds.transfer).into(),
        }
    }
}

impl Buffer {
    pub(crate) fn checked(&self) -> Result<runtime::Buffer> {
        let Self { bytes, places, read_back } = *self;
        if places & !(ON_CPU | ON_GPU | ON_HOST) != 0 {
            return Err(ErrorKind::Usage.because(format!("a buffer's places cannot be {places}")));
        }
        Ok(runtime::Buffer {
            bytes,
            is_on_host: places & ON_HOST != 0,
            is_on_device: [ON_CPU, ON_GPU].map(|place| places & place != 0).into(),
            is_read_back: read_back != 0,
        })
    }
}
