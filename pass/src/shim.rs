//! The C++ in `shim.cpp`, behind safe functions.

use devmap_files::printable;
use devmap_ir::{LLVMModuleRef, LLVMValueRef, Module, Place};
use std::ffi::c_void;
use std::marker::PhantomData;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const u8, usize, PhantomData<&'a [u8]>);

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "the C++ side makes them")]
pub enum Action {
    Annotate,
    /// The pass joined a default pipeline by itself.
    AnnotateUnasked,
    /// It joined a linker's pipeline by itself.
    AnnotateAtLink,
    PrintDecisions,
    PrintTokens,
    PrintWork,
}

unsafe extern "C" {
    pub safe fn devmap_plugin_api_version() -> u32;
    pub fn devmap_register_passes(builder: *mut c_void);
    safe fn devmap_register_option(name: Text<'static>, help: Text<'static>, is_switch: bool);
    safe fn devmap_option_value(name: Text, occurrence: usize, value: &mut Text) -> bool;
    fn devmap_diagnose(module: LLVMModuleRef, words: Text, is_error: bool);
    fn devmap_remark(place: LLVMValueRef, name: Text, parts: *const Text, count: usize);
    fn devmap_wants_analysis(module: LLVMModuleRef) -> bool;
    fn devmap_analysis(
        place: LLVMValueRef,
        file: Text,
        line: u32,
        parts: *const Text,
        count: usize,
    );
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.as_ptr(), text.len(), PhantomData)
    }
}

impl Text<'_> {
    pub fn decode(self) -> String {
        // SAFETY: each side makes a `Text` only from a live string, whose pointer is not null.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(self.0, self.1) }).into_owned()
    }
}

pub fn register_option(name: &str, help: &'static str, is_switch: bool) {
    let flag: &'static str = format!("devmap-{name}").leak();
    devmap_register_option(flag.into(), help.into(), is_switch);
}

/// The value of each `-mllvm -devmap-NAME`, in order.
pub fn option_values(name: &str) -> impl Iterator<Item = String> {
    let flag = format!("devmap-{name}");
    (0..).map_while(move |occurrence| {
        let mut value = "".into();
        devmap_option_value(flag.as_str().into(), occurrence, &mut value).then(|| value.decode())
    })
}

pub fn warn(module: Module, words: &str) {
    // SAFETY: the module is live.
    unsafe { devmap_diagnose(module.raw(), printable(words).as_str().into(), false) }
}

/// opt exits here; clang goes on and fails at the end.
pub fn fail(module: Module, words: &str) {
    // SAFETY: the module is live.
    unsafe { devmap_diagnose(module.raw(), words.into(), true) }
}

pub fn remark(place: Place, name: &str, parts: &[(&str, String)]) {
    // SAFETY: the place is live, and there are two texts for each part.
    unsafe { devmap_remark(place.raw(), name.into(), texts(parts).as_ptr(), parts.len()) }
}

/// True if the user asked for this pass's analysis remarks, or for a file of all remarks.
pub fn wants_analysis(module: Module) -> bool {
    // SAFETY: the module is live.
    unsafe { devmap_wants_analysis(module.raw()) }
}

/// Emits an analysis remark at a file's line, or else at the function of `place`.
pub fn analysis(place: Place, source: Option<(&str, u32)>, parts: &[(&str, String)]) {
    let (file, line) = source.unwrap_or_default();
    // SAFETY: the place is live, and there are two texts for each part.
    unsafe { devmap_analysis(place.raw(), file.into(), line, texts(parts).as_ptr(), parts.len()) }
}

fn texts<'a>(parts: &'a [(&str, String)]) -> Vec<Text<'a>> {
    parts.iter().flat_map(|(key, value)| [(*key).into(), value.as_str().into()]).collect()
}
