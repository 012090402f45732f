//! Reads the symbols that clang gives to regions, and names them for people.

use super::Region;
use crate::value::{Value, demangle};

/// The symbol of a `target` region goes on with two numbers, its function, `_l` and its line.
pub(super) const TARGET_PREFIX: &str = "__omp_offloading_";
/// The body of a `parallel` region has this after its function's symbol.
pub(super) const OUTLINED: &str = ".omp_outlined";

impl Region<'_> {
    /// A region goes by its function and its line, as in `saxpy_l12`. For C++, it also goes by that
    /// name without the parameters.
    pub(crate) fn names(self) -> Vec<String> {
        let symbol = self.function().name();
        let (function, suffix) = match self {
            Self::Target(_) => {
                let name = target_name(&symbol).unwrap_or(&symbol);
                let (function, suffix) = name.split_at(name.rfind("_l").unwrap_or(0));
                (function, suffix.to_owned())
            }
            Self::HostLoop(_) => {
                let (function, number) = symbol.rsplit_once(OUTLINED).unwrap_or((&symbol, ""));
                match self.call().and_then(Value::source_line) {
                    Some((_, line)) => (function, format!("_l{line}")),
                    None => (function, format!("_loop{}", number.trim_start_matches('.'))),
                }
            }
        };
        let functions = [function.to_owned()].into_iter().chain(demangle(function));
        functions.map(|function| function + &suffix).collect()
    }
}

/// Gives `f_l12` for a region's symbol, and nothing for the functions that it calls.
pub(super) fn target_name(symbol: &str) -> Option<&str> {
    let name = symbol.strip_prefix(TARGET_PREFIX)?.splitn(3, '_').nth(2)?;
    let (_, line) = name.rsplit_once("_l")?;
    // A second region on one line has its number after that.
    line.split('_').all(|number| number.parse::<u32>().is_ok()).then_some(name)
}

#[test]
fn only_a_region_itself_has_a_name() {
    let name =
        |rest: &str| target_name(&format!("{TARGET_PREFIX}fe00_9c_{rest}")).map(str::to_owned);
    for region in ["main_l4", "my_loop_l12_1", "_Z2mvPf_l7"] {
        assert_eq!(name(region).as_deref(), Some(region));
    }
    for other in ["main_l4_debug__", "main_l4.omp_outlined", "main_l4.omp_outlined.1", "main"] {
        assert_eq!(name(other), None);
    }
}
