//! Finds embedding, convolution and max pooling in an ONNX graph, however an exporter spelled
//! them. The graph is run on symbols: a node that is not understood gives no value, and a graph
//! whose output then has none is left to tract.

mod axes;
mod constant;
mod signal;

use super::folded::Weights;
use super::proto::{BOOL, DOUBLE, FLOAT, Graph, INT32, INT64, Node};
use axes::new_dims;
use constant::Constant;
use rustc_hash::FxHashMap;
use signal::Signal;

/// No exporter needs more nodes for the chain. The limit is tuned by judgement.
const MAX_NODES: usize = 256;

#[derive(Clone)]
enum Value {
    Constant(Constant),
    /// This is what each id of the input has become, after arithmetic on each token.
    Tokens(Vec<f32>),
    Signal(Signal),
}

struct Interpreter<'g> {
    values: FxHashMap<&'g str, Value>,
    length: usize,
}

/// The graph will be given `length` tokens, with ids below `ids`.
pub fn recognise(graph: &Graph, ids: usize, length: usize) -> Option<Weights> {
    let inputs: Vec<_> = graph.fed_inputs().take(2).collect();
    let ([input], [output], ..=MAX_NODES) = (&inputs[..], &graph.output[..], graph.node.len())
    else {
        return None;
    };
    let constants = graph
        .initializer
        .iter()
        .filter_map(|tensor| Some((tensor.name.as_str(), Value::Constant(Constant::new(tensor)?))));
    let tokens = (input.name.as_str(), Value::Tokens((0..ids).map(|id| id as f32).collect()));
    let mut interpreter = Interpreter { values: constants.chain([tokens]).collect(), length };
    for node in graph.node.iter().filter(|node| matches!(&*node.domain, "" | "ai.onnx")) {
        if let (Some(name), Some(value)) = (node.output.first(), interpreter.run(node)) {
            interpreter.values.insert(name, value);
        }
    }
    match interpreter.values.get(output.name.as_str())? {
        Value::Signal(signal) => signal.weights(),
        _ => None,
    }
}

impl Interpreter<'_> {
    fn run(&self, node: &Node) -> Option<Value> {
        let named = node.input.iter().filter(|name| !name.is_empty());
        let operands: Vec<&Value> =
            named.map(|name| self.values.get(name.as_str())).collect::<Option<_>>()?;
        let constants: Vec<&Constant> =
            operands.iter().filter_map(|operand| operand.constant()).collect();
        let signal = operands.iter().find_map(|operand| operand.signal());
        // Later operator sets take the axes as a second operand.
        let axes = || match operands.get(1) {
            Some(axes) => axes.constant()?.integers(),
            None => Some(node.integers("axes").to_vec()),
        };
        let is_first = matches!(operands.first(), Some(Value::Signal(_)));
        let others_are_constant = constants.len() + 1 == operands.len();
        Some(match (node.op_type.as_str(), &operands[..], signal) {
            ("Identity", [same], _) => (*same).clone(),
            ("Constant", [], _) => Value::Constant(Constant::of_node(node)?),
            ("Shape", [of], _) => Value::Constant(Constant::shape(node, &self.dims(of))?),
            ("Squeeze" | "Unsqueeze" | "Flatten" | "Reshape", [of, ..], _) => {
                let dims = new_dims(node, self.dims(of), &axes()?)?;
                match of {
                    Value::Constant(constant) => Value::Constant(constant.reshape(dims)?),
                    Value::Signal(signal) => Value::Signal(signal.reshape(&dims)?),
                    Value::Tokens(_) => return None,
                }
            }
            ("Gather", [Value::Constant(table), Value::Tokens(ids)], _) => {
                let is_unchanged = ids.iter().enumerate().all(|(id, &now)| now == id as f32);
                let is_lookup = is_unchanged && node.integer("axis", 0) == 0;
                Value::Signal(Signal::embed(table, self.length).filter(|_| is_lookup)?)
            }
            (_, _, None) if constants.len() == operands.len() => {
                Value::Constant(Constant::compute(node, &constants)?)
            }
            (_, _, None) => Value::Tokens(on_tokens(node, &operands)?),
            (operator, _, Some(signal)) if others_are_constant => {
                Value::Signal(match (operator, &constants[..]) {
                    ("Add", [bias]) => signal.add(bias)?,
                    _ if !is_first => return None,
                    ("Transpose", []) => signal.transpose(node.integers("perm"))?,
                    ("Conv", [filters, bias @ ..]) => signal.convolve(node, filters, bias)?,
                    ("Relu", []) => signal.rectify()?,
                    ("ReduceMax", _) => {
                        signal.reduce(&axes()?, node.integer("keepdims", 1) != 0)?
                    }
                    ("GlobalMaxPool" | "MaxPool", []) => signal.pool(node)?,
                    _ => return None,
                })
            }
            _ => return None,
        })
    }

    fn dims(&self, value: &Value) -> Vec<usize> {
        match value {
            Value::Constant(constant) => constant.dims.clone(),
            Value::Tokens(_) => vec![1, self.length],
            Value::Signal(signal) => signal.dims(),
        }
    }
}

impl Value {
    fn constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    fn signal(&self) -> Option<&Signal> {
        if let Self::Signal(signal) = self { Some(signal) } else { None }
    }
}

/// Keras casts the ids, and wraps negative ones round with a mask.
fn on_tokens(node: &Node, operands: &[&Value]) -> Option<Vec<f32>> {
    let ids = operands.iter().find_map(|operand| match operand {
        Value::Tokens(tokens) => Some(tokens.len()),
        _ => None,
    })?;
    let compute = |id: usize| {
        let number = |operand: &&Value| match operand {
            Value::Tokens(tokens) => Some(tokens[id]),
            other => other.constant()?.scalar(),
        };
        let numbers: Vec<f32> = operands.iter().map(number).collect::<Option<_>>()?;
        let result = match (node.op_type.as_str(), &numbers[..]) {
            ("Cast", &[a]) => match i32::try_from(node.integer("to", 0)).ok()? {
                FLOAT | DOUBLE | INT32 | INT64 => a,
                BOOL => (a != 0.0).into(),
                _ => return None,
            },
            ("Not", &[a]) => (a == 0.0).into(),
            ("Add", &[a, b]) => a + b,
            ("Mul", &[a, b]) => a * b,
            ("Less", &[a, b]) => (a < b).into(),
            ("Where", &[test, a, b]) => [b, a][usize::from(test != 0.0)],
            _ => return None,
        };
        // Small whole numbers are the same in each of those types.
        (result.fract() == 0.0 && result.abs() < 1e7).then_some(result)
    };
    (0..ids).map(compute).collect()
}
