//! Reads modules from files, for the command. The plugin is given its module.

use crate::module::Module;
use devmap_files::{Error, Result, decode, printable};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::path::Path;

/// Brackets in textual IR may nest this deep, which is tuned by judgement. LLVM's parser recurses
/// without a limit.
const MAX_NESTING: usize = 256;

thread_local! {
 static READING: RefCell<String> = RefCell::default();
}

pub struct Loaded<'c> {
    module: inkwell::module::Module<'c>,
    pub(crate) context: &'c Context,
}

impl Loaded<'_> {
    pub fn module(&self) -> Module<'_> {
        // SAFETY: `self` owns the module.
        unsafe { Module::from_raw(self.module.as_mut_ptr()) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        self.module.write_bitcode_to_memory().as_slice().to_vec()
    }

    pub fn to_text(&self) -> Vec<u8> {
        self.module.print_to_string().to_bytes().to_vec()
    }
}

/// LLVM's readers give up on some damaged files by aborting. This makes that a plain error.
pub fn exit_on_fatal_errors() {
    extern "C" fn exit(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = printable(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
        READING
            .with_borrow(|file| eprintln!("devmap: error: {file}: LLVM cannot read it: {reason}"));
        std::process::exit(1);
    }
    // SAFETY: the handler does not return or unwind.
    unsafe { inkwell::support::error_handling::install_fatal_error_handler(exit) }
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(&0x0B17_C0DE_u32.to_le_bytes())
}

/// Parses and verifies bitcode or textual IR in a context of its own, for `visit` to use.
pub fn with_module<T>(path: &Path, bytes: &[u8], visit: impl FnOnce(&Loaded) -> T) -> Result<T> {
    let context = Context::create();
    let loaded = Loaded { module: parse(&context, path, bytes)?, context: &context };
    Ok(visit(&loaded))
}

pub(crate) fn parse<'c>(
    context: &'c Context,
    path: &Path,
    bytes: &[u8],
) -> Result<inkwell::module::Module<'c>> {
    let input = if is_bitcode(bytes) {
        bytes.to_vec()
    } else {
        let text = decode(bytes);
        check_nesting(path, &text)?;
        upgrade_byval(text).into_bytes()
    };
    let name = path.to_string_lossy();
    READING.set(printable(&name));
    let buffer = MemoryBuffer::create_from_memory_range_copy(&input, &name);
    let module = context.create_module_from_ir(buffer).map_err(|message| {
        let message = message.to_string_lossy();
        let first_line = message.lines().next().unwrap_or_default().replacen("error: ", "", 1);
        Error::new(format!("{first_line} (as LLVM {} reads it)", crate::LLVM_MAJOR))
    })?;
    module.verify().map_err(|message| {
        let message = message.to_string_lossy();
        Error::in_file(path, format!("invalid IR: {}", message.lines().next().unwrap_or_default()))
    })?;
    Ok(module)
}

fn check_nesting(path: &Path, text: &str) -> Result<()> {
    let (mut depth, mut quoted, mut comment, mut line) = (0usize, false, false, 1);
    for byte in text.bytes() {
        match byte {
            b'\n' => (comment, line) = (false, line + 1),
            _ if comment => {}
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b';' => comment = true,
            b'(' | b'[' | b'{' | b'<' if depth == MAX_NESTING => {
                let cause = format!("brackets nest deeper than the limit of {MAX_NESTING}");
                return Err(Error::at_line(path, line, cause));
            }
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Before LLVM 9, `%T* byval` named no type. Today's parser wants `byval(%T)`.
fn upgrade_byval(text: String) -> String {
    const OLD: &str = "* byval ";
    if !text.contains(OLD) {
        return text;
    }
    let mut upgraded = String::with_capacity(text.len());
    for piece in text.split_inclusive(OLD) {
        match piece.strip_suffix(OLD) {
            Some(before) => {
                let pointee = before.rsplit(['(', ',']).next().unwrap_or_default().trim();
                upgraded += &format!("{before}* byval({pointee}) ");
            }
            None => upgraded += piece,
        }
    }
    upgraded
}
