//! Replaces a call that reaches memory by the loads and stores that it stands for.

use super::callee::{WARP_LANES, matrix_shape};
use super::editor::{Editor, Replacement};
use super::rewrite::Site;
use super::table::Rewrite;
use crate::body::mangling;
use crate::body::*;
use crate::value::{Type, Value};

/// A wider masked access is left as an unknown call. The limit is AVX-512's vector of bytes.
const MAX_MASKED_LANES: u32 = 64;

pub(super) fn rewrite<'c>(
    editor: &mut Editor<'c>,
    rewrite: Rewrite,
    site: &Site<'_, 'c>,
) -> Option<Replacement<'c>> {
    let (result, word) = (site.result, editor.integer_type(32));
    let value = match (rewrite, site.arguments) {
        (Rewrite::Load, &[from, ..]) => editor.load(result, from)?,
        (Rewrite::Store(first), &[to, ..]) => store_all(editor, site.arguments.get(first..)?, to)?,
        (Rewrite::AtomicLoad, &[from, ..]) => editor.load(result, from).map(|it| editor.pin(it))?,
        (Rewrite::AtomicStore(at), &[to, ..]) => {
            let value = site.arguments.get(at).copied().unwrap_or(editor.constant(32, 0));
            editor.store(value, to).map(|it| editor.pin(it))?
        }
        (Rewrite::CompareExchange, &[at, expected_at, desired, ..]) => {
            let (ty, expected) = (desired.ty(), editor.load(desired.ty(), expected_at)?);
            let old = editor.apply(Op::Atomic(editor.bytes(ty)), ty, &[at, expected, desired]);
            editor.store(old, expected_at);
            let is_equal = Op::Compare(Comparison::Equal, Sign::Signed);
            editor.apply(is_equal, editor.integer_type(1), &[old, expected])
        }
        (Rewrite::VectorLoad, &[index, base, ..]) => {
            let (bytes, step) = vector_bytes(editor, site, result)?;
            let from = editor.offset(base, index, step);
            editor.load(editor.bytes_type(bytes), from)?
        }
        (Rewrite::VectorStore, &[value, index, base, ..]) => {
            let (bytes, step) = vector_bytes(editor, site, value.ty())?;
            let (value, to) =
                (editor.cast(value, editor.bytes_type(bytes)), editor.offset(base, index, step));
            editor.store(value, to)?
        }
        (Rewrite::MaskedLoad, &[from, ..]) => return masked(editor, site, from, None),
        (Rewrite::MaskedStore, &[value, to, ..]) => return masked(editor, site, to, Some(value)),
        (Rewrite::BufferLoad, arguments) => {
            buffer_address(editor, arguments).and_then(|from| editor.load(result, from))?
        }
        (Rewrite::BufferStore, &[value, ref rest @ ..]) => {
            buffer_address(editor, rest).and_then(|to| editor.store(value, to))?
        }
        (Rewrite::BufferAtomic(values), arguments) => {
            let (values, rest) = arguments.split_at_checked(values)?;
            let inputs = [&[buffer_address(editor, rest)?], values].concat();
            editor.apply(Op::Atomic(editor.bytes(result)), result, &inputs)
        }
        // With a coordinate among its arguments, it reaches an image.
        (Rewrite::BlockAccess, &[base, ref value @ ..])
            if value.len() == usize::from(editor.bytes(result) == 0) =>
        {
            let lane = editor.apply(Op::Id(Id::Lane(Width::OfDevice), None), word, &[]);
            let ty = value.first().map_or(result, |value| value.ty());
            let at = editor.offset(base, lane, editor.bytes(ty));
            match value.first() {
                Some(&value) => editor.store(value, at)?,
                None => editor.load(ty, at)?,
            }
        }
        (Rewrite::Fragment, _) => fragment(editor, site)?,
        (Rewrite::AsyncCopy, &[to, from, ..]) => {
            let bytes = site.name.split('.').find_map(|part| part.parse().ok())?;
            editor.apply(Op::CopyMemory, result, &[to, from, editor.constant(32, bytes)])
        }
        (Rewrite::LoadToLocal, &[from, to, bytes, offset, ..]) => {
            let from = editor.offset(from, offset, 1);
            editor.apply(Op::CopyMemory, result, &[to, from, bytes])
        }
        (Rewrite::StridedCopy(first), _) => return strided_copy(editor, site, first),
        (Rewrite::TextureRead, &[handle, .., coordinate]) => {
            let parts = result.parts();
            let bits = 8 * editor.bytes(parts.first().copied().unwrap_or(result)) as u32;
            let ty = if result.lanes().is_some() {
                result
            } else {
                editor.lanes_type(bits, parts.len() as u32)
            };
            let texel = read_texture(editor, site.name, ty, handle, coordinate);
            if ty == result || parts.is_empty() {
                return Some(Some(texel));
            }
            let channels = Vec::from_iter((0..parts.len()).map(|at| editor.lane(texel, at as u32)));
            editor.assemble(result, &channels)?
        }
        (Rewrite::TextureWrite, &[handle, .., last]) => {
            // NVVM passes each channel apart, and says how many in such a part as `v4i32`.
            let count = |part: &str| part.strip_prefix('v')?.get(..1)?.parse().ok();
            let count = site.name.split('.').find_map(count).unwrap_or(1);
            let channels = site.arguments.get(site.arguments.len().checked_sub(count)?..);
            write_texture(editor, handle, channels.unwrap_or(&[last]))?
        }
        _ => return None,
    };
    Some(Some(value))
}

