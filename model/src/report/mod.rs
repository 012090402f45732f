//! The parts of a report that are read back: launch rules, work formulas and slowdowns.

mod cpp_name;
pub mod embedded;
mod formulas;
mod rules;
mod slowdown;

pub use formulas::{KernelFormula, to_json_with_formulas};
pub use rules::{KernelRule, REPORT_FORMAT, Rules};
pub use slowdown::{Level, Slowdown, Slowdowns};
