//! Lists what a launch can tell of a kernel: its arguments, their parts, and its buffers' sizes.

use super::origins::Origins;
use super::signature::Signature;
use crate::body::*;
use crate::value::{Layout, Type};
use devmap_work::{Argument, FIRST_PART, Part, PartPlace, ScalarType};
use index_vec::IndexVec;
use inkwell::llvm_sys::LLVMTypeKind::{LLVMDoubleTypeKind, LLVMFloatTypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

// These two limits are tuned by judgement. Further values count as data.
const MAX_PARTS: usize = 128;
/// A kernel that reads more single values from buffers is reading a table.
const MAX_VALUES_BEHIND: usize = 16;

const SIZE: ScalarType = ScalarType::Integer(64);
const IMAGE_AXES: [&str; 4] = ["width", "height", "depth", "layers"];

pub(super) struct LaunchValues {
    pub arguments: Vec<Argument>,
    pub buffers: Vec<NamedBuffer>,
    /// These nodes read the value at this position.
    pub readers: FxHashMap<NodeId, (u32, ScalarType)>,
}

pub(super) struct NamedBuffer {
    pub root: NodeId,
    pub position: u32,
    pub name: String,
    /// A variable has this many bytes.
    pub declared_bytes: Option<u64>,
}

impl LaunchValues {
    /// A value behind a pointer is followed only where it `controls` a branch.
    pub(super) fn of(
        lowered: &Lowered,
        layout: Layout,
        signature: &Signature,
        origins: &Origins,
        controls: &IndexVec<NodeId, bool>,
    ) -> Self {
        let body = &lowered.body;
        let (arguments, readers) = (signature.arguments(), FxHashMap::default());
        let mut all = Self { arguments, buffers: Vec::new(), readers };
        for argument in all.arguments.iter().filter(|it| signature.is_buffer[it.position as usize])
        {
            let (root, position) = (NodeId::from_raw(argument.position), argument.position);
            let buffer =
                NamedBuffer { root, position, name: argument.name.clone(), declared_bytes: None };
            all.buffers.extend((signature.spaces[root.index()] != Space::Local).then_some(buffer));
        }
        let is_write =
            |id: &NodeId| body.nodes[*id].op.has_effect() && body.nodes[*id].op != Op::Branch;
        let targets =
            body.nodes.indices().filter(is_write).filter_map(|id| body.inputs(id).first());
        let written =
            FxHashSet::from_iter(targets.flat_map(|&it| &origins.roots[it]).map(|it| it.raw()));
        for (id, node) in body.nodes.iter_enumerated() {
            let (source, is_root) = (lowered.sources[id], origins.roots[id].contains(&id));
            match (node.op, origins.places.get(&id)) {
                (_, Some(&(of, place))) if is_root => {
                    let size = match place {
                        PartPlace::Behind(offset) => PartPlace::SizeBehind(offset),
                        PartPlace::Within(offset) => PartPlace::SizeWithin(offset),
                        other => other,
                    };
                    let names = signature.part_names(of, place, layout.bytes(source.ty()));
                    all.add_buffer(id, of, size, names, None);
                }
                (_, Some(&(of, place))) => {
                    let behind = |it: &&Argument| {
                        it.part.as_ref().is_some_and(|it| matches!(it.place, PartPlace::Behind(_)))
                    };
                    let is_fixed = !matches!(place, PartPlace::Behind(_))
                        || controls[id]
                            && !written.contains(&of)
                            && all.arguments.iter().filter(behind).count() < MAX_VALUES_BEHIND;
                    if let Some(ty) = scalar_type(source.ty()).filter(|_| is_fixed) {
                        let names = || signature.part_names(of, place, layout.bytes(source.ty()));
                        all.read(id, of, place, ty, names);
                    }
                }
                (Op::Memory(Space::Global | Space::Constant), _) => {
                    let name = source.demangled_name().unwrap_or(source.name().into());
                    let bytes = source.initialiser().map(|it| layout.bytes(it.ty()));
                    all.add_buffer(id, FIRST_PART, PartPlace::Size, (name, None), bytes);
                }
                (Op::Load(_), _) if is_root => {
                    let table =
                        origins.tables.iter().filter(|it| *it.1 == id).map(|it| *it.0).min();
                    let named = table.and_then(|root| all.buffer(root)).map(|it| &it.name);
                    let name = named.or(table.and_then(|root| signature.names.get(root.index())));
                    let name = format!("{}[]", name.map_or("pointers", |name| name));
                    all.add_buffer(id, FIRST_PART, PartPlace::Size, (name, None), None);
                }
                (Op::ReadImage | Op::WriteImage | Op::ImageSize(_), _) => {
                    if let Some(&[image]) =
                        body.inputs(id).first().map(|&it| &origins.roots[it][..])
                    {
                        all.add_image(id, node.op, image, signature);
                    }
                }
                _ => {}
            }
        }
        all
    }

    pub(super) fn buffer(&self, root: NodeId) -> Option<&NamedBuffer> {
        self.buffers.iter().find(|buffer| buffer.root == root)
    }

    fn add_buffer(
        &mut self,
        root: NodeId,
        of: u32,
        size: PartPlace,
        (name, alias): (String, Option<String>),
        declared_bytes: Option<u64>,
    ) {
        if self.arguments.len() < MAX_PARTS {
            let position = self.add(name.clone(), Part { of, place: size, ty: SIZE, alias });
            self.buffers.push(NamedBuffer { root, position, name, declared_bytes });
        }
    }

    /// An access reads the size of a pixel, and a query that of an axis.
    fn add_image(&mut self, id: NodeId, op: Op, image: NodeId, signature: &Signature) {
        let Some(name) = signature.names.get(image.index()) else { return };
        let asked = if let Op::ImageSize(axis) = op {
            PartPlace::ImageSize(axis)
        } else {
            PartPlace::PixelBytes
        };
        let axes = (0..).zip(IMAGE_AXES).map(|(axis, word)| (PartPlace::ImageSize(axis), word));
        for (place, word) in axes.chain([(PartPlace::PixelBytes, "pixel_bytes")]) {
            let ty = ScalarType::Integer(31);
            let position =
                self.position(image.raw(), place, ty, || (format!("{name}.{word}"), None));
            self.readers.extend(position.filter(|_| place == asked).map(|it| (id, (it, ty))));
        }
    }

    fn read(
        &mut self,
        id: NodeId,
        of: u32,
        place: PartPlace,
        ty: ScalarType,
        names: impl FnOnce() -> (String, Option<String>),
    ) {
        let position = self.position(of, place, ty, names);
        self.readers.extend(position.map(|position| (id, (position, ty))));
    }

    fn position(
        &mut self,
        of: u32,
        place: PartPlace,
        ty: ScalarType,
        names: impl FnOnce() -> (String, Option<String>),
    ) -> Option<u32> {
        let mut parts =
            self.arguments.iter().filter_map(|it| Some((it.position, it.part.as_ref()?)));
        match parts.find(|(_, part)| (part.of, part.place) == (of, place)) {
            // Two readings of the same bytes would share a name.
            Some((position, part)) => (part.ty == ty).then_some(position),
            None if self.arguments.len() >= MAX_PARTS => None,
            None => {
                let (name, alias) = names();
                Some(self.add(name, Part { of, place, ty, alias }))
            }
        }
    }

    fn add(&mut self, name: String, part: Part) -> u32 {
        let position = FIRST_PART + self.arguments.len() as u32;
        self.arguments.push(Argument {
            position,
            name,
            bits: None,
            is_signed: false,
            part: Some(part),
        });
        position
    }
}

fn scalar_type(ty: Type) -> Option<ScalarType> {
    match ty.kind() {
        LLVMFloatTypeKind => Some(ScalarType::Float),
        LLVMDoubleTypeKind => Some(ScalarType::Double),
        _ => {
            ty.integer_bits().filter(|&bits| bits <= 64).map(|bits| ScalarType::Integer(bits as u8))
        }
    }
}
