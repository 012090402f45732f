//! Tells which known column a name in a header stands for, or was meant to.

/// The names that devmap's options, messages, JSON and Python module have for a column, folded.
const SPELLINGS: [(&str, &str); 6] = [
    ("globalsize", "global"),
    ("localsize", "local"),
    ("arg", "args"),
    ("arguments", "args"),
    ("launches", "launchcount"),
    ("level", "interferers"),
];

/// Words that people add to a name without meaning another column.
const FILLERS: [&str; 11] =
    ["worksize", "sizes", "size", "count", "bytes", "dims", "dim", "name", "path", "num", "values"];
/// Units and axes, which count as fillers only at a name's end.
const ENDINGS: [&str; 7] = ["kib", "mib", "gib", "kb", "mb", "gb", "x"];
const ABBREVIATIONS: [(&str, &str); 3] =
    [("workgroup", "wg"), ("sharedmemory", "shared"), ("sharedmem", "shared")];

/// A name of this many letters may have two slips, and a shorter one only one. The value is tuned by
/// judgement.
const LONG_NAME: usize = 8;
/// Below this many letters another first letter makes another word, as `clock` is to `block`. The
/// value is tuned by judgement.
const SHORT_NAME: usize = 6;

/// Drops what does not tell names apart: case, spaces, `-`, `_` and `#`.
pub(crate) fn fold(name: &str) -> String {
    let kept = name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '#'));
    kept.flat_map(char::to_lowercase).collect()
}

/// Gives the one of `known` that devmap also spells as `folded`.
pub(crate) fn spelled<'a>(folded: &str, known: &[&'a str]) -> Option<&'a str> {
    let (_, own) = SPELLINGS.iter().find(|(other, _)| *other == folded)?;
    known.iter().copied().find(|name| fold(name) == *own)
}

/// Gives the one of `known` that `folded` is nearest to, if it is near enough to be a slip.
pub(crate) fn meant<'a>(folded: &str, known: &[&'a str]) -> Option<&'a str> {
    let written = stem(folded);
    let others = SPELLINGS.iter().filter_map(|(other, _)| Some((*other, spelled(other, known)?)));
    let near = known.iter().map(|&name| (name, name)).chain(others).filter_map(|(form, name)| {
        let form = fold(form);
        Some((slips(folded, &form).into_iter().chain(slips(&written, &stem(&form))).min()?, name))
    });
    near.min_by_key(|&(slips, _)| slips).map(|(_, name)| name)
}

fn stem(folded: &str) -> String {
    let letters: String = folded.chars().filter(|c| c.is_alphanumeric()).collect();
    let short = ABBREVIATIONS.iter().fold(letters, |name, (long, short)| name.replace(long, short));
    let bare = FILLERS.iter().fold(short, |name, filler| name.replace(filler, ""));
    ENDINGS.iter().find_map(|ending| bare.strip_suffix(ending)).unwrap_or(&bare).to_owned()
}

/// Counts the letters that are added, dropped, changed or swapped, unless there are too many.
fn slips(written: &str, name: &str) -> Option<usize> {
    let most = match name.len() {
        0 => return None,
        1..=2 => 0,
        3..SHORT_NAME if written.chars().next() != name.chars().next() => return None,
        3..LONG_NAME => 1,
        _ => 2,
    };
    let is_about_as_long = written.len().abs_diff(name.len()) <= most;
    is_about_as_long.then(|| strsim::osa_distance(written, name)).filter(|&slips| slips <= most)
}
