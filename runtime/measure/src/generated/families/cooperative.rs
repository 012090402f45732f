//! Families whose work-items work together, through local memory or atomics.

use super::body::{Body, inputs};
use crate::generated::Role;
use crate::generated::arithmetic::Term;
use crate::generated::draft::{Draft, count};
use crate::reference::Type::{Double, Int, Uint};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
const LOCAL_IDS: &str = "$I x = get_local_id(0);\n$I y = get_local_id(1);";

/// Tiles that a work-group stages in local memory.
pub fn tiles(d: &mut Draft) -> Body {
    d.pick(&[tiled_product, tiled_product, tiled_transpose, tiled_pairs, sweeps])(d)
}

fn tiled_product(d: &mut Draft) -> Body {
    let side = d.pick(&[8, 16, 16]);
    d.extents(&["n", "m", "l"]);
    d.align("l", side);
    d.launch_whole(&[("j", "m"), ("i", "n")], [side, side, 1]);
    d.input("a", "n * l");
    d.input("b", "l * m");
    d.output("out", "n * m");
    let operands = [format!("left[y * {side} + k]"), format!("right[k * {side} + x]")];
    let (Term { setup, value }, area) = (d.summand(&operands), side * side);
    let body = format!(
        "__local $T left[{area}];
        __local $T right[{area}];
        {LOCAL_IDS}
        $T sum = $0;
        for ($K start = 0; start < l; start += {side}) {{
            left[y * {side} + x] = a[i * l + start + x];
            right[y * {side} + x] = b[(start + y) * m + j];
            {BARRIER}
            {} {{
                {setup}
                sum += {value};
            }}
            {BARRIER}
        }}
        out[i * m + j] = sum;",
        count("k", side)
    );
    ("n * m * l", body)
}

fn tiled_transpose(d: &mut Draft) -> Body {
    let side = d.pick(&[8, 16, 16]);
    let pitch = side + d.pick(&[0, 1]);
    d.extents(&["n", "m"]);
    d.launch_whole(&[("j", "m"), ("i", "n")], [side, side, 1]);
    d.input("a", "n * m");
    d.output("out", "n * m");
    let body = format!(
        "__local $T tile[{}];
        {LOCAL_IDS}
        tile[y * {pitch} + x] = a[i * m + j];
        {BARRIER}
        $I row = get_group_id(0) * {side} + y;
        $I column = get_group_id(1) * {side} + x;
        out[row * n + column] = tile[x * {pitch} + y];",
        side * pitch
    );
    ("n * m", body)
}

fn tiled_pairs(d: &mut Draft) -> Body {
    let group = d.pick(&[32, 64, 128]);
    d.extents(&["n", "m"]);
    d.align("m", group);
    d.launch_whole(&[("i", "n")], [group, 1, 1]);
    d.input("a", "n");
    d.input("b", "m");
    d.output("out", "n");
    let Term { setup, value } = d.perhaps_elaborate(0.6, "own * tile[k]".into(), "tile[k]");
    let body = format!(
        "__local $T tile[{group}];
        $I x = get_local_id(0);
        $T own = a[i];
        $T sum = $0;
        for ($K start = 0; start < m; start += {group}) {{
            tile[x] = b[start + x];
            {BARRIER}
            {} {{
                {setup}
                sum += {value};
            }}
            {BARRIER}
        }}
        out[i] = sum;",
        count("k", group)
    );
    ("n * m", body)
}

/// Several steps of a stencil within one tile.
fn sweeps(d: &mut Draft) -> Body {
    let group = d.pick(&[64, 128, 256]);
    d.extents(&["n"]);
    d.fixed("steps", &[1, 4, 16]);
    d.launch_whole(&[("i", "n")], [group, 1, 1]);
    d.input("a", "n");
    d.output("out", "n");
    let neighbours = ["tile[x - 1]", "tile[x]", "tile[x + 1]"].map(String::from);
    let body = format!(
        "__local $T tile[{group}];
        $I x = get_local_id(0);
        $T value = a[i];
        {} {{
            tile[x] = value;
            {BARRIER}
            if (x > 0 && x < {group} - 1) value = {};
            {BARRIER}
        }}
        out[i] = value;",
        count("k", "steps"),
        d.weighted_sum(&neighbours)
    );
    ("n * steps", body)
}

