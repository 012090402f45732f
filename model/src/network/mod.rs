//! Runs `cnn.onnx`, the feature extractor, as a folded table where it can.

mod export;
pub(crate) mod external;
mod folded;
mod proto;
mod recognise;
mod tract;
mod windows;

pub use export::to_onnx;
pub use folded::{Folded, Path, Pooled, Shape, Weights};
pub use tract::{TRACT_LIBRARY, Tract};
pub use windows::Windows;

use export::ID_PROPERTY;
use prost::Message;

/// The folded table may hold this many numbers, or 256 MiB. The limit is tuned by judgement.
const MAX_TABLE: usize = 1 << 26;

pub struct Network {
    engine: Engine,
    length: usize,
    pub outputs: usize,
    pub id: Option<String>,
}

enum Engine {
    Folded(Folded),
    Tract(Tract),
}

impl Network {
    /// Checks the graph against the ids and the length that it will be given.
    pub fn load(onnx: &[u8], ids: usize, length: usize) -> Result<Self, String> {
        let model = proto::Model::decode(onnx)
            .map_err(|cause| format!("not ONNX, or cut short: {cause}"))?;
        let graph = model.graph.filter(|_| !model.opset_import.is_empty());
        let graph = graph.ok_or("not ONNX, or cut short: it has no graph or no operator set")?;
        let id = model.metadata_props.into_iter().find(|property| property.key == ID_PROPERTY);
        let id = id.map(|property| property.value);
        if let Some(declared) =
            declared_length(&graph).filter(|&declared| declared != length as i64)
        {
            return Err(format!("it takes {declared} tokens, but model.json says {length}"));
        }
        let fits =
            |weights: &Weights| ids * weights.shape.width * weights.shape.filters <= MAX_TABLE;
        match recognise::recognise(&graph, ids, length).filter(fits) {
            Some(weights) => Ok(Self { id, ..Self::folded(weights, ids, length)? }),
            None => {
                let tract = Tract::load(onnx, length)?;
                let last = tract.run(&[ids as u32 - 1]);
                let last =
                    last.map_err(|cause| format!("it fails on model.json's last token: {cause}"))?;
                Ok(Self { outputs: last.len(), engine: Engine::Tract(tract), length, id })
            }
        }
    }

    fn folded(weights: Weights, ids: usize, length: usize) -> Result<Self, String> {
        let Shape { vocabulary, filters, width, .. } = weights.shape;
        let mut numbers = weights.embedding.iter().chain(&weights.taps).chain(&weights.bias);
        if vocabulary < ids {
            Err(format!("it embeds {vocabulary} tokens, but model.json needs {ids}"))
        } else if width > length {
            Err(format!("its filters span {width} tokens, but model.json gives it {length}"))
        } else if numbers.any(|number| !number.is_finite()) {
            Err("a weight is not a finite number".to_owned())
        } else {
            Ok(Self {
                engine: Engine::Folded(Folded::new(weights)),
                length,
                outputs: filters,
                id: None,
            })
        }
    }

    /// The result has no positions if tract runs the graph.
    pub fn run(&self, ids: &[u32]) -> Result<Pooled, String> {
        let pooled = match &self.engine {
            Engine::Folded(table) => table
                .pool(&Windows::new(ids, self.length, table.weights().shape.width), Path::Fastest),
            Engine::Tract(tract) => Pooled { values: tract.run(ids)?, positions: Vec::new() },
        };
        if pooled.values.len() != self.outputs
            || pooled.values.iter().any(|value| !value.is_finite())
        {
            return Err(format!("the network did not give {} finite numbers", self.outputs));
        }
        Ok(pooled)
    }

    /// Gives the folded table, unless tract runs the graph.
    pub fn table(&self) -> Option<&Folded> {
        match &self.engine {
            Engine::Folded(table) => Some(table),
            Engine::Tract(_) => None,
        }
    }
}

fn declared_length(graph: &proto::Graph) -> Option<i64> {
    let input = graph.fed_inputs().next()?;
    let shape = input.kind.as_ref()?.tensor_type.as_ref()?.shape.as_ref()?;
    shape.dim.get(1)?.dim_value.filter(|&length| length > 0)
}
