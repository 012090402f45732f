//! Launch rules, and times on a machine, as a C99 and C++ header.

mod bands;
mod code;
mod gather;
mod names;
mod rules;
mod times;

pub use gather::{Gatherer, Input};
pub use names::is_identifier;
pub use times::TimeFunction;

use devmap_files::{Error, Result, printable};
use devmap_model::{Rule, digest};
use names::{c_string, comment, is_in_name};
use rules::PARAMETERS;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const RULE: &str = "devmap_use_gpu_";
const TIME: &str = "devmap_time_";

const PREAMBLE: &str = "\
/* Written by `devmap header`; edits will be lost.
 *
 * Each function gives 1 where the GPU should run a launch, and 0 where the CPU should.
 * `transfer` is the bytes moved between host and device, and `wgsize` the work-items in a
 * work-group, or 0 where the driver chooses. The lookup gives -1 for a name that it does not
 * know. */
";

/// This is guarded, as two headers may meet in one file.
const SAME_NAME: &str = "\
#ifndef DEVMAP_SAME_NAME
#define DEVMAP_SAME_NAME
static inline int devmap_same_name(const char *a, const char *b) {
  for (; *a && *a == *b; a++)
    b++;
  return *a == *b;
}
#endif

";

const TIME_SUPPORT: &str = include_str!("support.h");

/// One kernel of a header.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub file: PathBuf,
    /// What the names of its functions and its lookup start with.
    pub prefix: String,
    /// The kernel's symbol.
    pub name: String,
    pub rule: Option<Rule>,
    pub time: Option<TimeFunction>,
}

#[derive(Debug, Clone)]
pub struct Header {
    pub text: String,
    pub warnings: Vec<String>,
}

impl Entry {
    pub fn new(file: PathBuf, name: String) -> Self {
        Self { file, prefix: String::new(), name, rule: None, time: None }
    }

    fn function(&self, kind: &str, name: &str) -> String {
        [&self.prefix, kind, name].concat()
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.name, &self.rule, &self.time) == (&other.name, &other.rule, &other.time)
    }
}

impl Header {
    /// `machine` names the machine of the entries' times.
    pub fn new(entries: &[Entry], lookup: &str, machine: Option<&str>) -> Result<Self> {
        let mut groups: BTreeMap<&str, BTreeMap<String, &Entry>> = BTreeMap::new();
        for entry in entries {
            let group = groups.entry(&entry.prefix).or_default();
            let first = *group.entry(names::symbol(&entry.name)).or_insert(entry);
            if !first.is_like(entry) {
                return Err(clash(entry, first));
            }
        }
        if groups.is_empty() {
            groups.insert("", BTreeMap::new());
        }
        let support = [SAME_NAME, machine.map_or("", |_| TIME_SUPPORT)].concat();
        let mut writer = Writer { support: &support, ..Default::default() };
        for (prefix, group) in &groups {
            writer.group(group, &[prefix, lookup].concat())?;
        }
        let Writer { body, warnings, .. } = writer;
        let guard = format!("DEVMAP_RULES_{}", digest([body.as_bytes()]).to_uppercase());
        let preamble = machine.map_or(PREAMBLE.to_owned(), preamble_with_times);
        let text = format!(
            "{preamble}#ifndef {guard}\n#define {guard}\n\n#include <stdint.h>\n\n{support}{body}\n#endif\n"
        );
        Ok(Self { text, warnings })
    }
}

fn preamble_with_times(machine: &str) -> String {
    let of_rules = PREAMBLE.replace("Each function", "devmap_use_gpu_KERNEL");
    let of_times = format!(
        " *\n * devmap_time_KERNEL takes a launch and the kernel's integer arguments, and gives each device's\n \
         * time in seconds on the machine {}.\n \
         * `sure` is 0 where the counts are guessed, or the two times are within the model's error.\n \
         * A device that cannot run the launch takes HUGE_VAL.\n \
         * Without a global size, all three are 0. Link with -lm.\n *\n",
        comment(machine)
    );
    of_rules.replacen(" *\n", &of_times, 1)
}

fn clash(entry: &Entry, first: &Entry) -> Error {
    let function = entry.function(RULE, &names::symbol(&entry.name));
    let (name, other, file) =
        (printable(&entry.name), printable(&first.name), first.file.display());
    let is_report = |entry: &Entry| crate::input::extension(&entry.file) == "json";
    let remedy = match is_report(entry) && is_report(first) && entry.name == first.name {
        true => {
            "they are of two sources, or of one built with other macros: give each build its own \
             report folder and each folder a --prefix, or delete the report of a build that is gone"
        }
        false => "give each file a --prefix, or rename one",
    };
    let cause = format!(
        "kernel '{name}' and kernel '{other}' of {file} would both be {function}; {remedy}"
    );
    Error::in_file(&entry.file, cause)
}

#[derive(Default)]
struct Writer<'a> {
    support: &'a str,
    body: String,
    defined: BTreeSet<String>,
    warnings: Vec<String>,
}

