//! Names buffers and images, and notes which of them hold the same data.

use crate::guarded::Guarded;
use crate::query::ask;
use crate::{contents, log, svm, traffic};
use devmap_measure::recording::protocol::{
    Argument, Direction, Event, ImageShape, Memory, Transfer,
};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::time::Instant;

static MEMORIES: Guarded<BTreeMap<usize, (Memory, Option<ImageShape>)>> =
    Guarded::new(BTreeMap::new());

/// A memory object, and the offset of a command's bytes in it if they lie in one piece.
pub type Place = (cl_mem, Option<usize>);

pub fn as_argument(object: cl_mem) -> Option<Argument> {
    let (memory, shape) = MEMORIES.with(|memories| memories.get(&object.addr()).copied())?;
    Some(shape.map_or(Argument::Memory(memory), |shape| Argument::Image(memory, shape.into())))
}

pub fn find(object: cl_mem) -> Option<Memory> {
    MEMORIES.with(|memories| Some(memories.get(&object.addr())?.0))
}

/// The part of the object within which a command's bytes lie.
pub fn locate((object, offset): Place, bytes: u64) -> Option<Memory> {
    find(object).map(|memory| offset.map_or(memory, |offset| memory.part(offset as u64, bytes)))
}

fn image_shape(object: cl_mem) -> Option<ImageShape> {
    if ask!(clGetMemObjectInfo(object, CL_MEM_TYPE) as cl_uint) == Some(CL_MEM_OBJECT_BUFFER) {
        return None;
    }
    // What an image's kind lacks is 0.
    let size = |name| ask!(clGetImageInfo(object, name) as usize).unwrap_or(0).max(1) as u64;
    Some(ImageShape {
        width: size(CL_IMAGE_WIDTH),
        height: size(CL_IMAGE_HEIGHT),
        depth: size(CL_IMAGE_DEPTH),
        layers: size(CL_IMAGE_ARRAY_SIZE),
        pixel_bytes: size(CL_IMAGE_ELEMENT_SIZE),
    })
}

/// An image's `CL_MEM_SIZE` includes padding, which differs between devices.
fn bytes(object: cl_mem, shape: Option<ImageShape>) -> u64 {
    match shape {
        Some(ImageShape { width, height, depth, layers, pixel_bytes }) => {
            [width, height, depth, layers].into_iter().fold(pixel_bytes, u64::saturating_mul)
        }
        None => ask!(clGetMemObjectInfo(object, CL_MEM_SIZE) as usize).unwrap_or(0) as u64,
    }
}

/// # Safety
/// `host` is what the program gave beside these flags.
unsafe fn create(
    flags: cl_mem_flags,
    host: *const c_void,
    create: impl FnOnce() -> cl_mem,
) -> cl_mem {
    /// `owned` is 1 if the object is no view of another.
    unsafe extern "C" fn forget(memory: cl_mem, owned: *mut c_void) {
        let known = MEMORIES.with(|memories| memories.remove(&memory.addr()));
        known.filter(|_| !owned.is_null()).into_iter().for_each(|it| contents::released(it.0.id));
    }
    let start = Instant::now();
    let memory = create();
    let nanoseconds = start.elapsed().as_nanos() as u64;
    if memory.is_null() {
        return memory;
    }
    // A sub-buffer, or an image made of a buffer, is a view of its parent. So is an object whose
    // storage is shared virtual memory.
    let parent = ask!(clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT) as cl_mem);
    let storage = ask!(clGetMemObjectInfo(memory, CL_MEM_HOST_PTR) as *mut c_void);
    let storage = storage.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    let offset = ask!(clGetMemObjectInfo(memory, CL_MEM_OFFSET) as usize);
    let shape = image_shape(memory);
    let bytes = bytes(memory, shape);
    let shown = parent.and_then(|parent| locate((parent, Some(offset.unwrap_or(0))), bytes));
    let shown = shown.or_else(|| svm::locate(storage?, bytes));
    let is_on_host = flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0;
    let new = shown.unwrap_or_else(|| Memory { id: log::new_id(), offset: 0, bytes, is_on_host });
    MEMORIES.with(|memories| memories.insert(memory.addr(), (new, shape)));
    let owned = std::ptr::without_provenance_mut(shown.is_none().into());
    next!(clSetMemObjectDestructorCallback(memory, Some(forget), owned));
    if shown.is_none() && flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0 {
        let is_copy = flags & CL_MEM_COPY_HOST_PTR != 0;
        traffic::moved(Transfer { memory: new, bytes, direction: Direction::ToDevice, is_copy });
        log::write(&Event::Transferred { memory: new.id, nanoseconds });
    }
    if shown.is_none() && shape.is_none() && flags & CL_MEM_USE_HOST_PTR == 0 {
        contents::created(new.id, flags & CL_MEM_READ_ONLY != 0);
        // SAFETY: without `CL_MEM_USE_HOST_PTR`, the pointer is null or was copied from.
        unsafe { contents::written(new, host) };
    }
    memory
}

/// Hooks for calls that take `flags` and return a new memory object.
macro_rules! creations {
    ($($function:ident[$flags:ident, $host:expr]($($name:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function($($name: $type,)* error: *mut cl_int) -> cl_mem {
            let call = || next!($function($($name,)* error));
            // SAFETY: these are the call's own.
            unsafe { create($flags, $host, call) }
        }
    )*};
}

creations! {
    clCreateBuffer[flags, host](context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void);
    clCreateBufferWithProperties[flags, host](
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        size: usize, host: *mut c_void);
    clCreateSubBuffer[flags, std::ptr::null()](
        parent: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, region: *const c_void);
    clCreateImage[flags, host](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        description: *const cl_image_desc, host: *mut c_void);
    clCreateImageWithProperties[flags, host](
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        format: *const cl_image_format, description: *const cl_image_desc, host: *mut c_void);
    clCreateImage2D[flags, host](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        width: usize, height: usize, row_pitch: usize, host: *mut c_void);
    clCreateImage3D[flags, host](
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        width: usize, height: usize, depth: usize, row_pitch: usize, slice_pitch: usize,
        host: *mut c_void);
}
