//! Gives a region's formula the copies that its map clauses ask for.

use super::assumption;
use super::launch::{Entry, Launch};
use super::residence::{Environments, MappedObjects};
use super::sizes::{MAX_SIZE_STEPS, Sizes};
use super::variables::Path;
use crate::value::Value;
use devmap_work::program::{MAX_STEPS, Program, Step};
use devmap_work::{
    Argument, Buffer, Construct, FIRST_PART, Formula, Map, MapType, Part, PartPlace, ScalarType,
};

pub(super) fn add_maps<'m>(formula: &mut Formula, launch: &Launch<'m>, known: &MappedObjects) {
    let Some(caller) = launch.call.function() else { return };
    let mapped =
        launch.entries.iter().filter(|it| !it.kind.intersects(MapType::LITERAL | MapType::ATTACH));
    let mut left = Vec::from_iter(mapped);
    let is_too_large =
        formula.steps.steps().len() + left.len() * 4 * MAX_SIZE_STEPS > MAX_STEPS / 2;
    if launch.has_mappers || is_too_large {
        let text = "its maps were not followed; assumed to copy what it reaches";
        return formula.assumptions.push(assumption(Some(launch.call), Construct::Buffer, text));
    }
    let environments = Environments::of(caller, known);
    let mut sizes = Sizes::new(formula, launch);
    let mut map = |entries: &[&Entry<'m>]| {
        let is_moved = |entry: &Entry<'m>| {
            let is_there = entry.kind.contains(MapType::PRESENT)
                || entry.object.as_ref().is_some_and(|it| environments.hold(it, launch.call));
            !entry.bytes.is_some_and(Value::is_zero)
                && (entry.kind.intersects(MapType::ALWAYS | MapType::PRIVATE) || !is_there)
        };
        let moved = Vec::from_iter(entries.iter().filter(|entry| is_moved(entry)));
        let goes = |way| moved.iter().any(|entry| entry.kind.contains(way));
        // The entry for a whole structure only makes room for its members.
        let has_members = entries.iter().any(|entry| entry.kind.intersects(MapType::MEMBER_OF));
        let own =
            entries.iter().filter(|it| !has_members || it.kind.intersects(MapType::MEMBER_OF));
        let bytes = Vec::from_iter(own.map(|entry| entry.bytes.filter(|bytes| !bytes.is_zero())));
        Map {
            is_sent: goes(MapType::TO),
            is_fetched: goes(MapType::FROM),
            bytes: sizes.sum(&bytes),
        }
    };
    let arguments = Vec::from_iter(launch.arguments());
    let mut buffers = std::mem::take(&mut formula.buffers);
    for buffer in &mut buffers {
        let own = arguments.get(buffer.position as usize).copied();
        let object =
            own.and_then(|it| it.object.clone()).or_else(|| member(formula, buffer, launch));
        let is_own = |entry: &mut &Entry<'m>| {
            own.is_some_and(|own| std::ptr::eq(own, *entry))
                || object.is_some() && entry.object == object
        };
        let found = map(&Vec::from_iter(left.extract_if(.., is_own)));
        buffer.span = buffer.span.or(found.bytes.filter(|_| buffer.is_reached_anywhere));
        buffer.map = Some(found);
    }
    // What is mapped is copied, even if the region never touches it.
    let unused = Vec::from_iter(left.iter().map(|&entry| (entry, map(&[entry]))));
    let nothing = sizes.push(Step::Polynomial(Vec::new(), 1.0));
    for (entry, map) in unused.into_iter().filter(|(_, map)| map.is_sent || map.is_fetched) {
        let argument = arguments.iter().position(|own| std::ptr::eq(*own, entry));
        let of_argument =
            argument.and_then(|at| formula.argument(at as u32)).map(|it| it.name.clone());
        let name = of_argument.or(entry.name.clone()).unwrap_or(format!("map{}", buffers.len()));
        let position = match argument.and_then(|at| formula.part(at as u32, PartPlace::Size)) {
            Some(size) => size.position,
            None => add_size(formula, 2 * FIRST_PART + buffers.len() as u32, &name),
        };
        buffers.push(Buffer {
            position,
            name,
            read_bytes: nothing,
            written_bytes: nothing,
            is_estimated: false,
            is_reached_anywhere: false,
            least_written_bytes: None,
            span: None,
            map: Some(map),
        });
    }
    formula.buffers = buffers;
    formula.steps = Program::try_from(sizes.steps).expect("each new step uses earlier ones");
}

/// Lets a launch give the bytes of a map that is none of the region's arguments.
fn add_size(formula: &mut Formula, position: u32, name: &str) -> u32 {
    let part =
        Part { of: position, place: PartPlace::Size, ty: ScalarType::Integer(64), alias: None };
    let name = name.to_owned();
    formula.arguments.push(Argument {
        position,
        name,
        bits: None,
        is_signed: false,
        part: Some(part),
    });
    position
}

/// Tells the object of a buffer whose pointer lies in a structure that the region captures.
fn member<'m>(formula: &Formula, buffer: &Buffer, launch: &Launch<'m>) -> Option<Path<'m>> {
    let part = formula.argument(buffer.position)?.part.as_ref()?;
    let PartPlace::SizeBehind(offset) = part.place else { return None };
    Some(Path::of_pointer(launch.fallback.operand(part.of as usize)?).then(offset as i64))
}
