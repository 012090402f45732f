//! Follows the embedded tokens through the chain: what each axis runs along, and which layers have
//! been applied. Each step gives nothing unless the folded table can do the same.

use super::axes::from_front;
use super::constant::Constant;
use crate::network::folded::{Shape, Weights};
use crate::network::proto::Node;

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    /// This axis has size 1. It is the batch, or the height of a convolution that is spelled as
    /// two-dimensional.
    Unit,
    Position(usize),
    Channel(usize),
}

#[derive(Clone)]
pub struct Signal {
    axes: Vec<Axis>,
    embedding: Constant,
    /// Once the signal is convolved, this holds the filters as `[filter][channel][tap]`.
    filters: Option<Constant>,
    bias: Vec<f32>,
    rectified: bool,
}

impl Axis {
    fn size(self) -> usize {
        match self {
            Self::Unit => 1,
            Self::Position(size) | Self::Channel(size) => size,
        }
    }

    fn is_position(&self) -> bool {
        matches!(self, Self::Position(_))
    }
}

impl Signal {
    pub fn embed(table: &Constant, length: usize) -> Option<Self> {
        let [_, channels] = table.dims[..] else { return None };
        Some(Self {
            axes: vec![Axis::Unit, Axis::Position(length), Axis::Channel(channels)],
            embedding: table.clone(),
            filters: None,
            bias: Vec::new(),
            rectified: false,
        })
    }

    pub fn dims(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.size()).collect()
    }

    /// Only axes of size 1 may come or go.
    pub fn reshape(&self, dims: &[usize]) -> Option<Self> {
        let mut kept = self.axes.iter().copied().filter(|&axis| axis != Axis::Unit).peekable();
        let axis = |&dim: &usize| {
            kept.next_if(|axis| axis.size() == dim).or((dim == 1).then_some(Axis::Unit))
        };
        let axes = dims.iter().map(axis).collect::<Option<_>>()?;
        kept.next().is_none().then(|| self.with(axes))
    }

    pub fn transpose(&self, order: &[i64]) -> Option<Self> {
        from_front(order, self.axes.len()).filter(|all| all.len() == self.axes.len())?;
        let axis = |&at: &i64| self.axes.get(usize::try_from(at).ok()?).copied();
        Some(self.with(order.iter().map(axis).collect::<Option<_>>()?))
    }

    pub fn convolve(&self, node: &Node, filters: &Constant, bias: &[&Constant]) -> Option<Self> {
        let ([Axis::Unit, Axis::Channel(channels), space @ ..], [count, inputs, kernel @ ..]) =
            (&self.axes[..], &filters.dims[..])
        else {
            return None;
        };
        let along = space.iter().position(Axis::is_position)?;
        let width = *kernel.get(along)?;
        let bias = bias.first().map_or_else(|| vec![0.0; *count], |bias| bias.values.to_vec());
        let is_plain = self.filters.is_none()
            && (inputs, kernel.len(), bias.len()) == (channels, space.len(), *count)
            && node.integer("group", 1) == 1
            && node.integers("strides").iter().all(|&stride| stride == 1)
            && has_plain_window(node);
        let mut axes = self.axes.clone();
        axes[1] = Axis::Channel(*count);
        // A filter wider than the sequence is named as such by the caller.
        axes[2 + along] = Axis::Position(space[along].size().saturating_sub(width) + 1);
        let filters = Some(filters.reshape(vec![*count, *channels, width])?);
        is_plain.then(|| Self { filters, bias, ..self.with(axes) })
    }

    /// Adds a bias for each filter, which Keras keeps apart from the convolution.
    pub fn add(&self, bias: &Constant) -> Option<Self> {
        let channel = self.axes.iter().rev().position(|axis| matches!(axis, Axis::Channel(_)))?;
        let is_bias = self.filters.is_some()
            && !self.rectified
            && bias.dims.len() <= self.axes.len()
            && bias.values.len() == self.bias.len()
            && bias.dims.iter().rev().nth(channel) == Some(&self.bias.len());
        let sums = self.bias.iter().zip(bias.values.iter()).map(|(old, new)| old + new);
        is_bias.then(|| Self { bias: sums.collect(), ..self.clone() })
    }

    /// ReLU commutes with the maximum, so it may stand on either side.
    pub fn rectify(&self) -> Option<Self> {
        self.filters.is_some().then(|| Self { rectified: true, ..self.clone() })
    }

    pub fn reduce(&self, over: &[i64], keeps_axes: bool) -> Option<Self> {
        let over = from_front(over, self.axes.len())?;
        let mut axes = self.axes.clone();
        for &at in over.iter().rev() {
            if let Axis::Channel(_) = axes.remove(at) {
                return None;
            } else if keeps_axes {
                axes.insert(at, Axis::Unit);
            }
        }
        (self.filters.is_some() && !over.is_empty()).then(|| self.with(axes))
    }

    /// Applies `GlobalMaxPool`, or a `MaxPool` whose one window covers everything.
    pub fn pool(&self, node: &Node) -> Option<Self> {
        let space = self.axes.get(2..)?.iter().map(|axis| axis.size() as i64);
        let covers = space.eq(node.integers("kernel_shape").iter().copied());
        let is_global = node.op_type == "GlobalMaxPool" || covers && has_plain_window(node);
        self.reduce(&Vec::from_iter(2..self.axes.len() as i64), true).filter(|_| is_global)
    }

    /// Gives the weights, if the chain is complete.
    pub fn weights(&self) -> Option<Weights> {
        let by_filter =
            self.filters.as_ref().filter(|_| !self.axes.iter().any(Axis::is_position))?;
        let (&[vocabulary, embedding], &[filters, _, width]) =
            (&self.embedding.dims[..], &by_filter.dims[..])
        else {
            return None;
        };
        let mut taps = Vec::with_capacity(by_filter.values.len());
        for tap in 0..width {
            for channel in 0..embedding {
                let first = channel * width + tap;
                taps.extend(by_filter.values[first..].iter().step_by(embedding * width));
            }
        }
        Some(Weights {
            shape: Shape { vocabulary, embedding, filters, width },
            embedding: self.embedding.values.to_vec(),
            taps,
            bias: self.bias.clone(),
            rectified: self.rectified,
        })
    }

    fn with(&self, axes: Vec<Axis>) -> Self {
        Self { axes, ..self.clone() }
    }
}

fn has_plain_window(node: &Node) -> bool {
    node.integers("pads").iter().all(|&pad| pad == 0)
        && node.integers("dilations").iter().all(|&dilation| dilation == 1)
        && node.find("auto_pad").is_none_or(|pad| matches!(&pad.s[..], b"NOTSET" | b"VALID"))
}
