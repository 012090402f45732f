//! Macros with several values, and the launches that depend on them.

use devmap_work::LaunchTemplate;
use std::ffi::OsString;
use std::str::FromStr;

/// A sweep has this many variants at most, which take about an hour on one core.
const MAX_VARIANTS: usize = 65_536;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    values: Vec<String>,
}

/// A value for each swept macro.
#[derive(Clone, Default)]
pub struct Variant(pub Vec<(String, String)>);

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').unwrap_or((text, ""));
        let values = Vec::from_iter(values.split(',').map(|it| it.trim().to_owned()));
        let name = name.trim().to_owned();
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match is_name && !values.iter().any(String::is_empty) {
            true => Ok(Self { name, values }),
            false => Err("write a macro and its values, as in TILE=8,16,32".into()),
        }
    }
}

impl Variant {
    /// Gives every combination of the sweeps' values.
    pub fn all(sweeps: &[Sweep]) -> Result<Vec<Self>, String> {
        let mut all = vec![Self::default()];
        for Sweep { name, values } in sweeps {
            if all[0].0.iter().any(|it| it.0 == *name) {
                return Err(format!("'{name}' is swept twice"));
            } else if all.len() * values.len() > MAX_VARIANTS {
                return Err(format!("a sweep has at most {MAX_VARIANTS} variants"));
            }
            let with = |known: &Self, value: &String| {
                Self([&known.0[..], &[(name.clone(), value.clone())]].concat())
            };
            all =
                all.iter().flat_map(|known| values.iter().map(move |it| with(known, it))).collect();
        }
        Ok(all)
    }

    pub fn definitions(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| format!("{name}={value}"))
    }

    /// Gives one of its macros that clang's flags define too.
    pub fn defined_in(&self, flags: &[OsString]) -> Option<&str> {
        let line =
            format!(" {}", flags.join(" ".as_ref()).to_string_lossy()).replace(" -D ", " -D");
        let defined = line.split(" -D").skip(1).filter_map(|it| it.split(['=', ' ']).next());
        let defined = Vec::from_iter(defined);
        self.0.iter().map(|it| &*it.0).find(|name| defined.contains(name))
    }

    /// Works out the macros in the text of an option, such as `1024/TILEx16` or `n=4*TILE`.
    pub fn fill(&self, option: &str, text: &str) -> String {
        match option {
            "global" | "local" | "grid" | "block" | "offset" | "shared-bytes" => self.numbers(text),
            "arg" => {
                let value = |item: &str| match item.split_once('=') {
                    Some((name, value)) => format!("{name}={}", self.numbers(value)),
                    None => item.to_owned(),
                };
                Vec::from_iter(text.split(' ').map(value)).join(" ")
            }
            _ => text.to_owned(),
        }
    }

    fn numbers(&self, text: &str) -> String {
        let filled = self.replaced(text);
        if filled == text {
            return filled;
        }
        let number = |part: &str| match LaunchTemplate::arithmetic(part) {
            Some(number)
                if part.contains(['+', '-', '*', '/', '^']) && part.parse::<f64>().is_err() =>
            {
                number.ceil().to_string()
            }
            _ => part.to_owned(),
        };
        Vec::from_iter(filled.split('x').map(number)).join("x")
    }

    /// Replaces only whole names, so that `2T` never becomes 28. `x` parts sizes and may be in a
    /// name too, so the longest name wins.
    fn replaced(&self, text: &str) -> String {
        let parts = |c: char| c == 'x' || !(c.is_alphanumeric() || c == '_' || c == '.');
        let (mut filled, mut rest) = (String::new(), text);
        while !rest.is_empty() {
            let begins = |name: &str| {
                rest.strip_prefix(name).is_some_and(|after| after.chars().next().is_none_or(parts))
            };
            let found = self.0.iter().filter(|it| begins(&it.0)).max_by_key(|it| it.0.len());
            let length = found.map_or(rest.find(parts).unwrap_or(rest.len()), |it| it.0.len());
            let (word, after) = rest.split_at(length);
            let (between, after) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
            filled.extend([found.map_or(word, |it| &it.1), between]);
            rest = after;
        }
        filled
    }
}

#[test]
fn a_launch_follows_the_macros() {
    let sweeps = ["size_x=8,24", "size=2"].map(|text| text.parse().unwrap());
    let variants = Variant::all(&sweeps).unwrap();
    let sizes = variants.iter().map(|it| it.fill("global", "100/size_xxsize_x*size"));
    assert_eq!(Vec::from_iter(sizes), ["13x16", "5x48"]);
    assert_eq!(variants[0].fill("arg", "size=size+1 gain=0.5"), "size=3 gain=0.5");
    assert_eq!(variants[0].fill("global", "4sizexsize2"), "4sizexsize2");
}
