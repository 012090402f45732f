//! Decimal numbers in any locale: `1,234.5`, `1.234,5`, `1 234,5`, `1'234.5`, `12,34,567`.

const GROUPERS: [char; 8] = [',', '.', ' ', '\u{A0}', '\u{202F}', '\'', '\u{2019}', '_'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// What a text means as a number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decimal {
    /// The value is infinite if the number is too large.
    Number(f64),
    /// The text means two numbers, as `1.234` does if the decimal mark is not known.
    Ambiguous {
        point: f64,
        comma: f64,
    },
    NotANumber,
}

impl Decimal {
    /// `mark` is the decimal mark of the text's file. It settles only what the text leaves open.
    pub fn parse(text: &str, mark: Option<DecimalMark>) -> Self {
        match (DecimalMark::Point.parse(text), DecimalMark::Comma.parse(text), mark) {
            (Some(point), Some(comma), None) if point != comma => Self::Ambiguous { point, comma },
            (_, Some(value), Some(DecimalMark::Comma))
            | (Some(value), ..)
            | (_, Some(value), _) => Self::Number(value),
            (None, None, _) => Self::NotANumber,
        }
    }
}

impl DecimalMark {
    /// Gives the mark that `text` must be using, if it is a number with only one of the two.
    pub fn proven_by(text: &str) -> Option<Self> {
        if !text.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.parse(text), Self::Comma.parse(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    pub(crate) fn symbol(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn parse(self, text: &str) -> Option<f64> {
        self.normalise(text)?.parse().ok()
    }

    /// Gives the number as Rust spells it, if `text` is one with this mark.
    pub(crate) fn normalise(self, text: &str) -> Option<String> {
        let unsigned = text.strip_prefix(['-', '\u{2212}', '+']).unwrap_or(text);
        let end = unsigned.find(['e', 'E']).unwrap_or(unsigned.len());
        let (mantissa, exponent) = unsigned.split_at(end);
        let (integer, fraction) = mantissa.split_once(self.symbol()).unwrap_or((mantissa, ""));
        let grouper = integer.chars().find(|c| !c.is_ascii_digit());
        // In `1.234e3`, the point can only be a decimal mark.
        let is_scientific =
            !exponent.is_empty() && integer == mantissa && matches!(grouper, Some('.' | ','));
        let is_grouped = |grouper| GROUPERS.contains(&grouper) && is_grouped(integer, grouper);
        if is_scientific || !is_digits(fraction) || !grouper.is_none_or(is_grouped) {
            return None;
        }
        let spell = |c: char| match c {
            '\u{2212}' => Some('-'),
            _ if Some(c) == grouper => None,
            _ if c == self.symbol() => Some('.'),
            _ => Some(c),
        };
        let plain: String = text.chars().filter_map(spell).collect();
        let is_sound = !exponent.contains(GROUPERS) && plain.parse::<f64>().is_ok();
        is_sound.then_some(plain)
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_grouped(integer: &str, grouper: char) -> bool {
    let groups: Vec<&str> = integer.split(grouper).collect();
    let [first, ref middle @ .., last] = groups[..] else { return false };
    groups.iter().all(|group| is_digits(group))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        // Indian locales put two digits in the middle groups.
        && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        && last.len() == 3
}
