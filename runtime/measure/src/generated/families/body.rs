//! What the families share.

use crate::generated::draft::Draft;

/// A formula that grows as the run time does, and the statements after the guard.
pub type Body = (&'static str, String);

/// Declares the first few of four inputs, and gives each one's element at `index`.
pub fn inputs(draft: &mut Draft, counts: &[usize], length: &str, index: &str) -> Vec<String> {
    let names = ["a", "b", "c", "d"].into_iter().take(draft.pick(counts));
    let element = |name| {
        draft.input(name, length);
        format!("{name}[{index}]")
    };
    names.map(element).collect()
}