/// Stores values side by side, in one access.
fn store_all<'c>(
    editor: &mut Editor<'c>,
    values: &[Value<'c>],
    to: Value<'c>,
) -> Option<Value<'c>> {
    let bytes = values.iter().map(|value| editor.bytes(value.ty())).sum();
    let whole = editor.apply(Op::Merge(Merge::Parts), editor.bytes_type(bytes), values);
    editor.store(whole, to)
}

/// Gives the bytes that a `vload` or `vstore` of this type moves, and those that its index steps by.
fn vector_bytes<'c>(editor: &Editor<'c>, site: &Site, ty: Type<'c>) -> Option<(u64, u64)> {
    let Some(name) = site.name.strip_prefix("__spirv_ocl_") else {
        return mangling::vector_access(site.name, site.parameters);
    };
    let name = name.split("_R").next()?;
    let lanes = u64::from(ty.lanes().unwrap_or(1));
    let scalar = if name.contains("half") { 2 } else { editor.bytes(ty.scalar()) };
    let step = if name.contains("a_half") { lanes.next_power_of_two() } else { lanes };
    Some((lanes * scalar, step * scalar))
}

fn buffer_address<'c>(editor: &mut Editor<'c>, arguments: &[Value<'c>]) -> Option<Value<'c>> {
    let &[resource, of_lane, of_wave, ..] = arguments else { return None };
    let base = editor.cast(resource, editor.pointer_type(1));
    Some([of_lane, of_wave].into_iter().fold(base, |base, offset| editor.offset(base, offset, 1)))
}

/// Each lane is an access under its own bit of the mask. Lanes side by side are one access under
/// the first bit, if their bits are equal or are data, which is taken to treat them all alike.
fn masked<'c>(
    editor: &mut Editor<'c>,
    site: &Site<'_, 'c>,
    address: Value<'c>,
    stored: Option<Value<'c>>,
) -> Option<Replacement<'c>> {
    let is_mask = |value: &&Value| {
        value.ty().lanes().is_some() && value.ty().scalar().integer_bits() == Some(1)
    };
    let mask = *site.arguments.iter().skip(1).find(is_mask)?;
    let ty = stored.map_or(site.result, Value::ty);
    let lanes = ty.lanes().filter(|&lanes| lanes <= MAX_MASKED_LANES)?;
    let bits: Option<Vec<Value>> = (0..lanes).map(|lane| editor.scalar_lane(mask, lane)).collect();
    let is_gathered = address.ty().lanes().is_some();
    let lane_of = |editor: &mut Editor<'c>, vector, lane| {
        editor.scalar_lane(vector, lane).unwrap_or_else(|| editor.lane(vector, lane))
    };
    let passed = site.arguments.last().copied().filter(|_| stored.is_none());
    if !is_gathered && bits.as_ref().is_none_or(|bits| bits.iter().all(|&bit| bit == bits[0])) {
        let bit = bits.map_or_else(|| editor.lane(mask, 0), |bits| bits[0]);
        return Some(editor.when(bit, passed, |editor| match stored {
            Some(value) => editor.store(value, address),
            None => editor.load(ty, address),
        }));
    }
    let mut loaded = Vec::new();
    for lane in 0..lanes {
        let bit = bits.as_ref().map_or_else(|| editor.lane(mask, 0), |bits| bits[lane as usize]);
        let passed = passed.map(|passed| editor.lane(passed, lane));
        loaded.extend(editor.when(bit, passed, |editor| {
            let at = match is_gathered {
                true => lane_of(editor, address, lane),
                false => editor.offset(
                    address,
                    editor.constant(64, lane.into()),
                    editor.bytes(ty.scalar()),
                ),
            };
            match stored.map(|value| editor.lane(value, lane)) {
                Some(value) => editor.store(value, at),
                None => editor.load(ty.scalar(), at),
            }
        }));
    }
    Some(stored.is_none().then(|| editor.assemble(ty, &loaded)).flatten())
}

