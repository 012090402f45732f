//! The OpenCL layer behind `devmap record`. It shows a program one device, and logs the program's
//! builds, transfers and launches. It works through `OPENCL_LAYERS` and through `LD_PRELOAD`.
//!
//! Every hook keeps these rules:
//! - The caller keeps the OpenCL specification's contract, which is each hook's safety condition.
//! - What the driver would refuse, such as a null pointer, reaches the driver to be refused.
//! - It waits for no command that the program does not wait for, and adds none to a queue.
//! - It holds no lock while it calls the driver, as the driver may call the program back.

#![allow(non_snake_case)]

#[macro_use]
mod dispatch;

mod callbacks;
mod claims;
mod clock;
mod command_buffers;
mod contents;
mod device;
mod events;
mod extensions;
mod guarded;
mod kernels;
mod log;
mod memory;
mod process;
mod programs;
mod query;
mod queues;
mod svm;
mod traffic;
mod transfers;
mod within;
