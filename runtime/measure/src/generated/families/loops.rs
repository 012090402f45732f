//! Families whose work-items each run a loop with an argument for its bound.

use super::body::{Body, inputs};
use crate::generated::arithmetic::Term;
use crate::generated::draft::{Draft, Guard, count};
use crate::reference::Type::{Double, Float, Float4, Uint};

/// Each work-item walks along a row.
pub fn rows(d: &mut Draft) -> Body {
    lines(d, "i * m + k")
}

/// Each work-item walks down a column.
pub fn columns(d: &mut Draft) -> Body {
    lines(d, "k * n + i")
}

fn lines(d: &mut Draft, at: &str) -> Body {
    if d.chance(0.2) {
        d.extents(&["n"]);
        d.fixed("m", &[4, 10, 32, 100]);
    } else {
        d.extents(&["n", "m"]);
    }
    d.launch(&[("i", "n")]);
    let matrices = inputs(d, &[1, 1, 1, 2], "n * m", at);
    let other = d.pick(&[None, Some(("m", "x[k]")), Some(("m", "x[k]")), Some(("n", "x[i]"))]);
    other.inspect(|(length, _)| d.input("x", length));
    let with_other =
        |first: &[String]| [first, Vec::from_iter(other.map(|x| x.1.into())).as_slice()].concat();
    let head = count("k", "m");
    d.output("out", "n");
    if matrices.len() == 2 && d.chance(0.5) {
        d.output("second", "n");
        let terms = matrices.chunks(1).map(|matrix| d.summand(&with_other(matrix)));
        let sums = ["out[i]", "second[i]"].into_iter().zip(terms).collect();
        return ("n * m", d.accumulate(&[head], sums));
    }
    let term = d.summand(&with_other(&matrices));
    if d.element != Float4 && d.chance(0.12) {
        let Term { setup, value } = term;
        let body = format!(
            "$T best = $0;
            {head} {{
                {setup}
                $T value = {value};
                if (value > best) best = value;
            }}
            out[i] = best;"
        );
        return ("n * m", body);
    }
    let mut body = d.accumulate(std::slice::from_ref(&head), vec![("out[i]", term)]);
    if d.chance(0.2) {
        d.output("scaled", "n * m");
        let scaled = format!("{} * out[i]", matrices[0]);
        body += &format!("{head} {{\n{}\n}}", d.assign(&format!("scaled[{at}]"), scaled.into()));
    }
    ("n * m", body)
}

/// The term of a matrix product for row `i`, column `j` and `k`. Either factor may be transposed.
fn factors(d: &mut Draft, [rows, columns, inner]: [&str; 3]) -> Term {
    let left = if d.chance(0.75) { format!("i * {inner} + k") } else { format!("k * {rows} + i") };
    let right =
        if d.chance(0.6) { format!("k * {columns} + j") } else { format!("j * {inner} + k") };
    let product = |d: &mut Draft, [a, b]: [&'static str; 2]| {
        d.input(a, &format!("{rows} * {inner}"));
        d.input(b, &format!("{inner} * {columns}"));
        d.summand(&[format!("{a}[{left}]"), format!("{b}[{right}]")])
    };
    let mut term = product(d, ["a", "b"]);
    if d.chance(0.15) {
        let Term { setup, value } = product(d, ["c", "d"]);
        term = Term { setup: term.setup + "\n" + &setup, value: term.value + " + " + &value };
    }
    term
}

/// Each work-item joins a row and a column.
pub fn product(d: &mut Draft) -> Body {
    let head = count("k", "l");
    if d.chance(0.12) {
        d.extents(&["batches", "n", "m", "l"]);
        d.launch(&[("j", "m"), ("i", "n"), ("batch", "batches")]);
        d.input("a", "batches * n * l");
        d.input("b", "l * m");
        d.output("out", "batches * n * m");
        let term = d.summand(&["a[(batch * n + i) * l + k]".into(), "b[k * m + j]".into()]);
        let body = d.accumulate(&[head], vec![("out[(batch * n + i) * m + j]", term)]);
        return ("batches * n * m * l", body);
    }
    if d.chance(0.15) {
        d.extents(&["n", "m"]);
        d.fixed("l", &[4, 16, 50]);
    } else {
        d.extents(&["n", "m", "l"]);
    }
    d.launch_grid("n", "m");
    let term = factors(d, ["n", "m", "l"]);
    d.output("out", "n * m");
    ("n * m * l", d.accumulate(&[head], vec![("out[i * m + j]", term)]))
}

