//! The OpenCL C that a device's compiler speaks, and how to make clang speak it too.

use super::options::BuildOptions;
use crate::clang::Clang;
use crate::device::macro_values;
use crate::opencl::Device;
use devmap_files::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

const LANGUAGE: &str = "__OPENCL_C_VERSION__";
const FEATURE_PREFIX: &str = "__opencl_c_";

/// The standard's macros that depend on the device, besides extensions and features.
const STANDARD_MACROS: [&str; 8] = [
    LANGUAGE,
    "__OPENCL_VERSION__",
    "__IMAGE_SUPPORT__",
    "__ENDIAN_LITTLE__",
    "__EMBEDDED_PROFILE__",
    "FP_FAST_FMA",
    "FP_FAST_FMAF",
    "FP_FAST_FMA_HALF",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dialect {
    /// The language version, as clang's flag `-cl-std=`.
    standard: String,
    /// Each macro that the device was asked about, with its value if it is defined.
    macros: BTreeMap<String, Option<u32>>,
}

/// Lists the extensions and features that clang claims for SPIR, whatever the device.
pub fn claimed_by(clang: &Clang) -> Result<Vec<String>> {
    let flags = ["-x", "cl", "-target", "spir64", "-cl-std=CL3.0", "-dM", "-E"];
    let output = clang.invocation().flags(flags).on_text("")?.or_first_error();
    let output = output.map_err(|cause| Error::in_file(clang.path(), cause))?;
    let definitions = String::from_utf8_lossy(&output);
    let names = definitions.lines().filter_map(|line| line.split(' ').nth(1));
    let claims = names.filter(|name| name.starts_with("cl_") || name.starts_with(FEATURE_PREFIX));
    // These two are clang's own business.
    let is_internal = |name: &str| name.starts_with("cl_clang_") || name.ends_with("_builtins");
    Ok(claims.filter(|name| !is_internal(name)).map(String::from).collect())
}

impl Dialect {
    /// `standard` is the build's `-cl-std=`, and `claims` are from [`claimed_by`].
    pub fn of(device: &Device, standard: Option<&str>, claims: &[String]) -> Result<Self> {
        let extensions = device.handle.extensions().unwrap_or_default();
        let is_name = |name: &&str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        let listed = extensions.split_whitespace().filter(is_name);
        let names = claims.iter().map(String::as_str).chain(listed).chain(STANDARD_MACROS);
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        let values = macro_values(device, standard.unwrap_or(""), &names)?;
        Ok(Self::new(standard, names.into_iter().map(String::from).zip(values).collect()))
    }

    fn new(standard: Option<&str>, mut macros: BTreeMap<String, Option<u32>>) -> Self {
        let language = macros.remove(LANGUAGE).flatten();
        let standard = match language {
            Some(300..) => "-cl-std=CL3.0".into(),
            Some(version) => format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
            // The macro came with OpenCL C 1.2, and C++ lacks it.
            None => standard.unwrap_or("-cl-std=CL1.1").into(),
        };
        // Before 3.0 features are not optional, and clang needs their macros for its built-ins.
        macros.retain(|name, _| language >= Some(300) || !name.starts_with(FEATURE_PREFIX));
        Self { standard, macros }
    }

    pub fn standard(&self) -> &str {
        &self.standard
    }

    pub fn defined(&self) -> BTreeMap<&str, u32> {
        self.macros.iter().filter_map(|(name, value)| Some((name.as_str(), (*value)?))).collect()
    }

    /// Turns off what the device lacks: without doubles, `1.0` is a float.
    pub fn flags(&self) -> Vec<String> {
        let lacking = self.macros.iter().filter(|(_, value)| value.is_none());
        let switches = lacking.flat_map(|(name, _)| ["-Xclang".into(), format!("-cl-ext=-{name}")]);
        switches.chain([self.standard.clone()]).collect()
    }

    /// Gives lines to put before the source. Flags would not do, as clang's header defines macros
    /// too.
    pub fn prelude(&self, options: &BuildOptions) -> String {
        let lines = |(name, value): (&String, &Option<u32>)| match value {
            Some(value) => format!("#undef {name}\n#define {name} {value}\n"),
            None => format!("#undef {name}\n"),
        };
        let macros = self.macros.iter().filter(|(name, _)| !options.sets(name));
        macros.map(lines).chain(["#line 1\n".into()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dialect(standard: Option<&str>, language: Option<u32>) -> Dialect {
        let macros = [(LANGUAGE, language), ("__opencl_c_pipes", None), ("cl_khr_fp64", Some(1))];
        Dialect::new(standard, macros.map(|(name, value)| (name.into(), value)).into())
    }

    #[test]
    fn the_language_is_the_one_that_the_device_compiled() {
        for (given, language, used) in [
            (None, Some(120), "-cl-std=CL1.2"),
            (None, Some(300), "-cl-std=CL3.0"),
            (None, None, "-cl-std=CL1.1"),
            (Some("-cl-std=CL3.1"), Some(310), "-cl-std=CL3.0"),
            (Some("-cl-std=CLC++"), None, "-cl-std=CLC++"),
        ] {
            assert_eq!(dialect(given, language).standard(), used);
        }
    }

    #[test]
    fn features_are_optional_from_3_0_and_a_build_keeps_its_own_macros() {
        let prelude = |language, options| {
            dialect(None, Some(language)).prelude(&BuildOptions::parse(options))
        };
        assert_eq!(prelude(200, ""), "#undef cl_khr_fp64\n#define cl_khr_fp64 1\n#line 1\n");
        assert_eq!(prelude(300, "-U cl_khr_fp64"), "#undef __opencl_c_pipes\n#line 1\n");
    }
}
