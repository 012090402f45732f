//! Reads each kernel's integer parameters from the text of clang's IR.

use std::collections::{BTreeMap, HashMap};

#[derive(Debug, Clone, PartialEq)]
pub struct IntegerParameter {
    pub position: usize,
    /// A parameter without a plain name is named by its position.
    pub name: String,
    bits: u32,
    is_signed: bool,
}

impl IntegerParameter {
    pub fn value(&self, raw: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.is_signed { ((raw << unused) as i64 >> unused).into() } else { raw.into() }
    }
}

pub fn kernels(ir: &str) -> BTreeMap<String, Vec<IntegerParameter>> {
    let nodes = ir.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
    let nodes: HashMap<&str, &str> = nodes.collect();
    let kernel = |line: &str| {
        let (_, rest) = line.strip_prefix("define ")?.split_once("spir_kernel void @")?;
        let (name, rest) = rest.split_once('(')?;
        let strings = |kind: &str| -> Vec<&str> {
            let id = rest.split(' ').skip_while(|&word| word != kind).nth(1);
            let node = id.and_then(|id| nodes.get(id.strip_prefix('!')?));
            node.unwrap_or(&"").split('"').skip(1).step_by(2).collect()
        };
        let (names, types) = (strings("!kernel_arg_name"), strings("!kernel_arg_base_type"));
        let integer = |(position, parameter): (usize, &str)| {
            let bits = parameter.split_whitespace().next()?.strip_prefix('i')?.parse().ok();
            let is_plain = |name: &&&str| !name.is_empty() && !name.contains('\\');
            let name = names.get(position).filter(is_plain);
            Some(IntegerParameter {
                position,
                name: name.map_or(position.to_string(), |name| name.to_string()),
                bits: bits.filter(|bits| (8..=64).contains(bits))?,
                is_signed: !["uchar", "ushort", "uint", "ulong"].contains(types.get(position)?),
            })
        };
        let integers = parameters(rest).enumerate().filter_map(integer);
        Some((name.trim_matches('"').to_owned(), integers.collect()))
    };
    ir.lines().filter_map(kernel).collect()
}

/// `text` starts after the list's opening bracket. A type may hold brackets and commas.
fn parameters(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 1;
    let ends_one = move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 || (depth == 1 && character == ',')
    };
    let mut is_open = true;
    let in_list = move |part: &&str| std::mem::replace(&mut is_open, part.ends_with(','));
    text.split_inclusive(ends_one).take_while(in_list)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = r#"
define dso_local spir_kernel void @k(target("spirv.Image", void, 1, 0) %0, i8 noundef signext %1, float noundef %2, <2 x i32> noundef %3, i64 noundef %4, ptr noundef byval(%struct.s) align 4 %5, i32 noundef %6) #0 !kernel_arg_base_type !4 !kernel_arg_name !45 {
define dso_local spir_kernel void @empty() #0 !kernel_arg_base_type !5 !kernel_arg_name !5 {
define dso_local spir_func void @helper(i32 noundef %0) #0 {
declare spir_kernel void @elsewhere(i32)
!4 = !{!"image2d_t", !"char", !"float", !"int __attribute__((ext_vector_type(2)))", !"ulong", !"struct s", !"enum e"}
!5 = !{}
!45 = !{!"image", !"small", !"f", !"pair", !"large", !"s", !""}
"#;

    #[test]
    fn integers_are_found_with_their_names_and_signs() {
        let kernels = kernels(IR);
        assert_eq!(Vec::from_iter(kernels.keys()), ["empty", "k"]);
        assert_eq!(kernels["empty"], []);
        let found = kernels["k"].iter().zip([0xFF, u64::MAX, 0xFFFF_FFFE]);
        let found =
            found.map(|(integer, raw)| (integer.position, &*integer.name, integer.value(raw)));
        assert_eq!(
            Vec::from_iter(found),
            [(1, "small", -1), (4, "large", u64::MAX.into()), (6, "6", -2)]
        );
    }
}
