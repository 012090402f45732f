//! Writes the network as standard ONNX.

use super::folded::{Shape, Weights};
use super::proto::*;
use prost::Message;

/// This key of the ONNX metadata names the training run.
pub const ID_PROPERTY: &str = "devmap.id";
const IR_VERSION: i64 = 7;
const OPERATOR_SET: i64 = 13;

pub fn to_onnx(weights: &Weights, id: &str) -> Vec<u8> {
    let Shape { vocabulary, embedding, filters, width } = weights.shape;
    let filter_major = (0..filters * embedding * width).map(|at| {
        let (filter, channel, tap) = (at / width / embedding, at / width % embedding, at % width);
        weights.taps[(tap * embedding + channel) * filters + filter]
    });
    let activation = if weights.rectified { "Relu" } else { "Identity" };
    let mut pool = node("ReduceMax", &["activated"], "features", &[("axes", &[2])]);
    pool.attribute.push(Attribute {
        name: "keepdims".into(),
        i: Some(0),
        kind: ATTRIBUTE_INT,
        ..Attribute::default()
    });
    let graph = Graph {
        name: "devmap".into(),
        node: vec![
            node("Gather", &["embedding", "tokens"], "embedded", &[]),
            node("Transpose", &["embedded"], "channels", &[("perm", &[0, 2, 1])]),
            node(
                "Conv",
                &["channels", "filters", "bias"],
                "convolved",
                &[("kernel_shape", &[width as i64])],
            ),
            node(activation, &["convolved"], "activated", &[]),
            pool,
        ],
        initializer: vec![
            tensor("embedding", &[vocabulary, embedding], weights.embedding.iter().copied()),
            tensor("filters", &[filters, embedding, width], filter_major),
            tensor("bias", &[filters], weights.bias.iter().copied()),
        ],
        input: vec![batch_of("tokens", INT64, named("length"))],
        output: vec![batch_of(
            "features",
            FLOAT,
            Dimension { dim_value: Some(filters as i64), dim_param: None },
        )],
    };
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: "devmap".into(),
        graph: Some(graph),
        opset_import: vec![OperatorSet { version: OPERATOR_SET }],
        metadata_props: vec![Property { key: ID_PROPERTY.into(), value: id.into() }],
    };
    model.encode_to_vec()
}

fn node(op: &str, inputs: &[&str], output: &str, attributes: &[(&str, &[i64])]) -> Node {
    let attribute = |&(name, ints): &(&str, &[i64])| Attribute {
        name: name.into(),
        ints: ints.to_vec(),
        kind: ATTRIBUTE_INTS,
        ..Attribute::default()
    };
    Node {
        op_type: op.into(),
        input: inputs.iter().map(|&input| input.into()).collect(),
        output: vec![output.into()],
        attribute: attributes.iter().map(attribute).collect(),
        domain: String::new(),
    }
}

fn tensor(name: &str, dims: &[usize], values: impl Iterator<Item = f32>) -> Tensor {
    Tensor {
        name: name.into(),
        dims: dims.iter().map(|&size| size as i64).collect(),
        data_type: FLOAT,
        raw_data: values.flat_map(f32::to_le_bytes).collect(),
        ..Tensor::default()
    }
}

fn named(name: &str) -> Dimension {
    Dimension { dim_value: None, dim_param: Some(name.into()) }
}

fn batch_of(name: &str, elem_type: i32, size: Dimension) -> ValueInfo {
    let shape = Some(TensorShape { dim: vec![named("batch"), size] });
    ValueInfo {
        name: name.into(),
        kind: Some(Type { tensor_type: Some(TensorType { elem_type, shape }) }),
    }
}
