//! Reads launch rules back from where the pass left them.

use crate::containers::{self, Part, Piece};
use crate::input;
use devmap_files::{Error, Result, decode, parse_versioned, printable};
use devmap_ir::{Loaded, is_bitcode, with_module};
use devmap_judge::{Report, read_rule};
use devmap_model::report::{KernelRule, REPORT_FORMAT, Rules, embedded};
use std::path::{Path, PathBuf};

/// A bundle may be in an object, in an archive, in an archive.
const MAX_DEPTH: usize = 8;

/// What a file holds.
#[derive(Debug, Default)]
pub struct Found {
    pub rules: Vec<KernelRule>,
    /// It has IR with a kernel that has no rule.
    pub has_unannotated_kernel: bool,
}

pub fn is_report(path: &Path) -> bool {
    match input::is_standard(path) {
        true => input::read(path).is_ok_and(|bytes| decode(&bytes).trim_start().starts_with('{')),
        false => Report::is_folder(path) || input::extension(path) == "json",
    }
}

/// From a report, a folder of reports, annotated IR, a file that `embed` reached, or an archive or
/// offload bundle of the last two.
pub fn read(path: &Path) -> Result<Vec<KernelRule>> {
    search(path).map(|found| found.rules)
}

pub fn search(path: &Path) -> Result<Found> {
    let mut found = Found::default();
    if !is_report(path) {
        return found.add(path, &input::read(path)?, 0).map(|()| found);
    }
    for report in reports(path)? {
        let text = decode(&input::read(&report)?);
        found.rules.extend(parse_versioned::<Rules>(&report, &text, REPORT_FORMAT)?.kernels);
    }
    Ok(found)
}

/// The reports in a folder, or else the file itself.
pub fn reports(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = !input::is_standard(path) && Report::is_folder(path);
    if is_folder { reports_in(path) } else { Ok(vec![path.to_owned()]) }
}

impl Found {
    /// `place` names the bytes in errors.
    fn add(&mut self, place: &Path, bytes: &[u8], depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::in_file(place, format!("nested more than {MAX_DEPTH} deep")));
        }
        if let Some(members) = containers::members(place, bytes)? {
            return members.into_iter().try_for_each(|member| self.add_part(member, depth));
        }
        if is_bitcode(bytes) || is_textual_ir(place, bytes) {
            return with_module(place, bytes, |loaded| self.add_module(place, loaded, depth))?;
        }
        let (mut is_marked, mut unreadable) = (false, Ok(()));
        for piece in containers::pieces(place, bytes) {
            match piece {
                Piece::Plain(bytes) => {
                    let marked = embedded::find(place, bytes)?;
                    is_marked |= !marked.is_empty();
                    self.extend(marked.into_iter().flat_map(|rules| rules.kernels));
                }
                Piece::Bitcode(part) => unreadable = unreadable.and(self.add_part(Ok(part), depth)),
                Piece::Unpacked(part) => self.add_part(part, depth)?,
            }
        }
        // A fat object's marker serves where its bitcode is of a newer LLVM.
        if is_marked { Ok(()) } else { unreadable }
    }

    fn add_part(&mut self, part: Result<Part>, depth: usize) -> Result<()> {
        part.and_then(|Part { place, bytes }| self.add(&place, &bytes, depth + 1))
    }

    fn add_module(&mut self, place: &Path, loaded: &Loaded, depth: usize) -> Result<()> {
        let (kernels, rules) = (loaded.module().kernels().len(), from_metadata(place, loaded)?);
        self.has_unannotated_kernel |= rules.len() < kernels;
        self.extend(rules);
        if !loaded.module().is_host_side() {
            return Ok(());
        }
        let mut images = containers::device_images(place, &loaded.to_text()).into_iter();
        images.try_for_each(|image| self.add_part(Ok(image), depth))
    }

    /// A bundle has each kernel once for each GPU.
    fn extend(&mut self, rules: impl IntoIterator<Item = KernelRule>) {
        for rule in rules {
            if !self.rules.contains(&rule) {
                self.rules.push(rule);
            }
        }
    }
}

fn is_textual_ir(place: &Path, bytes: &[u8]) -> bool {
    input::extension(place) == "ll"
        || ["; ModuleID", "source_filename"]
            .iter()
            .any(|start| bytes.trim_ascii_start().starts_with(start.as_bytes()))
}

fn from_metadata(path: &Path, loaded: &Loaded) -> Result<Vec<KernelRule>> {
    let rules = loaded.module().kernels().into_iter().filter_map(|kernel| {
        let name = kernel.name().into_owned();
        Some(match read_rule(kernel)? {
            Ok(rule) => Ok(KernelRule { name, rule }),
            Err(cause) => {
                Err(Error::in_file(path, format!("kernel '{}': {cause}", printable(&name))))
            }
        })
    });
    rules.collect()
}

fn reports_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || {
        std::fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()
    };
    let mut reports =
        list().map_err(|cause| Error::in_file(folder, format!("cannot read: {cause}")))?;
    reports.retain(|path| input::extension(path) == "json" && path.is_file());
    reports.sort();
    Ok(reports)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(kernel: &str) -> String {
        let rule = r#"[{"wgsize_from": 0, "device": "CPU", "switches": [64]}]"#;
        format!(r#"{{"format": 1, "kernels": [{{"name": "{kernel}", "rule": {rule}}}]}}"#)
    }

    fn names(path: &Path) -> Vec<String> {
        read(path).unwrap().into_iter().map(|kernel| kernel.name).collect()
    }

    #[test]
    fn a_folder_gives_its_reports_in_the_order_of_their_names() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b.JSON", "a.json", "c.txt"] {
            std::fs::write(folder.path().join(name), report(name)).unwrap();
        }
        std::fs::create_dir(folder.path().join("d.json")).unwrap();
        assert_eq!(names(folder.path()), ["a.json", "b.JSON"]);
    }

    #[test]
    fn any_other_file_is_searched_for_embedded_rules() {
        let object = tempfile::NamedTempFile::new().unwrap();
        let [a, b] = ["a", "b"].map(|name| format!("devmap rules\n{}\0", report(name)));
        std::fs::write(&object, format!("\x7fELF\0{a}code\0{b}")).unwrap();
        assert_eq!(names(object.path()), ["a", "b"]);
    }
}
