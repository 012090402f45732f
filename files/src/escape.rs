//! Keeps a user's text from being obeyed by a terminal or a spreadsheet.

use std::borrow::Cow;

/// Makes text safe for one line of a terminal or a picture. Control characters are spelled out, as
/// are those that reorder a line, and the two that XML forbids.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_hidden = matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}');
        if c.is_control() || is_hidden { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// Guards a CSV cell against being run as a spreadsheet formula. `Table` undoes it.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

pub(crate) fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t'])
}