impl Writer<'_> {
    /// The kernels of one prefix, by their symbols as C spells them, and their lookup.
    fn group(&mut self, group: &BTreeMap<String, &Entry>, lookup: &str) -> Result<()> {
        for (symbol, entry) in group {
            let [rule, time] = [RULE, TIME].map(|kind| entry.function(kind, symbol));
            for name in [&rule, &time] {
                if name == lookup || !self.defined.insert(name.clone()) {
                    let cause = format!(
                        "kernel '{}' and another function would both be {name}; choose another --lookup",
                        printable(&entry.name)
                    );
                    return Err(Error::in_file(&entry.file, cause));
                }
            }
            self.body.extend(entry.rule.iter().map(|it| rules::definition(&rule, it)));
            self.body.extend(entry.time.iter().map(|it| it.definition(&time)));
        }
        self.claim_lookup(lookup)?;

        let plain = self.plain_names(group);
        let mut cases = String::new();
        for (symbol, entry) in group {
            let own = plain.get(symbol.as_str()).map_or(&[][..], Vec::as_slice);
            own.iter().for_each(|name| self.alias(entry, symbol, name));
            let tests = [&entry.name].into_iter().chain(own);
            let tests =
                tests.map(|name| format!("devmap_same_name(kernel, \"{}\")", c_string(name)));
            if entry.rule.is_some() {
                cases += &format!(
                    "  if ({})\n    return {}(transfer, wgsize);\n",
                    tests.collect::<Vec<_>>().join(" ||\n      "),
                    entry.function(RULE, symbol)
                );
            }
        }
        self.body += &format!(
            "static inline int {lookup}(const char *kernel, {PARAMETERS}) {{\n\
             \x20 (void)transfer;\n  (void)wgsize;\n  if (!kernel)\n    return -1;\n{cases}  return -1;\n}}\n"
        );
        Ok(())
    }

    fn claim_lookup(&mut self, lookup: &str) -> Result<()> {
        // Any header's, as two may meet in one file.
        let mut own_words =
            [SAME_NAME, TIME_SUPPORT].into_iter().flat_map(|it| it.split(|c| !is_in_name(c)));
        let is_own =
            lookup.to_lowercase().starts_with("devmap_") && own_words.any(|it| it == lookup);
        let is_of_math = self.support.contains("<math.h>") && names::is_of_math(lookup);
        if is_identifier(lookup) && !is_own && !is_of_math && self.defined.insert(lookup.into()) {
            return Ok(());
        }
        Err(Error::new(format!(
            "the lookup cannot be called '{lookup}', which means something else to C, C++ or the header; \
             choose another --lookup"
        )))
    }

    /// By each C++ kernel's symbol, the plain names that are its alone.
    fn plain_names<'g>(
        &mut self,
        group: &'g BTreeMap<String, &Entry>,
    ) -> BTreeMap<&'g str, Vec<String>> {
        let demangled = group.iter().filter_map(|(symbol, entry)| {
            Some((symbol.as_str(), names::plain_names(&devmap_ir::demangle(&entry.name)?)))
        });
        let demangled: Vec<_> = demangled.collect();
        let mut taken: BTreeSet<&str> = group.values().map(|entry| entry.name.as_str()).collect();
        let mut found: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        // A whole name goes before another kernel's bare one.
        for kind in 0..2 {
            let mut owners: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            for (symbol, names) in &demangled {
                owners.entry(&names[kind]).or_default().push(symbol);
            }
            for (name, symbols) in owners {
                match (taken.insert(name), &symbols[..]) {
                    (true, [symbol]) => found.entry(symbol).or_default().push(name.to_owned()),
                    _ if kind == 0 => self.warnings.push(format!(
                        "'{}' is the name of several kernels, so the header knows {} only by symbol",
                        printable(name),
                        symbols.join(" and ")
                    )),
                    _ => {}
                }
            }
        }
        found
    }

    fn alias(&mut self, entry: &Entry, symbol: &str, plain_name: &str) {
        let alias = |kind| entry.function(kind, &names::words(plain_name));
        if let Some(time) = &entry.time
            && self.defined.insert(alias(TIME))
        {
            self.body += &time.alias(&alias(TIME), &entry.function(TIME, symbol));
        }
        if entry.rule.is_some() && self.defined.insert(alias(RULE)) {
            self.body += &rules::alias(&alias(RULE), &entry.function(RULE, symbol));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use devmap_model::{Band, Device};

    fn kernel(file: &str, name: &str, device: Device) -> Entry {
        let rule = vec![Band { wgsize_from: 0, device, switches: Vec::new() }].try_into().unwrap();
        Entry { rule: Some(rule), ..Entry::new(file.into(), name.into()) }
    }

    #[test]
    fn only_equal_kernels_share_a_function() {
        let first = kernel("a.cl", "k.1", Device::Gpu);
        let write =
            |entries: &[Entry], lookup| Header::new(entries, lookup, None).map(|it| it.text);
        let with = |second, lookup| write(&[first.clone(), second], lookup);
        let alone = write(std::slice::from_ref(&first), "pick");
        assert_eq!(with(kernel("b.cl", "k.1", Device::Gpu), "pick"), Ok(alone.unwrap()));
        for (second, lookup, cause) in [
            (kernel("b.cl", "k.1", Device::Cpu), "pick", "rename one"),
            (kernel("b.cl", "k_1", Device::Gpu), "pick", "rename one"),
            (kernel("b.cl", "x", Device::Gpu), "devmap_use_gpu_x", "another --lookup"),
        ] {
            let error = with(second, lookup).unwrap_err().to_string();
            assert!(error.starts_with("b.cl: ") && error.ends_with(cause), "{error}");
        }
    }

    #[test]
    fn the_lookup_takes_no_name_that_has_a_meaning() {
        let is_taken = |lookup, machine| Header::new(&[], lookup, machine).is_err();
        for lookup in ["int", "devmap_same_name", "devmap_launch", "DEVMAP_SAME_NAME"] {
            assert!(is_taken(lookup, None), "{lookup}");
        }
        assert!(is_taken("pow", Some("m")) && !is_taken("launch", Some("m")));
    }
}
