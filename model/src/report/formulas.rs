//! The work formulas that reports and embedded rules carry, so that any machine can time their
//! kernels later, without LLVM.

use super::cpp_name::comparable;
use super::{REPORT_FORMAT, embedded};
use devmap_files::{Error, Result, decode, parse_versioned, to_json, to_json_line};
use devmap_work::Formula;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelFormula {
    pub name: String,
    /// A C++ kernel's name without its parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    formula: Option<Arc<Formula>>,
    /// The formula for launches with a global offset, where the other does not follow one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset_formula: Option<Arc<Formula>>,
    /// Why there is no formula.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Carrier {
    formulas: Option<Vec<KernelFormula>>,
}

impl KernelFormula {
    pub fn new(
        name: String,
        plain_name: Option<String>,
        formula: std::result::Result<Arc<Formula>, String>,
    ) -> Self {
        let reason = formula.as_ref().err().cloned();
        Self { name, plain_name, formula: formula.ok(), offset_formula: None, reason }
    }

    pub fn has_plain_name(&self, name: &str) -> bool {
        self.plain_name.as_deref().is_some_and(|own| comparable(own) == comparable(name))
    }

    /// Gives the formula, or the reason that the kernel has none.
    pub fn formula(&self) -> std::result::Result<&Arc<Formula>, &str> {
        self.formula.as_ref().ok_or(self.reason.as_deref().unwrap_or("'formula' is missing"))
    }

    /// Reads the formulas in a report, or in a file that `embed` reached.
    /// `path` only names it in errors.
    pub fn find(path: &Path, bytes: &[u8]) -> Result<Vec<Self>> {
        let start = decode(&bytes[..bytes.len().min(256)]);
        let carriers: Vec<Carrier> = match start.trim_start().starts_with('{') {
            true => vec![parse_versioned(path, &decode(bytes), REPORT_FORMAT)?],
            false => embedded::find_as(path, bytes)?,
        };
        if carriers.iter().any(|carrier| carrier.formulas.is_some()) {
            return Ok(carriers.into_iter().filter_map(|it| it.formulas).flatten().collect());
        }
        let cause = match carriers.is_empty() {
            true => "give a report, or an object, a program or PTX built with the option 'embed'",
            false => "it is no report, or one of an older devmap; `devmap formulas` writes them",
        };
        Err(Error::in_file(path, format!("no work formulas: {cause}")))
    }
}

/// The indented JSON of `object`, which has a field, and then `formulas`. Those are not for people,
/// so each takes one line.
pub fn to_json_with_formulas(object: &impl Serialize, formulas: &[KernelFormula]) -> String {
    let head = to_json(object);
    let head = head.strip_suffix("\n}\n").expect("it is an object with a field");
    let lines = Vec::from_iter(formulas.iter().map(|it| format!("\n    {}", to_json_line(it))));
    let end = if lines.is_empty() { "" } else { "\n  " };
    format!("{head},\n  \"formulas\": [{}{end}]\n}}\n", lines.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Rules;

    fn kernels() -> Vec<KernelFormula> {
        let formula = serde_json::from_str(include_str!("../../../tests/frozen/formula.json"));
        vec![
            KernelFormula::new("k\0\u{9b}".into(), None, Ok(formula.unwrap())),
            KernelFormula::new("_Z1fILi4EEvv".into(), Some("f<4>".into()), Err("too large".into())),
        ]
    }

    fn found(text: &str) -> Result<Vec<KernelFormula>> {
        KernelFormula::find("file".as_ref(), text.as_bytes())
    }

    #[test]
    fn a_report_and_an_object_give_back_what_they_were_given() {
        let report = Rules { format: REPORT_FORMAT, model: None, kernels: Vec::new() };
        for kernels in [kernels(), Vec::new()] {
            assert_eq!(found(&to_json_with_formulas(&report, &kernels)).unwrap(), kernels);
            let (_, text) = embedded::encode(&report, &kernels);
            let object = format!("\x7fELF\0{text}\0");
            assert_eq!(found(&object).unwrap(), kernels);
            assert_eq!(embedded::find("o".as_ref(), object.as_bytes()), Ok(vec![report.clone()]));
        }
    }

    #[test]
    fn a_kernel_keeps_its_reason_and_its_plain_name() {
        let [counted, uncounted] = &kernels()[..] else { unreachable!() };
        assert!(counted.formula().is_ok() && !counted.has_plain_name("k"));
        assert_eq!(uncounted.formula(), Err("too large"));
        assert!(uncounted.has_plain_name("f<(int)4>") && !uncounted.has_plain_name("f<5>"));
    }

    #[test]
    fn a_file_without_formulas_says_how_to_get_them() {
        for (text, hint) in [
            (include_str!("../../../tests/frozen/report.json"), "older devmap"),
            (include_str!("../../../tests/frozen/embedded.ptx"), "older devmap"),
            ("\x7fELF", "'embed'"),
        ] {
            let message = found(text).unwrap_err().to_string();
            assert!(message.starts_with("file: no work formulas") && message.contains(hint));
        }
    }
}
