//! Reads what the host tells OpenMP's run time: a region's launch, and a construct's map clauses.

use super::Region;
use super::variables::{Path, contents, only_value, without_casts};
use crate::value::Value;
use devmap_work::MapType;

// These are the offsets of fields in the run time's `KernelArgsTy`, of version 3.
const VERSION: i64 = 0;
const POINTERS: i64 = 16;
const SIZES: i64 = 24;
const TYPES: i64 = 32;
const NAMES: i64 = 40;
const MAPPERS: i64 = 48;

pub(super) struct Launch<'m> {
    /// This is the call of `__tgt_target_kernel`.
    pub call: Value<'m>,
    /// This call of the host version follows if that fails.
    pub fallback: Value<'m>,
    pub entries: Vec<Entry<'m>>,
    pub has_mappers: bool,
}

/// One item of a map clause, or one variable that a region captures.
pub(super) struct Entry<'m> {
    pub kind: MapType,
    /// These two are not known where the arrays were copied into a task.
    pub object: Option<Path<'m>>,
    pub bytes: Option<Value<'m>>,
    /// The compiler keeps this under -g or -Rpass.
    pub name: Option<String>,
}

impl<'m> Launch<'m> {
    /// Gives `None` where the region is not offloaded, or not by code that devmap knows.
    pub(super) fn of(region: Region<'m>) -> Option<Self> {
        let is_launch =
            |call: &Value| call.callee().is_some_and(|it| it.name() == "__tgt_target_kernel");
        let [call] = Vec::from_iter(region.id()?.users().filter(is_launch))[..] else {
            return None;
        };
        let fields = contents(call.operand(5)?, call)?;
        let field = |offset| fields.get(&offset).copied();
        field(VERSION)?.integer().filter(|&version| version == 3)?;
        let entries =
            entries(call, [field(POINTERS)?, field(SIZES)?, field(TYPES)?, field(NAMES)?])?;
        Some(Self {
            call,
            fallback: region.call()?,
            entries,
            has_mappers: !field(MAPPERS)?.is_zero(),
        })
    }

    /// The entries that become the region's arguments, in their order.
    pub(super) fn arguments(&self) -> impl Iterator<Item = &Entry<'m>> {
        self.entries.iter().filter(|entry| entry.kind.contains(MapType::ARGUMENT))
    }

    /// Tells which of the host's variables is the region's argument at this position.
    pub(super) fn variable(&self, position: usize) -> Option<Path<'m>> {
        let passed = self.fallback.operand(position)?;
        match passed.ty().is_pointer() {
            true => Some(Path::of_pointer(passed).then(0)),
            false => {
                let stored = only_value(passed).map(without_casts).and_then(Path::of_load);
                stored.or_else(|| Path::of_load(without_casts(passed)))
            }
        }
    }

    /// The extent of a variable-length array is an argument of its own. Gives the position of the
    /// variable that it was declared with, if the region has that too and it never changes.
    pub(super) fn source_of_extent(&self, position: usize) -> Option<usize> {
        let passed =
            self.fallback.operand(position).filter(|it| it.ty().integer_bits().is_some())?;
        let declared = without_casts(passed);
        let variable = only_value(declared).and(Path::of_load(declared));
        let is_source = |&other: &usize| {
            let stored = self.fallback.operand(other).and_then(only_value);
            other != position && stored.map(without_casts).and_then(Path::of_load) == variable
        };
        variable.as_ref().and((0..self.arguments().count()).find(is_source))
    }

    /// The value of a clause goes by that clause's name.
    pub(super) fn argument_names(&self) -> Vec<String> {
        let clauses = [(2, "num_teams"), (3, "thread_limit")];
        let name = |(position, entry): (usize, &Entry)| {
            let is_own = |&(at, _): &(usize, &str)| {
                let value = self.call.operand(at).map(without_casts).and_then(Path::of_load);
                value.is_some() && value == self.variable(position)
            };
            let clause = clauses.into_iter().find(is_own).map(|it| it.1.to_owned());
            clause.or(entry.name.clone()).unwrap_or_default()
        };
        self.arguments().enumerate().map(name).collect()
    }
}

/// Reads the entries of a call that begins or ends a data environment.
pub(super) fn data_entries(call: Value) -> Option<Vec<Entry>> {
    entries(call, [call.operand(4)?, call.operand(5)?, call.operand(6)?, call.operand(7)?])
}

fn entries<'m>(call: Value<'m>, arrays: [Value<'m>; 4]) -> Option<Vec<Entry<'m>>> {
    if arrays[2].is_zero() {
        return Some(Vec::new());
    }
    let [pointers, sizes, types, names] = arrays.map(|array| contents(array, call));
    let types = types?;
    let entry = |offset: i64| {
        let [pointer, bytes, name] =
            [&pointers, &sizes, &names].map(|array| array.as_ref()?.get(&offset).copied());
        let kind = MapType::from_bits_retain(types.get(&offset)?.integer()? as u64);
        Some(Entry {
            kind,
            object: pointer.map(Path::of_pointer),
            bytes,
            name: name.and_then(variable_name),
        })
    };
    (0..).step_by(8).take(types.len()).map(entry).collect()
}

/// Gives `a` from `;a[0:n];file.c;3;20;;`.
fn variable_name(text: Value) -> Option<String> {
    let bytes = text.initialiser()?.elements().into_iter().map(|byte| Some(byte.integer()? as u8));
    let text = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
    text.split([';', '[']).nth(1).filter(|name| *name != "unknown").map(str::to_owned)
}
