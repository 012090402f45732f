//! The copies between the host and a device.

use devmap_work::{Demand, Launch, Number};

// These are fitted to published times on two GPUs; see docs/accuracy.md.
/// Copies from pinned memory are queued, and each further one adds only this many seconds.
const QUEUED_LATENCY: f64 = 2.5e-6;
/// The host stages this many bytes of a pageable copy, at this rate, before the bus overlaps that.
const FIRST_STAGE_BYTES: f64 = 1048576.0;
const FIRST_STAGE_RATE: f64 = 8e9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    /// The seconds that each copy takes besides its bytes.
    pub latency: f64,
    /// Both rates are in bytes a second.
    pub to_device: f64,
    pub to_host: f64,
    /// The rate from pinned memory. Without it, all copies are alike.
    pub pinned: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Copies<N = f64> {
    pub bytes_to_device: N,
    pub bytes_to_host: N,
    pub count: N,
    /// True if the host's memory is pinned.
    pub is_pinned: bool,
}

impl<N: Number> Copies<N> {
    /// Each buffer is sent as far as the kernel reads it, and fetched as far as it is written.
    pub fn of_buffers(demand: &Demand<N>) -> Self {
        let any = |bytes: N| bytes.if_positive(N::from(1.0), N::from(0.0));
        let buffers = || demand.buffers.iter();
        Self {
            bytes_to_device: N::sum(buffers().map(|it| it.sent())).named("bytes_read"),
            bytes_to_host: N::sum(buffers().map(|it| it.fetched())).named("bytes_written"),
            count: N::sum(buffers().map(|it| any(it.sent()) + any(it.fetched()))).named("copies"),
            is_pinned: false,
        }
    }
}

impl Copies {
    pub fn of(launch: &Launch, demand: &Demand) -> Self {
        let copies = match launch.transfer {
            _ if launch.is_resident() => Self::default(),
            Some(bytes) => Self::both_ways(bytes),
            None => Self::of_buffers(demand),
        };
        Self { is_pinned: launch.is_pinned(), ..copies }
    }

    /// Half of the bytes are taken to go each way.
    pub fn both_ways(bytes: u64) -> Self {
        let half = bytes as f64 / 2.0;
        Self {
            bytes_to_device: half,
            bytes_to_host: half,
            count: 2.0 * f64::from(bytes > 0),
            is_pinned: false,
        }
    }

    pub fn to_device(bytes: u64) -> Self {
        Self { bytes_to_device: bytes as f64, count: 1.0, ..Self::default() }
    }

    pub fn to_host(bytes: u64) -> Self {
        Self { bytes_to_host: bytes as f64, count: 1.0, ..Self::default() }
    }

    pub fn bytes(self) -> f64 {
        self.bytes_to_device + self.bytes_to_host
    }
}

impl Link {
    pub fn seconds<N: Number>(self, copies: Copies<N>) -> N {
        let Copies { bytes_to_device, bytes_to_host, count, is_pinned } = copies;
        let bytes = bytes_to_device + bytes_to_host;
        let pageable =
            count * self.latency + bytes_to_device / self.to_device + bytes_to_host / self.to_host;
        match self.pinned {
            None => pageable,
            Some(rate) if is_pinned => {
                let first = count.min(1.0.into());
                first * self.latency
                    + (count - first) * QUEUED_LATENCY.min(self.latency)
                    + bytes / rate
            }
            Some(_) => pageable + bytes.min(count * FIRST_STAGE_BYTES) / FIRST_STAGE_RATE,
        }
    }
}
