//! Families whose work-items each make one element from a few others.

use super::body::{Body, inputs};
use crate::generated::draft::{Draft, Guard, count};

/// Vectors, element by element.
pub fn map(d: &mut Draft) -> Body {
    d.extents(&["n"]);
    let operands = inputs(d, &[1, 2, 2, 3, 4], "n", "i");
    d.output("out", "n");
    let value = d.combine(&operands);
    let term = d.perhaps_elaborate(0.6, value, &operands[0]);
    let mut body = d.assign("out[i]", term);
    if d.chance(0.15) {
        body = format!("if ({}) {{\n{body}\n}}", d.coin(&operands[0]));
    }
    let head = match d.pick(&[0, 0, 0, 0, 0, 1, 2]) {
        0 => {
            d.launch(&[("i", "n")]);
            return ("n", body);
        }
        1 => {
            d.guard = Guard::None;
            let items = d.pick(&["1024", "8192", "32768"]);
            d.launch(&[("id", items)]);
            "for ($I i = id; i < n; i += get_global_size(0))"
        }
        _ => {
            let chunk = d.fixed("chunk", &[4, 16, 64]);
            d.align("n", 256 * chunk);
            d.launch(&[("id", "n / chunk")]);
            "for ($I i = id * chunk; i < (id + 1) * chunk; i++)"
        }
    };
    ("n", format!("{head} {{\n{body}\n}}"))
}

/// Matrices, element by element, with vectors spread along their rows or columns.
pub fn grid(d: &mut Draft) -> Body {
    d.extents(&["n", "m"]);
    let mut operands = inputs(d, &[0, 1, 1, 2], "n * m", "i * m + j");
    for (name, length, element) in [("x", "m", "x[j]"), ("y", "n", "y[i]")] {
        if operands.is_empty() || d.chance(0.45) {
            d.input(name, length);
            operands.push(element.into());
        }
    }
    d.output("out", "n * m");
    let value = d.combine(&operands);
    let term = d.perhaps_elaborate(0.35, value, &operands[0]);
    let body = d.assign("out[i * m + j]", term);
    if d.chance(0.15) {
        d.align("m", 32);
        d.align("n", 8);
        d.launch(&[("id", "n * m")]);
        return ("n * m", format!("$I i = id / m;\n$I j = id % m;\n{body}"));
    }
    d.launch_grid("n", "m");
    match d.pick(&[0, 0, 0, 0, 1, 2]) {
        1 => d.require("j <= i"),
        2 => {
            d.fixed("first", &[1, 3, 8]);
            d.require("i >= first");
            d.require("j >= first");
        }
        _ => {}
    }
    ("n * m", body)
}

/// Neighbours on a line or in a plane.
pub fn stencil(d: &mut Draft) -> Body {
    let is_line = d.chance(0.2);
    let (size, centre, axes): (_, _, &[_]) = match is_line {
        true => ("n", "i", &[("i", "n")]),
        false => ("n * m", "i * m + j", &[("i", "n"), ("j", "m")]),
    };
    d.extents(&Vec::from_iter(axes.iter().map(|axis| axis.1)));
    d.input("a", size);
    d.output("out", size);
    if is_line {
        d.launch(axes)
    } else {
        d.launch_grid("n", "m")
    }
    let target = format!("out[{centre}]");
    if d.chance(0.25) {
        return (size, filter(d, axes, &target));
    }
    let (radius, is_clamped) = (d.pick(&[1, 1, 1, 2]), d.chance(0.2));
    if !is_clamped {
        axes.iter().for_each(|(id, bound)| d.interior(id, bound, radius));
    }
    let shape: fn(i32, i32) -> bool = match d.pick(&[0, 0, 1, 2]) {
        1 if radius == 1 => |_, _| true,
        2 => |i, j| i >= 0 && j >= 0 && i * j == 0,
        _ => |i, j| i * j == 0,
    };
    let at = |id, bound, by: i32| match is_clamped {
        true if by < 0 => format!("max((int){id} - {}, 0)", -by),
        true if by > 0 => format!("min((int){id} + {by}, {bound} - 1)"),
        _ => shifted(id, by),
    };
    let offsets = (-radius..=radius).flat_map(|i| (-radius..=radius).map(move |j| (i, j)));
    let offsets = offsets.filter(|&(i, j)| shape(i, j) && (j == 0 || !is_line));
    let neighbour = |(i, j)| match is_line {
        true => format!("a[{}]", at("i", "n", i)),
        false => format!("a[{} * m + {}]", at("i", "n", i), at("j", "m", j)),
    };
    (size, blend(d, offsets.map(neighbour).collect(), size, centre))
}

/// A stencil in loops, with its weights in a buffer.
fn filter(d: &mut Draft, axes: &[(&str, &str)], target: &str) -> String {
    d.fixed("r", if axes.len() == 1 { &[2, 4, 7] } else { &[1, 2, 3] });
    d.input("w", "(2 * r + 1) * (2 * r + 1)");
    axes.iter().for_each(|(id, bound)| d.interior(id, bound, "r"));
    let loops = ["p", "q"].map(|k| format!("for (int {k} = -r; {k} <= r; {k}++)"));
    let term = match axes.len() {
        1 => "w[p + r] * a[i + p]",
        _ => "w[(p + r) * (2 * r + 1) + q + r] * a[(i + p) * m + j + q]",
    };
    d.accumulate(&loops[..axes.len()], vec![(target, term.to_owned().into())])
}

