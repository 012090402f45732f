//! A kernel as a GPU's compiler would emit it: instructions by pipe, and how each address moves.
//!
//! Nothing here depends on the GPU. `devmap-machine` forms the warps, and prices them.

mod approximate;
mod code;
mod grid;

pub use code::{Along, Axis, GpuCode, Instruction, Mix, Passage, Site, SiteUse, Waits};
pub use grid::{Grid, UNTOLD_ARGUMENT};
