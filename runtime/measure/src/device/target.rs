//! A device of either driver, as a user names it.

use super::{Cuda, Description, has_sound_clock};
use crate::opencl::{Device, select};
use anyhow::{Context, Result};

pub enum Target {
    OpenCl(Device),
    Cuda(u16),
}

impl Target {
    /// Takes `cuda`, `cuda:N`, or an OpenCL device's index or part of its name.
    pub fn select(wanted: &str) -> Result<Self> {
        let name = wanted.trim().to_lowercase();
        Ok(match name.strip_prefix("cuda:") {
            Some(ordinal) => Self::Cuda(
                ordinal.parse().ok().with_context(|| format!("{name}: write it as cuda:0"))?,
            ),
            None if name == "cuda" => Self::Cuda(0),
            None => Self::OpenCl(select(wanted)?),
        })
    }

    pub fn describe(&self) -> Result<Description> {
        match self {
            Self::OpenCl(device) => Description::of_opencl(device, !has_sound_clock(device)?),
            Self::Cuda(ordinal) => Cuda::open(*ordinal)?.describe(),
        }
    }
}
