//! Splits inline PTX into statements.

use crate::body::Sign;
use crate::body::mangling::Operand;

#[derive(Debug, PartialEq)]
pub(super) struct Statement<'t> {
    /// It runs only where this predicate holds, such as `p` or `!p`.
    pub guard: Option<&'t str>,
    /// This is the instruction with its modifiers, such as `ld.global.v4.f32`.
    pub name: &'t str,
    pub operands: Vec<&'t str>,
}

pub(super) fn without_comments(text: &str) -> String {
    Vec::from_iter(text.lines().filter_map(|line| line.split("//").next())).join("\n")
}

/// Leaves out declarations, and the braces of their scopes.
pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    fn word(text: &str) -> (&str, &str) {
        let end = text.find(|c: char| c.is_whitespace() || "{[$".contains(c));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        (word, rest.trim())
    }
    let statement = |text| {
        let (guard, text) = match str::strip_prefix(text, '@') {
            Some(guarded) => guarded.split_once(char::is_whitespace).unzip(),
            None => (None, Some(text)),
        };
        let (name, operands) = word(text.unwrap_or_default().trim_start());
        Statement { guard, name, operands: list(operands) }
    };
    let is_filler = |c: char| c.is_whitespace() || c == '{' || c == '}';
    let texts = text.split(';').map(|text| text.trim_start_matches(is_filler).trim_end());
    let is_declaration = |text: &str| text.starts_with(".reg") || text.starts_with(".pragma");
    texts.filter(|text| !text.is_empty() && !is_declaration(text)).map(statement).collect()
}

/// Splits at the commas that are in no brackets.
pub(super) fn list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{' || c == '[') - i32::from(c == '}' || c == ']');
        c == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// Lists the parts of `{a, b}` or `[a, b]`.
pub(super) fn inside(operand: &str) -> Option<Vec<&str>> {
    Some(list(operand.strip_prefix(['{', '['])?.strip_suffix(['}', ']'])?))
}

/// Reads an integer. A float gives zero, as its value is never followed.
pub(super) fn immediate(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches('-').trim_end_matches(['U', 'u']);
    let magnitude = match digits.get(..2) {
        Some("0x" | "0X") => u64::from_str_radix(&digits[2..], 16).ok(),
        _ => digits.parse().ok(),
    };
    let value = magnitude.or(digits.starts_with(|c: char| c.is_ascii_digit()).then_some(0))? as i64;
    Some(if text.starts_with('-') { value.wrapping_neg() } else { value })
}

impl Statement<'_> {
    pub(super) fn opcode(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.name.split(['.', ':']).any(|part| part == modifier)
    }

    /// Lists the types among the modifiers, of which the result's comes first.
    pub(super) fn types(&self) -> impl Iterator<Item = Operand> {
        self.name.split('.').skip(1).filter_map(|part| {
            let (scalar, lanes) = part.strip_suffix("x2").map_or((part, 1), |scalar| (scalar, 2));
            let (kind, bits) = scalar.split_at(scalar.find(|c: char| c.is_ascii_digit())?);
            let sign = match kind {
                "f" | "bf" | "tf" => None,
                "s" => Some(Sign::Signed),
                "u" | "b" => Some(Sign::Unsigned),
                _ => return None,
            };
            Some(Operand { lanes, bytes: u64::from(bits.parse::<u8>().ok()?).div_ceil(8), sign })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_has_guards_vectors_and_addresses() {
        let text = without_comments(
            "{ .reg .pred p; // a; b\n @!p ld.global.v2.f16x2 {$0, $1}, [$2+16];\n}",
        );
        let [statement] = &statements(&text)[..] else { panic!() };
        let operands = vec!["{$0, $1}", "[$2+16]"];
        assert_eq!(
            *statement,
            Statement { guard: Some("!p"), name: "ld.global.v2.f16x2", operands }
        );
        assert!(statement.types().eq([Operand { lanes: 2, bytes: 2, sign: None }]));
        assert_eq!(
            ["-0x10", "7U", "0f3F800000", "p"].map(immediate),
            [Some(-16), Some(7), Some(0), None]
        );
    }
}
