//! Breaks a long C statement into lines.

const LINE_WIDTH: usize = 100;
/// No line breaks inside more brackets.
const MAX_BROKEN_DEPTH: i32 = 8;

pub(super) fn wrapped(statement: &str, indent: usize) -> String {
    let (mut text, mut line) = (String::new(), " ".repeat(indent));
    for piece in pieces(statement, 0, LINE_WIDTH - indent - 4) {
        if line.len() + piece.trim_end().len() > LINE_WIDTH && !line.trim().is_empty() {
            text += &format!("{}\n", line.trim_end());
            line = " ".repeat(indent + 4);
        }
        line += piece;
    }
    text + &line + "\n"
}

/// Cuts `text` where a line may break. Brackets are entered only where they exceed `width`.
fn pieces(text: &str, max_depth: i32, width: usize) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        let ends_here = |sign: &&str| text[..=at].ends_with(sign);
        let may_break =
            depth <= max_depth && [", ", " + ", " - ", " ? ", " : ", " = "].iter().any(ends_here);
        if may_break || at + 1 == text.len() {
            found.push(&text[start..=at]);
            start = at + 1;
        }
    }
    let cut = |piece| match piece {
        long if str::len(long) > width && max_depth < MAX_BROKEN_DEPTH => {
            pieces(long, max_depth + 1, width)
        }
        _ => vec![piece],
    };
    found.into_iter().flat_map(cut).collect()
}
