//! Does ONNX's arithmetic on axes and shapes.

use crate::network::proto::Node;

/// No exporter needs more axes. The limit is tuned by judgement.
pub const MAX_RANK: usize = 8;

/// Gives what an operator that only renumbers axes makes of `dims`. `listed` is its axes or its
/// shape.
pub fn new_dims(node: &Node, mut dims: Vec<usize>, listed: &[i64]) -> Option<Vec<usize>> {
    let size: usize = dims.iter().product();
    match node.op_type.as_str() {
        "Squeeze" if listed.is_empty() => dims.retain(|&dim| dim != 1),
        "Squeeze" => {
            for axis in from_front(listed, dims.len())?.into_iter().rev() {
                dims.remove(axis);
            }
        }
        "Unsqueeze" => {
            for axis in from_front(listed, dims.len() + listed.len())? {
                dims.insert(axis, 1);
            }
        }
        "Flatten" => {
            let axis = from_front(&[node.integer("axis", 1)], dims.len())?[0];
            dims = [&dims[..axis], &dims[axis..]].map(|part| part.iter().product()).to_vec();
        }
        _ => {
            let stated = |(axis, &dim): (usize, &i64)| match dim {
                -1 => Some(1),
                0 if node.integer("allowzero", 0) == 0 => dims.get(axis).copied(),
                _ => usize::try_from(dim).ok(),
            };
            dims = listed.iter().enumerate().map(stated).collect::<Option<_>>()?;
            if let Some(free) = listed.iter().position(|&dim| dim == -1) {
                dims[free] = size.checked_div(element_count(&dims)?)?;
            }
        }
    }
    (dims.len() <= MAX_RANK && element_count(&dims)? == size).then_some(dims)
}

/// Sorts distinct axes, and counts them from the front where ONNX counts from the end.
pub fn from_front(axes: &[i64], rank: usize) -> Option<Vec<usize>> {
    let place =
        |&axis: &i64| usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok();
    let mut axes: Vec<usize> = axes.iter().map(place).collect::<Option<_>>()?;
    axes.sort_unstable();
    let is_valid = axes.is_sorted_by(|a, b| a < b) && axes.iter().all(|&axis| axis < rank);
    (is_valid && rank <= MAX_RANK).then_some(axes)
}

pub fn element_count(dims: &[usize]) -> Option<usize> {
    dims.iter().try_fold(1usize, |size, &dim| size.checked_mul(dim))
}
