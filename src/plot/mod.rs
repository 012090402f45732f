//! The command's plots, as SVG.

pub mod interference;
pub mod map;
pub mod roofline;
mod style;
pub mod times;
