//! The two devices that devmap chooses between.

use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Device {
    Cpu,
    Gpu,
}

/// A value for each device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct PerDevice<T> {
    pub cpu: T,
    pub gpu: T,
}

impl Device {
    pub const BOTH: PerDevice<Self> = PerDevice { cpu: Self::Cpu, gpu: Self::Gpu };

    pub fn choose(p_gpu: f64) -> Self {
        if p_gpu > 0.5 { Self::Gpu } else { Self::Cpu }
    }

    pub fn other(self) -> Self {
        if self == Self::Gpu { Self::Cpu } else { Self::Gpu }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Gpu { "GPU" } else { "CPU" }
    }
}

impl<T> PerDevice<T> {
    pub fn from_fn(mut value: impl FnMut(Device) -> T) -> Self {
        Self { cpu: value(Device::Cpu), gpu: value(Device::Gpu) }
    }

    pub fn both(value: T) -> Self
    where
        T: Clone,
    {
        Self { cpu: value.clone(), gpu: value }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> PerDevice<U> {
        PerDevice { cpu: change(self.cpu), gpu: change(self.gpu) }
    }

    pub fn each_ref(&self) -> PerDevice<&T> {
        PerDevice { cpu: &self.cpu, gpu: &self.gpu }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Device, &T)> {
        Device::BOTH.into_iter().zip(self.each_ref())
    }
}

impl PerDevice<f64> {
    /// The device with the lesser time. The CPU wins a tie.
    pub fn faster(self) -> Device {
        if self.gpu < self.cpu { Device::Gpu } else { Device::Cpu }
    }
}

impl<T> Index<Device> for PerDevice<T> {
    type Output = T;

    fn index(&self, device: Device) -> &T {
        if device == Device::Gpu { &self.gpu } else { &self.cpu }
    }
}

impl<T> IndexMut<Device> for PerDevice<T> {
    fn index_mut(&mut self, device: Device) -> &mut T {
        if device == Device::Gpu { &mut self.gpu } else { &mut self.cpu }
    }
}

impl<T: std::ops::AddAssign> std::ops::AddAssign for PerDevice<T> {
    fn add_assign(&mut self, other: Self) {
        self.cpu += other.cpu;
        self.gpu += other.gpu;
    }
}

impl<T> IntoIterator for PerDevice<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        <[T; 2]>::from(self).into_iter()
    }
}

/// Stored files and the C interface keep a pair as an array, with the CPU first.
impl<T> From<PerDevice<T>> for [T; 2] {
    fn from(PerDevice { cpu, gpu }: PerDevice<T>) -> Self {
        [cpu, gpu]
    }
}

impl<T> From<[T; 2]> for PerDevice<T> {
    fn from([cpu, gpu]: [T; 2]) -> Self {
        Self { cpu, gpu }
    }
}
