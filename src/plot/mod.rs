//! The command's plots, as SVG.

pub mod interference;
pub mod map;
mod style;
pub mod times;
