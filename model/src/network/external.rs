//! Reads the weights that an exporter put in files beside `cnn.onnx`. They are brought into the
//! graph, so that the digest, the folded table and tract all see one self-contained file.

use super::proto::{EXTERNAL, Tensor};
use devmap_files::{Error, MAX_FILE_BYTES, Result, printable, read_bytes};
use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};
use std::borrow::Cow;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Component, Path, PathBuf};

/// These tags lead from a model to a weight: `graph`, then `initializer`.
const TO_WEIGHTS: [u32; 2] = [7, 5];
const RAW_DATA: u32 = 9;
/// These are the tags of `external_data` and `data_location`.
const REFERENCE: [u32; 2] = [13, 14];

struct Inliner<'p> {
    network: &'p Path,
    files: BTreeMap<PathBuf, Vec<u8>>,
    inlined: u64,
}

/// Gives the graph with all its weights inside, and the files that they came from. A graph that has
/// no others, or is malformed, comes back as it is.
pub fn inline(network: &Path, onnx: Vec<u8>) -> Result<(Vec<u8>, Vec<PathBuf>)> {
    let mut inliner = Inliner { network, files: BTreeMap::new(), inlined: 0 };
    let whole = inliner.message(&onnx, &TO_WEIGHTS)?;
    Ok((whole.unwrap_or(onnx), inliner.files.into_keys().collect()))
}

/// A protobuf field keeps its bytes, so that it can be copied without a schema.
struct Field<'m> {
    tag: u32,
    whole: &'m [u8],
    nested: Option<&'m [u8]>,
}

fn fields(mut message: &[u8]) -> Option<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let (tag, kind) = encoding::decode_key(&mut message).ok()?;
        let mut payload = message;
        encoding::skip_field(kind, tag, &mut message, DecodeContext::default()).ok()?;
        let size =
            (kind == WireType::LengthDelimited).then(|| encoding::decode_varint(&mut payload));
        let nested = size.and_then(|size| payload.get(..size.ok()? as usize));
        fields.push(Field { tag, whole: &start[..start.len() - message.len()], nested });
    }
    Some(fields)
}

fn encode_field(tag: u32, payload: &Vec<u8>) -> Cow<'static, [u8]> {
    let mut field = Vec::new();
    encoding::bytes::encode(tag, payload, &mut field);
    field.into()
}

impl Inliner<'_> {
    /// Encodes the message anew, if a tensor at the end of `path` changes.
    fn message(&mut self, message: &[u8], path: &[u32]) -> Result<Option<Vec<u8>>> {
        let Some(fields) = fields(message) else { return Ok(None) };
        let Some((&next, rest)) = path.split_first() else { return self.tensor(message, &fields) };
        let mut parts = Vec::new();
        for field in fields {
            let nested = field.nested.filter(|_| field.tag == next);
            let changed = nested.map(|nested| self.message(nested, rest)).transpose()?.flatten();
            parts.push(changed.map_or(field.whole.into(), |nested| encode_field(next, &nested)));
        }
        Ok(parts.iter().any(|part| matches!(part, Cow::Owned(_))).then(|| parts.concat()))
    }

    fn tensor(&mut self, message: &[u8], fields: &[Field]) -> Result<Option<Vec<u8>>> {
        let refers = |field: &Field| REFERENCE.contains(&field.tag);
        let tensor = fields.iter().any(refers).then(|| Tensor::decode(message).ok()).flatten();
        let Some(tensor) = tensor.filter(|tensor| tensor.data_location == EXTERNAL) else {
            return Ok(None);
        };
        let data = self.read(&tensor).map_err(|cause| {
            Error::in_file(self.network, printable(&format!("weight '{}': {cause}", tensor.name)))
        })?;
        let kept = fields.iter().filter(|field| !refers(field)).map(|field| field.whole.into());
        Ok(Some(kept.chain([encode_field(RAW_DATA, &data)]).collect::<Vec<_>>().concat()))
    }

    fn read(&mut self, tensor: &Tensor) -> std::result::Result<Vec<u8>, String> {
        let property = |key: &str| {
            let found = tensor.external_data.iter().find(|property| property.key == key);
            found.map(|property| property.value.as_str())
        };
        let number = |key: &str| {
            let parse = |text: &str| text.parse().map_err(|_| format!("its {key} is '{text}'"));
            property(key).map(parse).transpose()
        };
        let location = property("location").ok_or("it names no file")?;
        let (offset, length): (Option<usize>, _) = (number("offset")?, number("length")?);
        let file = match self.files.entry(within_folder(self.network, location)?) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(file) => {
                let bytes = read_bytes(file.key()).map_err(|cause| cause.to_string())?;
                file.insert(bytes)
            }
        };
        let rest = file.get(offset.unwrap_or(0)..);
        let data = rest.and_then(|rest| rest.get(..length.unwrap_or(rest.len())));
        let data = data.ok_or(format!("'{location}' is cut short"))?;
        self.inlined += data.len() as u64;
        if self.inlined > MAX_FILE_BYTES {
            return Err("the weights are larger than the limit of 512 MiB".to_owned());
        }
        Ok(data.to_vec())
    }
}

/// A model may come from a stranger, so neither its path nor a link may lead out.
fn within_folder(network: &Path, location: &str) -> std::result::Result<PathBuf, String> {
    let outside = || format!("'{location}' is not a file inside the model's folder");
    let descends = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(location).components().all(descends) {
        return Err(outside());
    }
    let [file, folder] = [location, "."].map(|name| network.with_file_name(name));
    let [real_file, real_folder] = [&file, &folder].map(|path| {
        path.canonicalize().map_err(|cause| format!("cannot read {}: {cause}", file.display()))
    });
    let real_file = real_file?;
    (real_file.starts_with(real_folder?) && real_file.is_file()).then_some(file).ok_or_else(outside)
}
