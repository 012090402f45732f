//! Any other ONNX graph runs in tract. That lives in a library of its own, because mapping
//! it into every compiler process would cost more than the whole pass.

use crate::library::this_library;
use libloading::Library;
use once_cell::sync::OnceCell;
use std::ffi::c_void;

pub const TRACT_LIBRARY: &str = "libdevmap_onnx.so";
/// A graph may give this many features. The limit is tuned by judgement.
const MAX_FEATURES: usize = 4096;

// These mirror model/tract/src/lib.rs.
type Load = unsafe extern "C" fn(*const u8, usize, usize, *mut Message) -> *mut c_void;
type Run = unsafe extern "C" fn(*const c_void, *const u32, *mut f32, usize, *mut Message) -> isize;
type Free = unsafe extern "C" fn(*mut c_void);
type Message = [u8; 512];

struct Engine {
    load: Load,
    run: Run,
    free: Free,
    _library: Library,
}

static ENGINE: OnceCell<Engine> = OnceCell::new();

pub struct Tract {
    engine: &'static Engine,
    plan: *mut c_void,
    length: usize,
}

// SAFETY: the plan is an immutable `Arc` of a type that is `Send` and `Sync`.
unsafe impl Send for Tract {}
// SAFETY: as for `Send`.
unsafe impl Sync for Tract {}

impl Tract {
    pub fn load(onnx: &[u8], length: usize) -> Result<Self, String> {
        let engine = ENGINE.get_or_try_init(open)?;
        let mut message = [0; _];
        // SAFETY: the pointers cover the lengths given.
        let plan = unsafe { (engine.load)(onnx.as_ptr(), onnx.len(), length, &mut message) };
        if plan.is_null() { Err(text(&message)) } else { Ok(Self { engine, plan, length }) }
    }

    pub fn run(&self, ids: &[u32]) -> Result<Vec<f32>, String> {
        let mut padded = ids.to_vec();
        padded.resize(self.length, crate::vocabulary::PADDING);
        let (mut features, mut message) = (vec![0.0; MAX_FEATURES], [0; _]);
        // SAFETY: the plan is live, and reads the `length` tokens that it was loaded for.
        let count = unsafe {
            (self.engine.run)(
                self.plan,
                padded.as_ptr(),
                features.as_mut_ptr(),
                MAX_FEATURES,
                &mut message,
            )
        };
        features.truncate(usize::try_from(count).map_err(|_| text(&message))?);
        Ok(features)
    }
}

impl Drop for Tract {
    fn drop(&mut self) {
        // SAFETY: the plan is live, and is not used again.
        unsafe { (self.engine.free)(self.plan) }
    }
}

fn open() -> Result<Engine, String> {
    let beside = this_library().map(|file| file.with_file_name(TRACT_LIBRARY));
    let path =
        beside.filter(|path| path.is_file()).or_else(|| devmap_files::find_library(TRACT_LIBRARY));
    let path = path.ok_or(format!(
        "this graph needs {TRACT_LIBRARY}, which scripts/install and the packages put beside \
         the plugin; install it, or name its folder in DEVMAP_LIB_DIR"
    ))?;
    // SAFETY: the library is devmap's own, and the `_1` in each name versions its signature.
    let engine = unsafe {
        Library::new(&path).and_then(|library| {
            Ok(Engine {
                load: *library.get(b"devmap_onnx_load_1")?,
                run: *library.get(b"devmap_onnx_run_1")?,
                free: *library.get(b"devmap_onnx_free_1")?,
                _library: library,
            })
        })
    };
    engine.map_err(|cause| format!("cannot load {}: {cause}", path.display()))
}

fn text(message: &Message) -> String {
    String::from_utf8_lossy(message).trim_end_matches('\0').replace('\n', " ")
}
