//! Evaluates the tensors that don't depend on the tokens: weights, and the arithmetic on shapes
//! that a dynamic batch size leaves in a graph.

use super::axes::{MAX_RANK, element_count, from_front};
use crate::network::proto::{FLOAT, INT32, INT64, Node, Tensor};
use std::rc::Rc;

#[derive(Clone)]
pub struct Constant {
    pub dims: Vec<usize>,
    /// Integers are kept as floats too, as those of shapes and axes are small.
    pub values: Rc<Vec<f32>>,
}

impl Constant {
    pub fn new(tensor: &Tensor) -> Option<Self> {
        fn read<T: Copy, const N: usize>(raw: &[u8], listed: &[T], f: fn([u8; N]) -> T) -> Vec<T> {
            raw.as_chunks().0.iter().map(|&bytes| f(bytes)).chain(listed.iter().copied()).collect()
        }
        let raw = &tensor.raw_data;
        let values: Vec<f32> = match tensor.data_type {
            FLOAT => read(raw, &tensor.float_data, f32::from_le_bytes),
            INT32 => read(raw, &tensor.int32_data, i32::from_le_bytes)
                .iter()
                .map(|&n| n as f32)
                .collect(),
            INT64 => read(raw, &tensor.int64_data, i64::from_le_bytes)
                .iter()
                .map(|&n| n as f32)
                .collect(),
            _ => return None,
        };
        let dims = tensor.dims.iter().map(|&dim| usize::try_from(dim).ok().filter(|&dim| dim > 0));
        Self::list(values).reshape(dims.collect::<Option<_>>()?)
    }

    pub fn of_node(node: &Node) -> Option<Self> {
        let [attribute] = &node.attribute[..] else { return None };
        match attribute.name.as_str() {
            "value" => Self::new(attribute.t.as_ref()?),
            "value_int" => Self::list(vec![attribute.i? as f32]).reshape(Vec::new()),
            "value_ints" => Some(Self::list(attribute.ints.iter().map(|&n| n as f32).collect())),
            _ => None,
        }
    }

    pub fn shape(node: &Node, dims: &[usize]) -> Option<Self> {
        let rank = dims.len() as i64;
        let bound = |at: i64| (if at < 0 { at + rank } else { at }).clamp(0, rank) as usize;
        let part = dims.get(bound(node.integer("start", 0))..bound(node.integer("end", rank)))?;
        Some(Self::list(part.iter().map(|&dim| dim as f32).collect()))
    }

    pub fn compute(node: &Node, operands: &[&Self]) -> Option<Self> {
        let are_lists = |lists: &[&Self]| {
            lists.len() <= MAX_RANK
                && lists.iter().all(|list| matches!(list.dims[..], [..=MAX_RANK]))
        };
        match (node.op_type.as_str(), operands) {
            ("Concat", lists) if are_lists(lists) => {
                Some(Self::list(lists.iter().flat_map(|list| list.values.to_vec()).collect()))
            }
            ("Gather", &[list, index]) if are_lists(&[list]) => {
                let [at] = from_front(&index.integers()?, list.values.len())?[..] else {
                    return None;
                };
                Self::list(vec![list.values[at]]).reshape(index.dims.clone())
            }
            _ => None,
        }
    }

    pub fn reshape(&self, dims: Vec<usize>) -> Option<Self> {
        (dims.len() <= MAX_RANK && element_count(&dims)? == self.values.len())
            .then(|| Self { dims, values: Rc::clone(&self.values) })
    }

    /// Gives the tensor's only value, if it adds no axis to the tokens' two.
    pub fn scalar(&self) -> Option<f32> {
        (self.values.len() == 1 && self.dims.len() <= 2).then(|| self.values[0])
    }

    pub fn integers(&self) -> Option<Vec<i64>> {
        (self.values.len() <= MAX_RANK).then(|| self.values.iter().map(|&n| n as i64).collect())
    }

    fn list(values: Vec<f32>) -> Self {
        Self { dims: vec![values.len()], values: values.into() }
    }
}
