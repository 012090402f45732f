//! Finds the embedding, convolution and max-pool chain in an ONNX graph. Anything that is
//! not exactly that is left to tract.

use super::folded::{Shape, Weights};
use super::proto::{Attribute, FLOAT, Graph, Node};

pub fn recognise(graph: &Graph) -> Option<Weights> {
    let inputs: Vec<_> = graph.fed_inputs().collect();
    let ([input], [output]) = (&inputs[..], &graph.output[..]) else { return None };
    let [gather, transpose, convolution, rest @ ..] = &graph.node[..] else { return None };
    let is_chain =
        graph.node.windows(2).all(|pair| pair[0].output.first() == pair[1].input.first())
            && graph.node.iter().all(|node| node.domain.is_empty() && node.output.len() == 1)
            && gather.input.get(1) == Some(&input.name)
            && graph.node.last()?.output[0] == output.name;
    let tail: Vec<&str> = rest.iter().map(|node| node.op_type.as_str()).collect();
    let rectified = tail.contains(&"Relu");
    // ReLU commutes with the maximum, so it may stand on either side.
    let pooling: Vec<&str> =
        tail.into_iter().filter(|op| !matches!(*op, "Relu" | "Identity")).collect();
    let is_ours = is_chain
        && [gather, transpose, convolution].map(|node| node.op_type.as_str())
            == ["Gather", "Transpose", "Conv"]
        && matches!(
            pooling[..],
            ["ReduceMax" | "GlobalMaxPool"] | ["ReduceMax" | "GlobalMaxPool", "Flatten"]
        )
        && graph.node.iter().all(has_plain_attributes);
    if !is_ours {
        return None;
    }

    let ([vocabulary, embedding], table) = tensor(graph, &gather.input[0])?;
    let ([filters, channels, width], filter_major) = tensor(graph, convolution.input.get(1)?)?;
    let bias = match convolution.input.get(2) {
        Some(name) => tensor::<1>(graph, name)?.1,
        None => vec![0.0; filters],
    };
    if channels != embedding || bias.len() != filters {
        return None;
    }
    let mut taps = Vec::with_capacity(filter_major.len());
    for tap in 0..width {
        for channel in 0..embedding {
            taps.extend(filter_major[channel * width + tap..].iter().step_by(embedding * width));
        }
    }
    let shape = Shape { vocabulary, embedding, filters, width };
    Some(Weights { shape, embedding: table, taps, bias, rectified })
}

fn has_plain_attributes(node: &Node) -> bool {
    let is_plain = |attribute: &Attribute| {
        let (number, numbers) = (attribute.i.unwrap_or(0), &attribute.ints[..]);
        match (node.op_type.as_str(), attribute.name.as_str()) {
            ("Gather", "axis") => number == 0,
            ("Transpose", "perm") => numbers == [0, 2, 1],
            ("Conv", "kernel_shape") | ("ReduceMax", "keepdims") => true,
            ("Conv", "strides" | "dilations") => numbers == [1],
            ("Conv", "pads") => numbers == [0, 0],
            ("Conv", "auto_pad") => matches!(&attribute.s[..], b"NOTSET" | b"VALID"),
            ("Conv", "group") | ("Flatten", "axis") => number == 1,
            ("ReduceMax", "axes") => matches!(numbers, [2 | -1]),
            _ => false,
        }
    };
    let has = |name| node.attribute.iter().any(|attribute| attribute.name == name);
    let is_complete = match node.op_type.as_str() {
        "Transpose" => has("perm"),
        "ReduceMax" => has("axes"),
        _ => true,
    };
    is_complete && node.attribute.iter().all(is_plain)
}

fn tensor<const RANK: usize>(graph: &Graph, name: &str) -> Option<([usize; RANK], Vec<f32>)> {
    let tensor = graph.initializer.iter().find(|tensor| tensor.name == name)?;
    let dims = <[i64; RANK]>::try_from(&tensor.dims[..]).ok()?.map(|size| size.max(0) as usize);
    let size = dims.iter().try_fold(1usize, |size, &dim| size.checked_mul(dim))?;
    let raw = tensor.raw_data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let values: Vec<f32> = raw.chain(tensor.float_data.iter().copied()).collect();
    (tensor.data_type == FLOAT && size > 0 && values.len() == size).then_some((dims, values))
}
