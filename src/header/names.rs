//! Turns a user's text into C, and knows the names that a header must not define.

/// Those of C23 and C++23, and other names that a compiler gives a meaning without any header.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto i386 if inline int \
    linux long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof \
    static static_assert static_cast std struct switch template this thread_local throw true try \
    typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile \
    wchar_t while xor xor_eq NULL size_t";

/// The functions of `math.h`, each also with `f` or `l` after it, and its other plain names.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf \
    erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmaximum fmin fminimum fmod \
    fpclassify frexp gamma hypot ilogb isfinite isgreater isgreaterequal isinf isless islessequal \
    islessgreater isnan isnormal isunordered j0 j1 jn ldexp lgamma llrint llround log log10 log1p \
    log2 logb lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup pow remainder \
    remquo rint round roundeven scalb scalbln scalbn signbit signgam significand sin sincos sinh \
    sqrt tan tanh tgamma trunc y0 y1 yn double_t float_t math_errhandling INFINITY NAN DECIMAL_DIG";
const MATH_MACROS: [&str; 8] = ["M_", "FP_", "MATH_", "HUGE_VAL", "FLT_", "DBL_", "LDBL_", "SNAN"];

/// Whether C and C++ let a program define something with this name, beside `stdint.h`.
pub fn is_identifier(text: &str) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let ends = |ends: &[&str]| ends.iter().any(|end| text.ends_with(end));
    let is_the_compilers = text
        .strip_prefix('_')
        .is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase()));
    let is_of_stdint = starts(&["int", "uint"]) && ends(&["_t"])
        || starts(&["INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_ATOMIC_", "WCHAR_", "WINT_"])
            && ends(&["_MIN", "_MAX", "_WIDTH", "_C"]);
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(is_in_name)
        && !(is_the_compilers || is_of_stdint || KEYWORDS.split(' ').any(|word| word == text))
}

pub(super) fn is_of_math(name: &str) -> bool {
    let is_form = |stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
    MATH.split(' ').any(is_form) || MATH_MACROS.iter().any(|start| name.starts_with(start))
}

pub(super) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `_` for each character that C forbids.
pub(super) fn symbol(text: &str) -> String {
    text.chars().map(|c| if is_in_name(c) { c } else { '_' }).collect()
}

/// One `_` for each run of those, and none at the ends: `ns_k_float` for `ns::k<float>`.
pub(super) fn words(text: &str) -> String {
    let words = text.split(|c| !is_in_name(c)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// Octal escapes leave no quote, trigraph or encoding to chance.
pub(super) fn c_string(text: &str) -> String {
    let spell = |byte: u8| match char::from(byte) {
        c if is_in_name(c) || ".:<>, ".contains(c) => c.to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(spell).collect()
}

/// Without the signs that could end a comment, or its line.
pub(super) fn comment(text: &str) -> String {
    let is_safe = |c: char| matches!(c, ' '..='~') && !"*?\\".contains(c);
    text.chars().map(|c| if is_safe(c) { c } else { '_' }).collect()
}

/// What a programmer calls a C++ kernel: its whole name without parameters, and then its name
/// without namespaces and template arguments.
pub(super) fn plain_names(demangled: &str) -> [String; 2] {
    let whole = demangled.replace("(anonymous namespace)::", "");
    let mut depth = 0usize;
    let is_outside = |&c: &char| {
        depth += usize::from(c == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(c == '>'));
        is_outside
    };
    let outer: String = whole.chars().filter(is_outside).collect();
    let bare = outer.rsplit("::").next().unwrap_or_default().to_owned();
    [whole, bare]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier_a_string_and_a_comment() {
        assert_eq!([symbol("a.b<é>"), words("n::k<é, 4>")], ["a_b___", "n_k_4"]);
        assert_eq!(c_string("a\"??/é1"), r"a\042\077\077\057\303\2511");
        assert_eq!(comment("a*/b/*??/\\\né"), "a_/b/___/___");
    }

    #[test]
    fn keywords_and_reserved_names_are_no_identifiers() {
        for name in ["_a1", "pick", "PICK", "pick_t", "integer", "INT"] {
            assert!(is_identifier(name), "{name}");
        }
        for name in ["", "1a", "a-b", "é", "int", "class", "_Bool", "uint64_t", "UINT64_C", "main"]
        {
            assert!(!is_identifier(name), "{name}");
        }
        assert_eq!(["pow", "roundf", "M_PI", "power"].map(is_of_math), [true, true, true, false]);
    }

    #[test]
    fn a_plain_name_loses_what_its_author_does_not_type() {
        assert_eq!(plain_names("(anonymous namespace)::k"), ["k", "k"]);
        assert_eq!(plain_names("n::k<m::V<int>, 4>"), ["n::k<m::V<int>, 4>", "k"]);
    }
}