/// Neighbours in three dimensions: a work-item for each cell, or for each pillar of cells.
pub fn volume(d: &mut Draft) -> Body {
    const SIZE: &str = "l * n * m";
    d.extents(&["l", "n", "m"]);
    d.input("a", SIZE);
    d.output("out", SIZE);
    let reach = d.pick(&[0, 1, 1, 1, 2, 3]);
    let offsets = (0..27).map(|at: i32| [at / 9 - 1, at / 3 % 3 - 1, at % 3 - 1]);
    let offsets = offsets.filter(|by| by.iter().map(|by| by.abs()).sum::<i32>() <= reach);
    let neighbour = |[k, i, j]: [i32; 3]| {
        format!("a[({} * n + {}) * m + {}]", shifted("k", k), shifted("i", i), shifted("j", j))
    };
    let mut body = blend(d, offsets.map(neighbour).collect(), SIZE, "(k * n + i) * m + j");
    if d.chance(0.6) {
        d.launch(&[("j", "m"), ("i", "n"), ("k", "l")]);
        d.interior("k", "l", 1);
    } else {
        d.launch_grid("n", "m");
        body = format!("for ($K k = 1; k < l - 1; k++) {{\n{body}\n}}");
    }
    d.interior("i", "n", 1);
    d.interior("j", "m", 1);
    (SIZE, body)
}

/// Stores a sum of neighbours, perhaps with another field's value.
fn blend(d: &mut Draft, mut neighbours: Vec<String>, size: &str, centre: &str) -> String {
    if d.chance(0.3) {
        d.input("b", size);
        neighbours.push(format!("b[{centre}]"));
    }
    let value = d.weighted_sum(&neighbours);
    let term = d.perhaps_elaborate(0.15, value, &format!("a[{centre}]"));
    d.assign(&format!("out[{centre}]"), term)
}

fn shifted(id: &str, by: i32) -> String {
    match by {
        0 => id.into(),
        ..0 => format!("({id} - {})", -by),
        _ => format!("({id} + {by})"),
    }
}

/// Neighbouring work-items touch elements that lie apart: transposes, records, and one column.
pub fn strided(d: &mut Draft) -> Body {
    let variant = d.pick(&[0, 0, 1, 1, 2, 3, 4]);
    let (work, size, operands, target) = match variant {
        0 | 1 => {
            d.extents(&["n", "m"]);
            d.launch(&[("j", "m"), ("i", "n")]);
            let [from, to] = [variant, 1 - variant].map(|at| ["i * m + j", "j * n + i"][at]);
            ("n * m", "n * m", inputs(d, &[1, 1, 2], "n * m", from), to)
        }
        2 => {
            d.extents(&["n"]);
            let fields = d.fixed("fields", &[2, 3, 4, 8, 16]);
            d.launch(&[("i", "n")]);
            d.input("a", "n * fields");
            let field = |field| format!("a[i * fields + {field}]");
            ("n", "n", (0..d.pick(&[1, fields.min(4)])).map(field).collect(), "i")
        }
        3 => {
            d.extents(&["n"]);
            d.fixed("stride", &[2, 5, 16, 32]);
            d.launch(&[("i", "n")]);
            ("n", "n * stride", inputs(d, &[1, 2], "n", "i"), "i * stride")
        }
        _ => {
            d.extents(&["n", "m"]);
            d.fixed("column", &[0, 3, 11]);
            d.launch(&[("i", "n")]);
            let target = d.pick(&["i * m + column", "i"]);
            let size = if target == "i" { "n" } else { "n * m" };
            ("n * m", size, inputs(d, &[1], "n * m", "i * m + column"), target)
        }
    };
    d.output("out", size);
    let value = d.combine(&operands);
    let term = d.perhaps_elaborate(0.15, value, &operands[0]);
    (work, d.assign(&format!("out[{target}]"), term))
}

/// Reads at addresses that the data gives: permutations, tables, and sparse rows of equal length.
pub fn gather(d: &mut Draft) -> Body {
    d.extents(&["n"]);
    d.launch(&[("i", "n")]);
    let is_table = d.chance(0.25);
    if is_table {
        d.fixed("entries", &[256, 4096, 65536]);
    }
    let (source, are_near) = (if is_table { "entries" } else { "n" }, d.chance(0.35));
    d.input("x", source);
    d.output("out", "n");
    if d.chance(0.45) {
        d.indices("index", "n", source, are_near);
        let mut operands = inputs(d, &[0, 1], "n", "i");
        operands.push("x[index[i]]".into());
        let value = d.combine(&operands);
        let term = d.perhaps_elaborate(0.3, value, &operands[0]);
        return ("n", d.assign("out[i]", term));
    }
    d.fixed("width", &[3, 8, 20, 48]);
    d.indices("index", "n * width", source, are_near);
    let at = d.pick(&["i * width + k", "k * n + i"]);
    let mut operands = inputs(d, &[0, 1, 1], "n * width", at);
    operands.push(format!("x[index[{at}]]"));
    let term = d.summand(&operands);
    ("n * width", d.accumulate(&[count("k", "width")], vec![("out[i]", term)]))
}