/// A work-group's sum or prefix sums, by a tree.
pub fn reduction(d: &mut Draft) -> Body {
    let (group, variant) = (d.pick(&[32, 64, 128, 256, 256]), d.pick(&[0, 0, 1, 2]));
    let (size, items, at, head) = match variant {
        0 => ("n", "n".into(), "i", None),
        1 => {
            d.fixed("each", &[4, 16, 64]);
            ("n * each", "n".into(), "k * n + i", Some(count("k", "each")))
        }
        _ => {
            let head = format!("for ($I k = x; k < m; k += {group})");
            ("n * m", format!("n * {group}"), "get_group_id(0) * m + k", Some(head))
        }
    };
    d.extents(if variant == 2 { &["n", "m"] } else { &["n"] });
    d.launch_whole(&[("i", &items)], [group, 1, 1]);
    let operands = inputs(d, &[1, 1, 2], size, at);
    let Term { setup, value } = d.summand(&operands);
    let own = match head {
        Some(head) => format!("$T own = $0;\n{head} {{\n{setup}\nown += {value};\n}}"),
        None => format!("{setup}\n$T own = {value};"),
    };
    let width = d.pick(&[group.to_string(), "get_local_size(0)".into()]);
    let is_scan = variant == 0 && d.chance(0.35);
    d.output("out", &if is_scan { items } else { format!("{items} / {group}") });
    let total = "if (x == 0) out[get_group_id(0)] = partial[0];";
    let tree = match d.pick(&[0, 0, 0, 1, 2]) {
        _ if is_scan => format!(
            "for ($K span = 1; span < {width}; span *= 2) {{
                if (x >= span) own += partial[x - span];
                {BARRIER}
                partial[x] = own;
                {BARRIER}
            }}
            out[i] = own;"
        ),
        0 => format!(
            "for ($K span = {width} / 2; span > 0; span >>= 1) {{
                if (x < span) partial[x] += partial[x + span];
                {BARRIER}
            }}
            {total}"
        ),
        1 => format!(
            "for ($K span = 1; span < {width}; span *= 2) {{
                if (x % (2 * span) == 0) partial[x] += partial[x + span];
                {BARRIER}
            }}
            {total}"
        ),
        _ => format!(
            "if (x == 0) {{
                for ($K other = 1; other < {width}; other++) own += partial[other];
                out[get_group_id(0)] = own;
            }}"
        ),
    };
    let body = format!(
        "__local $T partial[{group}];
        $I x = get_local_id(0);
        {own}
        partial[x] = own;
        {BARRIER}
        {tree}"
    );
    (if variant == 2 { "n * (m + 256)" } else { size }, body)
}

/// Counters and histograms, in global memory or first in local memory.
pub fn atomics(d: &mut Draft) -> Body {
    d.extents(&["n"]);
    let variant = d.pick(&[0, 1, 2, 3]);
    if variant == 0 {
        d.allow(&[Double, Uint]);
        d.launch(&[("i", "n")]);
        d.input("a", "n");
        d.buffer("hits", Int, "1", Role::Output);
        return ("n", format!("if ({}) atomic_add(&hits[0], 1);", d.coin("a[i]")));
    }
    d.element = Uint;
    if variant == 1 {
        let are_near = d.chance(0.5);
        d.launch(&[("i", "n")]);
        d.input("a", "n");
        d.indices("index", "n", "n", are_near);
        d.buffer("sums", Int, "n", Role::Output);
        return ("n", "atomic_add(&sums[index[i]], (int)(a[i] & 7u));".into());
    }
    let each = d.fixed("each", &[1, 4, 16]);
    let bins = d.pick(if variant == 2 { &[16, 256, 4096] } else { &[16, 64, 256] });
    d.input("a", "n * each");
    d.buffer("bins", Int, &bins.to_string(), Role::Output);
    let tally = |bins_name: &str| match each {
        1 => format!("atomic_add(&{bins_name}[a[i] % {bins}u], 1);"),
        _ => format!("{} atomic_add(&{bins_name}[a[k * n + i] % {bins}u], 1);", count("k", "each")),
    };
    if variant == 2 {
        d.launch(&[("i", "n")]);
        return ("n * each", tally("bins"));
    }
    let group = d.pick(&[64, 128, 256]);
    d.launch_whole(&[("i", "n")], [group, 1, 1]);
    let share = format!("for (int bin = get_local_id(0); bin < {bins}; bin += {group})");
    let body = format!(
        "__local int counts[{bins}];
        {share} counts[bin] = 0;
        {BARRIER}
        {}
        {BARRIER}
        {share} atomic_add(&bins[bin], counts[bin]);",
        tally("counts")
    );
    ("n * each", body)
}
