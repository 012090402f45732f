//! Reads as much of a mangled name as a built-in needs. Its IR types won't do: x86 passes a
//! `float2` as a `double`, and a `float8` by address.

use super::op::Sign;

/// An operand is a parameter's type, or the type that it points to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub lanes: u32,
    pub bytes: u64,
    /// A float has no sign here.
    pub sign: Option<Sign>,
}

impl Operand {
    /// A vector of three takes the room of four.
    pub(crate) fn stored_bytes(self) -> u64 {
        self.bytes * u64::from(self.lanes.next_power_of_two())
    }
}

/// Splits a symbol such as `_Z13get_global_idj` into its plain name and its parameters.
pub(crate) fn split(symbol: &str) -> (&str, &str) {
    let mangled = symbol.strip_prefix("_Z").and_then(|rest| counted(rest.trim_start_matches('L')));
    mangled.unwrap_or((symbol, ""))
}

pub(crate) fn first_operand(parameters: &str) -> Option<Operand> {
    let mut rest = parameters.trim_start_matches('P');
    if let Some(qualified) = rest.strip_prefix('U') {
        rest = counted(qualified)?.1;
    }
    rest = rest.trim_start_matches(['V', 'K']);
    let (lanes, rest) = match rest.strip_prefix("Dv") {
        Some(vector) => vector
            .split_once('_')
            .and_then(|(lanes, rest)| Some((lanes.parse::<u8>().ok()?, rest)))?,
        None => (1, rest),
    };
    let (bytes, sign) = scalar(rest)?;
    Some(Operand { lanes: lanes.max(1).into(), bytes, sign })
}

/// Gives the bytes that OpenCL's `vloadN` or `vstoreN` moves, and those that its index steps by.
pub(crate) fn vector_access(name: &str, parameters: &str) -> Option<(u64, u64)> {
    let rest = name.strip_prefix("vload").or(name.strip_prefix("vstore"))?;
    let digits = rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
    let lanes = u64::from(digits.map_or(Some(1), |digits| digits.parse::<u8>().ok())?);
    let scalar = if rest.contains("half") { 2 } else { last_scalar_bytes(parameters).unwrap_or(4) };
    let step = if rest.starts_with('a') { lanes.next_power_of_two() } else { lanes };
    Some((lanes * scalar, step * scalar))
}

/// Gives the size of the scalar that the last parameter points to.
fn last_scalar_bytes(parameters: &str) -> Option<u64> {
    let length = if parameters.ends_with("Dh") { 2 } else { 1 };
    scalar(parameters.get(parameters.len().checked_sub(length)?..)?).map(|(bytes, _)| bytes)
}

fn scalar(code: &str) -> Option<(u64, Option<Sign>)> {
    let (signed, unsigned) = (Some(Sign::Signed), Some(Sign::Unsigned));
    Some(match code.as_bytes() {
        [b'D', b'h', ..] => (2, None),
        [b'f', ..] => (4, None),
        [b'd', ..] => (8, None),
        [b'a' | b'c', ..] => (1, signed),
        [b'h', ..] => (1, unsigned),
        [b's', ..] => (2, signed),
        [b't', ..] => (2, unsigned),
        [b'i', ..] => (4, signed),
        [b'j', ..] => (4, unsigned),
        [b'l' | b'x', ..] => (8, signed),
        [b'm' | b'y', ..] => (8, unsigned),
        _ => return None,
    })
}

/// Splits off a name that is spelled after its length, as in `4sqrt`.
fn counted(text: &str) -> Option<(&str, &str)> {
    let digits = text.find(|c: char| !c.is_ascii_digit())?;
    text[digits..].split_at_checked(text[..digits].parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_operand_is_read_through_pointers_and_vectors() {
        let operand =
            |symbol| first_operand(split(symbol).1).map(|it| (it.lanes, it.bytes, it.sign));
        assert_eq!(operand("_Z4sqrtDv2_f"), Some((2, 4, None)));
        assert_eq!(operand("_Z3minjj"), Some((1, 4, Some(Sign::Unsigned))));
        assert_eq!(
            operand("_Z21async_work_group_copyPU7CLlocalDv4_dPU8CLglobalKS_m9ocl_event"),
            Some((4, 8, None))
        );
        assert_eq!(operand("_Z99short"), None);
        assert_eq!(operand("sqrtf"), None);
    }
}
