use devmap::Frontend;
use devmap_judge::count_work;
use devmap_work::{ArgumentValue, Formula, Launch, Work};

/// The formula of the last kernel in OpenCL source.
#[track_caller]
pub fn formula(source: &str, flags: &[&str]) -> Formula {
    formula_for(source, flags, &Launch::default())
}

#[track_caller]
pub fn formula_for(source: &str, flags: &[&str], launch: &Launch) -> Formula {
    let frontend = Frontend::new(flags).with_source_names();
    let counted = frontend.with_source(source, |loaded| count_work(loaded.module(), None, launch));
    let counted =
        counted.unwrap().unwrap_or_else(|error| panic!("{error}\n{source}")).pop().unwrap();
    counted.unwrap_or_else(|failure| panic!("{failure}\n{source}")).formula
}

/// From text such as `1024x8/16x2 n=3`, where the local size follows the stroke.
pub fn launch(text: &str) -> Launch {
    let (sizes, arguments) = text.split_once(' ').unwrap_or((text, ""));
    let mut sizes = sizes.split('/').map(|sizes| sizes.parse().unwrap());
    let (global, local) = (sizes.next(), sizes.next());
    Launch {
        global,
        local,
        arguments: ArgumentValue::parse_list(arguments).unwrap(),
        ..Launch::default()
    }
}

/// A count, or a buffer's bytes such as `a.read`.
pub fn value(formula: &Formula, work: &Work, name: &str) -> f64 {
    let Some((buffer, direction)) = name.rsplit_once('.') else {
        return *work.demand.counts.iter().find(|(count, _)| count.name() == name).unwrap().1;
    };
    let bytes =
        work.demand.buffers[formula.buffers.iter().position(|it| it.name == buffer).unwrap()];
    if direction == "read" { bytes.read } else { bytes.written }
}

/// A kernel with common arguments around `body`, in which `i` and `j` are the global ids.
pub fn kernel(body: &str) -> String {
    format!(
        "kernel void k(global float *a, global float *b, global int *index, local float *tile, int n, int m, uint u) {{\n\
         int i = get_global_id(0), j = get_global_id(1), lane = get_local_id(0); float s = 0;\n{body}\n}}"
    )
}

/// Holds each named value at a launch, and that the answer calls itself exact.
#[track_caller]
pub fn check_exact(source: &str, at: &str, expected: &[(&str, f64)]) {
    let formula = formula(source, &["-cl-std=CL2.0"]);
    let work = formula.evaluate(&launch(at)).unwrap();
    assert_eq!([&formula.assumptions[..], &work.assumptions].concat(), [], "{source}");
    for &(name, right) in expected {
        assert_eq!(value(&formula, &work, name), right, "{name} at {at} of {source}");
    }
}

/// The text of everything that is assumed at a launch.
pub fn assumed(source: &str, at: &str) -> String {
    let formula = formula(source, &["-cl-std=CL2.0"]);
    let work = formula.evaluate(&launch(at)).unwrap();
    formula.assumptions.iter().chain(&work.assumptions).map(|it| format!("{it}\n")).collect()
}