/// Loops that start or end at the work-item's id.
pub fn triangle(d: &mut Draft) -> Body {
    let part = |d: &mut Draft, k: &str| {
        let (from, to) = d.pick(&[("0", "< i"), ("0", "<= i"), ("i", "< n"), ("i + 1", "< n")]);
        format!("for ($K {k} = {from}; {k} {to}; {k}++)")
    };
    let variant = d.pick(&[0, 1, 2]);
    if variant == 0 {
        d.extents(&["n"]);
        d.launch(&[("i", "n")]);
        let at = d.pick(&["i * n + k", "k * n + i"]);
        d.input("a", "n * n");
        d.input("x", "n");
        d.output("out", "n");
        let (head, term) = (part(d, "k"), d.summand(&[format!("a[{at}]"), "x[k]".into()]));
        return ("n * n", d.accumulate(&[head], vec![("out[i]", term)]));
    }
    d.extents(&["n", "m"]);
    if variant == 1 {
        d.launch_grid("n", "m");
        let (head, term) = (part(d, "k"), factors(d, ["n", "m", "n"]));
        d.output("out", "n * m");
        return ("n * n * m", d.accumulate(&[head], vec![("out[i * m + j]", term)]));
    }
    let term = factors(d, ["n", "n", "m"]);
    d.output("out", "n * n");
    let sum = d.accumulate(&[count("k", "m")], vec![("out[i * n + j]", term)]);
    if d.chance(0.35) {
        d.launch_grid("n", "n");
        d.require("j <= i");
        return ("n * n * m", sum);
    }
    d.launch(&[("i", "n")]);
    ("n * n * m", format!("{} {{\n{sum}}}", part(d, "j")))
}

/// Two loops in each work-item: a whole row of a product, or the nearest of some centres.
pub fn nested(d: &mut Draft) -> Body {
    let is_search = d.chance(0.35);
    if is_search {
        d.allow(&[Double, Uint]);
        d.extents(&["n"]);
        d.fixed("m", &[5, 16, 64]);
        d.fixed("l", &[3, 8, 30]);
    } else {
        d.extents(&["n", "m", "l"]);
    }
    d.launch(&[("i", "n")]);
    let (term, outer, inner) = (factors(d, ["n", "m", "l"]), count("j", "m"), count("k", "l"));
    d.output("out", if is_search { "n" } else { "n * m" });
    let Term { setup, value } = &term;
    let body = if is_search {
        format!(
            "$T best = $0;
            {outer} {{
                $T sum = $0;
                {inner} {{
                    {setup}
                    sum += {value};
                }}
                if (j == 0 || sum < best) best = sum;
            }}
            out[i] = best;"
        )
    } else if d.chance(0.25) {
        format!("{inner} {{\n{outer} {{\n{setup}\nout[i * m + j] += {value};\n}}\n}}")
    } else {
        let target = d.pick(&["out[i * m + j]", "out[j * n + i]"]);
        format!("{outer} {{\n{}}}", d.accumulate(&[inner], vec![(target, term)]))
    };
    ("n * m * l", body)
}

/// Every work-item reads the same vector: all pairs, or a sliding window.
pub fn pairs(d: &mut Draft) -> Body {
    if d.chance(0.5) {
        d.extents(&["n"]);
        d.fixed("m", &[16, 64, 250, 1024]);
    } else {
        d.extents(&["n", "m"]);
    }
    d.launch(&[("i", "n")]);
    if d.chance(0.5) {
        return ("n * m", forces(d));
    }
    d.input("a", "n + m");
    d.input("x", "m");
    d.output("out", "n");
    let operands = [d.pick(&["a[i]", "a[i + k]"]).into(), "x[k]".into()];
    let term = match d.chance(0.4) {
        true => d.elaborate(operands.join(" * "), "x[k]", 1),
        false => d.summand(&operands),
    };
    ("n * m", d.accumulate(&[count("k", "m")], vec![("out[i]", term)]))
}

