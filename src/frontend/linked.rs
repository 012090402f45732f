//! A command's files, each with the bodies that it needs from the others.
//!
//! Every file stays a module of its own, so that two may define kernels of one name.

use super::Frontend;
use devmap_files::{Error, Result, printable};
use devmap_ir::{Loaded, Symbols, with_module};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

pub struct Linked {
    files: Vec<PathBuf>,
    irs: Vec<Vec<u8>>,
    /// For each file, the symbols that it takes from each other file.
    imports: Vec<BTreeMap<usize, Vec<String>>>,
    pub warnings: Vec<String>,
}

impl Linked {
    pub fn new(frontend: &Frontend, files: &[PathBuf]) -> Result<Self> {
        Self::of_each(files.iter().map(|file| (frontend.clone(), file.clone())).collect())
    }

    /// Each file has a front end of its own.
    pub fn of_each(sources: Vec<(Frontend, PathBuf)>) -> Result<Self> {
        let read = |(frontend, file): &(Frontend, PathBuf)| {
            let ir = frontend.ir(file)?;
            let symbols = match sources[..] {
                [_] => Symbols::default(),
                _ => with_module(file, &ir, |loaded| loaded.symbols())?,
            };
            Ok((ir, symbols))
        };
        // The first file's error is the one to give, whichever thread fails first.
        let each: Vec<Result<_>> = sources.par_iter().map(read).collect();
        let (irs, symbols): (Vec<_>, Vec<_>) = each.into_iter().collect::<Result<_>>()?;
        let files = sources.into_iter().map(|(_, file)| file).collect();
        let mut linked = Self { files, irs, imports: Vec::new(), warnings: Vec::new() };
        linked.resolve(&symbols);
        Ok(linked)
    }

    fn resolve(&mut self, symbols: &[Symbols]) {
        let mut definers: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for (at, Symbols { triple, defined, .. }) in symbols.iter().enumerate() {
            defined.keys().for_each(|name| definers.entry((triple, name)).or_default().push(at));
        }
        for (own, file) in symbols.iter().zip(&self.files) {
            let mut imports: BTreeMap<usize, Vec<String>> = BTreeMap::new();
            let (mut wanted, mut seen) = (Vec::from_iter(&own.declared), BTreeSet::new());
            while let Some(name) = wanted.pop() {
                let is_new = !own.defined.contains_key(name) && seen.insert(name);
                let Some(all) = definers.get(&(&*own.triple, &**name)).filter(|_| is_new) else {
                    continue;
                };
                let mut sole = all.iter().filter(|&&at| symbols[at].defined[name].is_sole);
                let from = *sole.next().unwrap_or(&all[0]);
                if let Some(&other) = sole.find(|&&at| self.irs[at] != self.irs[from]) {
                    self.warnings.push(format!(
                        "{}: both {} and {} define '{}', so neither is linked; leave one out",
                        file.display(),
                        self.files[from].display(),
                        self.files[other].display(),
                        printable(&devmap_ir::demangle(name).unwrap_or(name.clone()))
                    ));
                    continue;
                }
                if !imports.contains_key(&from) {
                    wanted.extend(&symbols[from].declared);
                }
                imports.entry(from).or_default().push(name.clone());
            }
            self.imports.push(imports);
        }
    }

    /// True if another file takes something from the one at this index.
    pub fn is_library(&self, at: usize) -> bool {
        self.imports.iter().any(|imports| imports.contains_key(&at))
    }

    /// Visits every file's module, on all cores, and gives the results in the files' order.
    pub fn map<T: Send>(&self, visit: impl Fn(&PathBuf, &Loaded) -> T + Sync) -> Result<Vec<T>> {
        let of_file = |(at, file): (usize, &PathBuf)| {
            with_module(file, &self.irs[at], |loaded| {
                for (&from, names) in &self.imports[at] {
                    let other = &self.files[from];
                    loaded.import(other, &self.irs[from], names).map_err(|cause| {
                        Error::in_file(file, format!("cannot link it with {cause}"))
                    })?;
                }
                Ok(visit(file, loaded))
            })?
        };
        let each: Vec<Result<T>> = self.files.par_iter().enumerate().map(of_file).collect();
        each.into_iter().collect()
    }
}