/// The lanes of a warp take equal pieces of a matrix, line by line.
fn fragment<'c>(editor: &mut Editor<'c>, site: &Site<'_, 'c>) -> Option<Value<'c>> {
    let ([m, n, k], rest) = matrix_shape(site.name)?;
    let words = Vec::from_iter(rest.split('.'));
    let (rows, columns) = match *words.get(1)? {
        "a" => (m, k),
        "b" => (k, n),
        _ => (m, n),
    };
    let (lines, length) = if words.contains(&"row") { (rows, columns) } else { (columns, rows) };
    let bits = |word: &&str| word.trim_start_matches(['b', 'f', 's', 't', 'u']).parse::<u32>().ok();
    let bits = words.iter().find_map(bits).filter(|bits| (8..=64).contains(bits))?;
    let (&base, mut values) = site.arguments.split_first()?;
    let mut stride = editor.constant(32, length.into());
    if words.contains(&"stride") {
        (stride, values) = values.split_last().map(|(last, rest)| (*last, rest))?;
    }
    let word = editor.integer_type(32);
    let lane = editor.apply(Op::Id(Id::Lane(Width::Warp), None), word, &[]);
    let sharing = editor.constant(32, WARP_LANES.checked_div(lines)?.max(1).into());
    let length = editor.constant(32, length.into());
    let mut apply = |op, a, b| editor.apply(Op::Integer(op), word, &[a, b]);
    let line = apply(Integer::Divide(Sign::Unsigned), lane, sharing);
    let gap = apply(Integer::Subtract, stride, length);
    let skipped = apply(Integer::Multiply, line, gap);
    let bytes = u64::from(rows * columns * bits / 8 / WARP_LANES);
    let (start, ty) = (editor.offset(base, skipped, u64::from(bits / 8)), editor.bytes_type(bytes));
    let at = editor.offset(start, lane, bytes);
    if values.is_empty() {
        return editor.load(ty, at);
    }
    let whole = editor.apply(Op::Merge(Merge::Parts), ty, values);
    editor.store(whole, at)
}

/// The work-items of a group take the elements in turn. The stride is on the global side.
fn strided_copy<'c>(
    editor: &mut Editor<'c>,
    site: &Site<'_, 'c>,
    first: usize,
) -> Option<Replacement<'c>> {
    let &[to, from, length, stride, event] = site.arguments.get(first..)? else { return None };
    let pointers = &site.parameters[site.parameters.find('P')?..];
    let bytes = mangling::first_operand(pointers)?.stored_bytes();
    if stride.integer() == Some(1) {
        return Some(Some(editor.apply(Op::GroupCopy(bytes), site.result, &[to, from, length])));
    }
    let is_gather = ["PU3AS3", "PU7CLlocal"].iter().any(|local| pointers.starts_with(local));
    let (wide, multiply) = (editor.integer_type(64), Op::Integer(Integer::Multiply));
    let [start, size] =
        [Id::LocalLinear, Id::LocalItems].map(|id| editor.apply(Op::Id(id, None), wide, &[]));
    editor.repeat([start, size, length], |editor, near| {
        let far = editor.apply(multiply, wide, &[near, stride]);
        let (to_index, from_index) = if is_gather { (near, far) } else { (far, near) };
        let (to, from) =
            (editor.offset(to, to_index, bytes), editor.offset(from, from_index, bytes));
        editor.load(editor.bytes_type(bytes), from).and_then(|element| editor.store(element, to));
    });
    Some(Some(event))
}

/// A texture over a buffer is read at its index. In any other, as in OpenCL's images, each
/// work-item is taken to have a texel of its own.
pub(super) fn read_texture<'c>(
    editor: &mut Editor<'c>,
    name: &str,
    ty: Type<'c>,
    handle: Value<'c>,
    coordinate: Value<'c>,
) -> Value<'c> {
    let is_linear =
        ["tex.1d.v", "tex.unified.1d.v", "image_load_1D"].iter().any(|it| name.contains(it));
    let index = match coordinate.ty().integer_bits() {
        Some(_) if is_linear => coordinate,
        _ => editor.apply(Op::Id(Id::GlobalLinear, None), editor.integer_type(64), &[]),
    };
    editor.apply(Op::ReadTexture, ty, &[handle, index, coordinate])
}

pub(super) fn write_texture<'c>(
    editor: &mut Editor<'c>,
    handle: Value<'c>,
    channels: &[Value<'c>],
) -> Option<Value<'c>> {
    let index = editor.apply(Op::Id(Id::GlobalLinear, None), editor.integer_type(64), &[]);
    let bytes = channels.iter().map(|channel| editor.bytes(channel.ty())).sum();
    let to = editor.offset(handle, index, bytes);
    store_all(editor, channels, to)
}
