//! `devmap record` and `devmap devices`, on PoCL's two devices.

mod devices;
mod failures;
mod folder;
mod layer;
mod programs;
mod support;
