//! Finds the clauses that keep a region on the device.

use super::{quoted, refuse_if};
use crate::openmp::Region;
use crate::openmp::launch::{Entry, Launch};
use crate::value::Value;
use devmap_work::MapType;

/// The run time tells only whether one byte is mapped, and a part of an object that is mapped
/// implicitly may be. So each byte is asked for, up to this many, which is tuned by judgement.
const MAX_IMPLICIT_BYTES: i64 = 16;

pub(super) fn check(region: Region, launch: &Launch, names: &[String]) -> Result<(), String> {
    let is_task =
        |call: Value| call.function().is_some_and(|it| it.name().starts_with(".omp_task_entry."));
    let is_in_task =
        is_task(launch.call) || launch.call.function().is_some_and(|it| it.users().any(is_task));
    refuse_if(is_in_task, "it runs as a task, as with 'nowait' or 'depend'")?;
    refuse_if(
        launch.call.operand(1).and_then(Value::integer) != Some(-1),
        "it has a 'device' clause",
    )?;
    refuse_if(region.function().users().count() > 1, "it has an 'if' clause")?;
    refuse_if(launch.has_mappers, "it has a mapper")?;
    let arguments = region.function().parameters().count();
    refuse_if(
        launch.arguments().count() != arguments,
        "devmap cannot match its variables with its maps",
    )?;
    launch.entries.iter().try_for_each(|entry| check_entry(entry, launch, names))
}

fn check_entry(entry: &Entry, launch: &Launch, names: &[String]) -> Result<(), String> {
    let position = launch.arguments().position(|own| std::ptr::eq(own, entry));
    let (kind, name) =
        (entry.kind, quoted(position.map_or(entry.name.as_ref(), |at| names.get(at))));
    if kind.contains(MapType::LITERAL) {
        let is_pointer = position
            .and_then(|at| launch.fallback.operand(at))
            .is_some_and(|it| it.ty().is_pointer());
        return refuse_if(is_pointer, format!("{name} may be a device pointer"));
    }
    refuse_if(kind.intersects(MapType::MEMBER_OF), "it maps members of a structure")?;
    refuse_if(kind.contains(MapType::PRESENT), format!("{name} must be on the device already"))?;
    refuse_if(
        MapType::from_bits(kind.bits()).is_none(),
        format!("{name} has a kind of map that devmap does not know"),
    )?;
    let bytes = entry.bytes.and_then(Value::integer);
    refuse_if(
        bytes == Some(0),
        format!("it does not map the data of {name}, which must be on the device already"),
    )?;
    let is_large = bytes.is_none_or(|bytes| bytes > MAX_IMPLICIT_BYTES);
    refuse_if(
        kind.is_implicit_copy() && is_large,
        format!("{name} is in no map clause, so a part of it may be on the device already"),
    )
}
