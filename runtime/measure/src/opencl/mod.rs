//! Lists OpenCL devices and picks one. The OpenCL library is loaded at run time, so a program
//! that uses this crate starts on machines that have none.

mod list;
mod select;

pub(crate) use list::user_layers;
pub use list::{Device, Error, Kind, devices};
pub use select::{select, select_among};
