//! `devmap_use_gpu_KERNEL`: a launch rule as comparisons.

use devmap_model::{Band, Device, Rule};

pub(super) const PARAMETERS: &str = "uint64_t transfer, uint64_t wgsize";

pub(super) fn alias(alias: &str, function: &str) -> String {
    format!(
        "static inline int {alias}({PARAMETERS}) {{\n  return {function}(transfer, wgsize);\n}}\n\n"
    )
}

pub(super) fn definition(function: &str, rule: &Rule) -> String {
    let mut text = format!("static inline int {function}({PARAMETERS}) {{\n");
    if rule.bands().iter().all(|band| band.switches.is_empty()) {
        text += "  (void)transfer;\n";
    }
    if rule.bands().len() == 1 {
        text += "  (void)wgsize;\n";
    }
    for (index, band) in rule.bands().iter().enumerate() {
        if let Some(next) = rule.bands().get(index + 1) {
            text += &format!("  if (wgsize < UINT64_C({}))\n  ", next.wgsize_from);
        }
        text += &format!("  return {};\n", condition(band));
    }
    text + "}\n\n"
}

/// The ranges of transfer in which the GPU wins.
fn condition(band: &Band) -> String {
    let starts = [None].into_iter().chain(band.switches.iter().map(Some));
    let ends = band.switches.iter().map(Some).chain([None]);
    let ranges = starts.zip(ends).skip(usize::from(band.device == Device::Cpu)).step_by(2);
    let test = |range| match range {
        (None, None) => "1".to_owned(),
        (Some(from), None) => format!("transfer >= UINT64_C({from})"),
        (None, Some(to)) => format!("transfer < UINT64_C({to})"),
        (Some(from), Some(to)) => {
            format!("(transfer >= UINT64_C({from}) && transfer < UINT64_C({to}))")
        }
    };
    ranges
        .map(test)
        .reduce(|all, next| format!("{all} ||\n           {next}"))
        .unwrap_or("0".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_covers_the_ranges_where_the_gpu_wins() {
        for (device, switches, expected) in [
            (Device::Cpu, &[][..], "0"),
            (Device::Gpu, &[], "1"),
            (Device::Cpu, &[8], "transfer >= 8"),
            (Device::Cpu, &[8, 9], "(transfer >= 8 && transfer < 9)"),
            (Device::Gpu, &[8, 9], "transfer < 8 || transfer >= 9"),
        ] {
            let written = condition(&Band { wgsize_from: 0, device, switches: switches.into() });
            let bare = written.replace("UINT64_C(8)", "8").replace("UINT64_C(9)", "9");
            assert_eq!(Vec::from_iter(bare.split_whitespace()).join(" "), expected);
        }
    }
}
