//! Replaces a call by the IR that it stands for. A function that gives `None` has left the call
//! alone, as its arguments are not the expected ones.

use super::callee::{self, WARP_LANES, operand};
use super::editor::{Editor, Replacement};
use super::memory;
use super::table::{self, Rewrite};
use crate::body::mangling::{self, Operand};
use crate::body::*;
use crate::value::{Type, Value};

/// A site is a call, with what its rewriting needs of it.
pub(super) struct Site<'s, 'c> {
    pub name: &'s str,
    /// These are the types in a mangled name.
    pub parameters: &'s str,
    pub arguments: &'s [Value<'c>],
    pub result: Type<'c>,
}

pub(super) fn rewrite<'c>(
    editor: &mut Editor<'c>,
    rewrite: Rewrite,
    call: Value<'c>,
    callee: Value<'c>,
) -> Option<Replacement<'c>> {
    let (symbol, arguments) = (callee.name(), Vec::from_iter(call.call_arguments()));
    let (name, parameters) = mangling::split(&symbol);
    let site = Site { name, parameters, arguments: &arguments, result: call.ty() };
    let first = *arguments.first().filter(|first| !first.is_metadata())?;
    Some(Some(match rewrite {
        Rewrite::Identity => first,
        Rewrite::Results(functions) => return results(editor, &site, callee, functions),
        Rewrite::WithOverflow(op) => {
            let [value, flag] = site.result.parts()[..] else { return None };
            let parts = [(op, value), (Integer::Other, flag)]
                .map(|(op, ty)| editor.apply(Op::Integer(op), ty, &arguments));
            editor.assemble(site.result, &parts)?
        }
        Rewrite::Resize => {
            let sign = mangling::first_operand(parameters)?.sign?;
            editor.resize(first, site.result.integer_bits()?, sign)
        }
        Rewrite::ImageSizes => {
            let size = |axis| editor.apply(Op::ImageSize(axis), site.result.scalar(), &[first]);
            let mut sizes = Vec::from_iter((0..3).map(size));
            sizes.push(editor.constant(32, 0));
            // x86 returns an `int2` as a `double`.
            let lanes = site.result.lanes().unwrap_or(1 + u32::from(site.result.is_float()));
            let ty =
                if site.result.is_float() { editor.lanes_type(32, lanes) } else { site.result };
            editor.assemble(ty, &sizes)?
        }
        Rewrite::LanesBelow => lanes_below(editor, &site)?,
        _ => return memory::rewrite(editor, rewrite, &site),
    }))
}

fn results<'c>(
    editor: &mut Editor<'c>,
    site: &Site<'_, 'c>,
    callee: Value<'c>,
    functions: &[&str],
) -> Option<Replacement<'c>> {
    let (mut inputs, mut pointers) = (Vec::new(), Vec::new());
    for (&argument, parameter) in site.arguments.iter().zip(callee.parameters()) {
        let is_result = argument.ty().is_pointer() && !parameter.is_passed_by_value();
        if is_result { &mut pointers } else { &mut inputs }.push(argument);
    }
    let first = inputs.first()?.ty();
    let shape = mangling::first_operand(site.parameters).unwrap_or(operand(callee, first));
    let returned = functions.len().checked_sub(pointers.len())?;
    let float = if first.is_pointer() { site.result } else { first };
    let mut values = Vec::new();
    for &name in functions {
        let op =
            callee::operation(table::function(name)?.fast_if(site.name.contains("fast")), shape)?;
        let ty = if name == "ilogb" { editor.lanes_type(32, shape.lanes) } else { float };
        values.push(editor.apply_as(op, Some(shape), ty, &inputs));
    }
    for (&value, pointer) in values[returned..].iter().zip(pointers) {
        editor.store(value, pointer);
    }
    Some(if returned == 1 {
        Some(values[0])
    } else {
        editor.assemble(site.result, &values[..returned])
    })
}

/// `mbcnt.lo` counts among the first 32 lanes, and `mbcnt.hi` among the others.
fn lanes_below<'c>(editor: &mut Editor<'c>, site: &Site<'_, 'c>) -> Option<Value<'c>> {
    let &[mask, before] = site.arguments else { return None };
    let lane = editor.apply(Op::Id(Id::Lane(Width::OfDevice), None), site.result, &[]);
    let counts_low_lanes =
        before.called_function().is_some_and(|it| it.name().ends_with("mbcnt.lo"))
            && before.call_arguments().map(Value::integer).eq([Some(-1), Some(0)]);
    Some(match (mask.integer(), before.integer(), site.name.ends_with(".hi")) {
        (Some(-1), _, true) if counts_low_lanes => lane,
        (Some(-1), Some(0), false) => {
            let most = editor.constant(32, WARP_LANES.into());
            editor.apply(Op::Merge(Merge::Minimum(Sign::Signed)), site.result, &[lane, most])
        }
        _ => editor.apply(Op::Integer(Integer::Other), site.result, &[mask, before, lane]),
    })
}

/// Replaces a load from one of the variables in which SPIR-V keeps its ids.
pub(super) fn id_in_variable<'c>(
    editor: &mut Editor<'c>,
    load: Value<'c>,
) -> Option<Replacement<'c>> {
    let (variable, offset) = load.operand(0)?.base_and_offset(editor.function().layout()?);
    let op = table::spirv_variable(&variable.name()).filter(|_| variable.is_variable())?;
    let Operand { lanes, bytes, .. } = operand(editor.function(), load.ty());
    let first = u8::try_from(offset.checked_div(bytes as i64)?).ok()?;
    let part = |lane: u32| {
        let op = match op {
            Op::Id(id, _) => Op::Id(id, Some(first.saturating_add(lane as u8))),
            other => other,
        };
        editor.apply(op, load.ty().scalar(), &[])
    };
    let parts = Vec::from_iter((0..lanes).map(part));
    Some(editor.assemble(load.ty(), &parts))
}
