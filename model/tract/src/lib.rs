//! Puts tract behind three C functions, which `devmap-model` loads when a graph needs them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use tract_onnx::prelude::*;
use tract_onnx::tract_core::internal::{ensure, format_err};
use tract_onnx::tract_hir::infer::Factoid;

type Message = [u8; 512];

pub struct Plan {
    runnable: Arc<TypedRunnableModel>,
    input_type: DatumType,
    length: usize,
}

impl Plan {
    fn load(mut onnx: &[u8], length: usize) -> TractResult<Self> {
        // Declared shapes may name a batch size, which would clash with the 1 given below.
        let reader =
            tract_onnx::onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
        let mut model = reader.model_for_read(&mut onnx)?;
        let (inputs, outputs) = (model.inputs.len(), model.outputs.len());
        ensure!(
            (inputs, outputs) == (1, 1),
            "it has {inputs} inputs and {outputs} outputs, not one of each"
        );
        let input_type = model.input_fact(0)?.datum_type.concretize().unwrap_or(DatumType::I64);
        model.set_input_fact(0, InferenceFact::dt_shape(input_type, [1, length]))?;
        Ok(Self { runnable: model.into_optimized()?.into_runnable()?, input_type, length })
    }

    fn run(&self, ids: &[u32], features: &mut [f32]) -> TractResult<usize> {
        let input = Tensor::from_shape(&[1, self.length], ids)?;
        let input = input.cast_to_dt(self.input_type)?.into_owned();
        let outputs = self.runnable.run(tvec!(input.into()))?;
        let output = outputs[0].cast_to::<f32>()?;
        ensure!(output.len() <= features.len(), "it gives more than {} features", features.len());
        features
            .iter_mut()
            .zip(output.to_plain_array_view::<f32>()?)
            .for_each(|(to, from)| *to = *from);
        Ok(output.len())
    }
}

/// Turns an error or a panic into `message`.
fn guarded<T>(message: &mut Message, work: impl FnOnce() -> TractResult<T>) -> Option<T> {
    // This library has its own copy of std, so the hook silences only tract.
    std::panic::set_hook(Box::new(|_| {}));
    let result = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(format_err!("an index or a shape is out of range")));
    let describe = |cause| {
        let text = format!("tract cannot run it: {cause:#}");
        message.iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from);
    };
    result.map_err(describe).ok()
}

/// # Safety
/// `onnx` points to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmap_onnx_load_1(
    onnx: *const u8,
    size: usize,
    length: usize,
    message: &mut Message,
) -> Option<Box<Plan>> {
    // SAFETY: the caller's promise.
    let onnx = unsafe { std::slice::from_raw_parts(onnx, size) };
    guarded(message, || Plan::load(onnx, length).map(Box::new))
}

/// Returns the number of features, or -1.
///
/// # Safety
/// `ids` holds the length that the plan was loaded for, and `features` has room for `room`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmap_onnx_run_1(
    plan: &Plan,
    ids: *const u32,
    features: *mut f32,
    room: usize,
    message: &mut Message,
) -> isize {
    // SAFETY: the caller's promise.
    let (ids, features) = unsafe {
        (
            std::slice::from_raw_parts(ids, plan.length),
            std::slice::from_raw_parts_mut(features, room),
        )
    };
    guarded(message, || plan.run(ids, features)).map_or(-1, |count| count as isize)
}

#[unsafe(no_mangle)]
pub extern "C" fn devmap_onnx_free_1(plan: Box<Plan>) {
    drop(plan);
}
