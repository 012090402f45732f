//! The generator: each family is an idiom of GPU code, and draws its own variations.

mod body;
mod cooperative;
mod elementwise;
mod loops;

use super::Generated;
use super::draft::Draft;
use body::Body;

#[derive(Debug, Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    write: fn(&mut Draft) -> Body,
}

macro_rules! families {
    ($($module:ident::$name:ident),*) => {
        [$(Family { name: stringify!($name), write: $module::$name }),*]
    };
}

pub const FAMILIES: [Family; 17] = families![
    elementwise::map,
    loops::product,
    loops::rows,
    elementwise::stencil,
    cooperative::reduction,
    loops::columns,
    elementwise::grid,
    loops::pairs,
    loops::serial,
    cooperative::tiles,
    elementwise::strided,
    loops::triangle,
    elementwise::gather,
    loops::iterate,
    elementwise::volume,
    loops::nested,
    cooperative::atomics
];

impl Family {
    /// The same seed and number give the same kernel.
    pub fn kernel(&self, seed: u64, number: usize) -> Generated {
        let name = format!("{}_{number}", self.name);
        let mix = |state: u64, byte: u8| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        let mut draft =
            Draft::varied(seed.to_le_bytes().into_iter().chain(name.bytes()).fold(1, mix));
        let (work, body) = (self.write)(&mut draft);
        draft.finish(name, work, &body)
    }
}