/// Points in two or three dimensions, stored as vectors, as records or axis by axis.
fn forces(d: &mut Draft) -> String {
    d.allow(&[Double, Float4]);
    let (is_vector, is_record) = (d.element == Float4, d.chance(0.5));
    let axes = &["x", "y", "z"][..d.pick(&[2, 3, 3])];
    let fields = if is_vector { 1 } else { 4 };
    d.input("points", &format!("n * {fields}"));
    d.input("sources", &format!("m * {fields}"));
    d.output("out", &format!("n * {fields}"));
    let at = |buffer: &str, id: &str, length: &str, axis: usize| match is_record {
        _ if is_vector => format!("{buffer}[{id}].{}", &"xyzw"[axis..=axis]),
        true => format!("{buffer}[4 * {id} + {axis}]"),
        false => format!("{buffer}[{axis} * {length} + {id}]"),
    };
    let real = if is_vector { "float" } else { "$T" };
    let each = |line: &dyn Fn(usize, &str) -> String, between: &str| {
        Vec::from_iter(axes.iter().enumerate().map(|(at, axis)| line(at, axis))).join(between)
    };
    let falloffs = ["1.0$f / (r2 * sqrt(r2))", "1.0$f / r2", "rsqrt(r2)", "exp(-r2)"];
    let falloff = d.pick(&falloffs[..if d.element == Double { 2 } else { 4 }]);
    let own = each(&|k, x| format!("{real} p{x} = {};", at("points", "i", "n", k)), "\n");
    let apart = each(&|k, x| format!("{real} d{x} = {} - p{x};", at("sources", "k", "m", k)), "\n");
    let (squares, mass) = (each(&|_, x| format!("d{x} * d{x}"), " + "), at("sources", "k", "m", 3));
    let [start, add, store] = match is_vector {
        true => ["$T f = $0;", "f += s * sources[k];", "out[i] = f;"].map(String::from),
        false => [
            each(&|_, x| format!("$T f{x} = $0;"), "\n"),
            each(&|_, x| format!("f{x} += s * d{x};"), "\n"),
            each(&|k, x| format!("{} = f{x};", at("out", "i", "n", k)), "\n"),
        ],
    };
    format!(
        "{own}
        {start}
        {} {{
            {apart}
            {real} r2 = {squares} + 0.5$f;
            {real} s = {mass} * {falloff};
            {add}
        }}
        {store}",
        count("k", "m")
    )
}

/// Little parallelism: a few work-items, or one leader, with long sums or recurrences.
pub fn serial(d: &mut Draft) -> Body {
    let variant = d.pick(&[0, 0, 1, 1, 2]);
    d.extents(if variant == 2 { &["n", "m"] } else { &["m"] });
    let (size, at) = match variant {
        0 => {
            let (items, group) = d.pick(&[("1", 1), ("64", 64), ("256", 256), ("1024", 128)]);
            d.guard = Guard::None;
            d.launch_in(&[("i", items)], Some([group, 1, 1]));
            d.guard = d.pick(&[Guard::If, Guard::Return]);
            d.require("i == 0");
            match d.chance(0.3) {
                true => {
                    d.fixed("stride", &[16, 500, 1024]);
                    ("m * stride", "k * stride")
                }
                false => ("m", "k"),
            }
        }
        1 => {
            let items = d.fixed("n", &[4, 16, 64, 256, 512]);
            let group = d.pick(&[1, 32, 256]).min(items);
            d.launch_in(&[("i", "n")], Some([group, 1, 1]));
            ("n * m", d.pick(&["i * m + k", "k * n + i"]))
        }
        _ => {
            d.launch(&[("i", "n")]);
            ("n * m", d.pick(&["i * m + k", "k * n + i"]))
        }
    };
    let operands = inputs(d, &[1, 2], size, at);
    if variant != 2 && d.chance(0.6) {
        d.output("out", if variant == 0 { "1" } else { "n" });
        let term = d.summand(&operands);
        return (size, d.accumulate(&[count("k", "m")], vec![("out[i]", term)]));
    }
    d.output("out", size);
    let (fresh, decay) = (d.combine(&operands), d.constant());
    let body = match d.chance(0.5) {
        true => format!(
            "$T state = $0;\n{} {{\nstate = {decay} * state + {fresh};\nout[{at}] = state;\n}}",
            count("k", "m")
        ),
        false => format!(
            "for ($K k = 1; k < m; k++) {{\nout[{at}] = {decay} * out[{}] + {fresh};\n}}",
            at.replace('k', "(k - 1)")
        ),
    };
    (size, body)
}

/// Arithmetic in registers: iterated maps, and sampling from a random generator.
pub fn iterate(d: &mut Draft) -> Body {
    d.extents(&["n"]);
    d.fixed("steps", &[8, 30, 100, 500]);
    d.launch(&[("i", "n")]);
    let head = count("k", "steps");
    if d.chance(0.3) {
        d.element = Float;
        d.output("out", "n");
        let Term { setup, value } = d.elaborate("u * u".into(), "u", 1);
        let body = format!(
            "uint state = (uint)i * 747796405u + 1u;
            float sum = 0.0f;
            {head} {{
                state = state * 1664525u + 1013904223u;
                float u = 1.0f + (float)(state >> 16) * 0.0000152587890625f;
                {setup}
                sum += {value};
            }}
            out[i] = sum;"
        );
        return ("n * steps", body);
    }
    d.input("a", "n");
    d.output("out", "n");
    let (chains, intensity) = (&["u", "v", "w"][..d.pick(&[1, 1, 2, 3])], d.intensity(1));
    let start: String =
        chains.iter().map(|v| format!("$T {v} = x * {};\n", d.constant())).collect();
    let steps: String = chains.iter().map(|v| d.steps(intensity, v, "x")).collect();
    let sum = chains.join(" + ");
    ("n * steps", format!("$T x = a[i];\n{start}{head} {{\n{steps}}}\nout[i] = {sum};"))
}
