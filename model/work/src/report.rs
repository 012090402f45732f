//! One kernel's work, as text and as JSON.

use crate::algebra::Range;
use crate::{Assumption, Count, Counts, Formula, Sizes, Work};
use devmap_files::{align_columns, printable};
use serde::{Serialize, Serializer};
use std::fmt;

#[derive(Debug, Clone)]
pub struct KernelWork {
    pub name: String,
    pub formula: Formula,
    /// The counts at a launch, if one was given.
    pub work: Option<Work>,
    /// The range of each of those counts.
    pub ranges: Option<Counts<Range>>,
    /// What is odd about the launch.
    pub oddities: Vec<String>,
}

/// A count, which JSON shows without a fraction wherever a 64-bit integer holds it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Whole(pub f64);

impl Serialize for Whole {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 < u64::MAX as f64 {
            serializer.serialize_u64(self.0 as u64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl fmt::Display for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < u64::MAX as f64 {
            write!(f, "{}", self.0 as u64)
        } else {
            write!(f, "{:.6e}", self.0)
        }
    }
}

impl KernelWork {
    pub fn assumptions(&self) -> Vec<Assumption> {
        let unknown_sizes =
            || self.formula.buffers.iter().filter_map(crate::Buffer::unknown_size).collect();
        let further =
            self.work.as_ref().map_or_else(unknown_sizes, |work| work.assumptions.clone());
        [self.formula.assumptions.clone(), further].concat()
    }

    fn counts(&self, work: &Work) -> String {
        let count = |(count, &value): (Count, &f64)| {
            let range = match self.ranges.map(|ranges| ranges[count]) {
                Some(Range { least, most: f64::INFINITY }) => format!("; {} or more", Whole(least)),
                Some(Range { least, most }) if least < most => {
                    format!("; from {} to {}", Whole(least), Whole(most))
                }
                _ => String::new(),
            };
            [
                count.name().to_owned(),
                Whole(value).to_string(),
                format!("{}{range}", count.meaning()),
            ]
        };
        let mut lines: Vec<_> =
            work.demand.counts.iter().filter(|(_, value)| **value != 0.0).map(count).collect();
        for (buffer, bytes) in self.formula.buffers.iter().zip(&work.demand.buffers) {
            let note = match Whole(bytes.whole) {
                whole if whole.0 > 0.0 => format!("at most; anywhere in {whole} bytes"),
                _ if buffer.is_estimated => "a guess, as data chooses them".into(),
                _ => String::new(),
            };
            for (which, value) in [("read", bytes.read), ("written", bytes.written)] {
                let line = [
                    format!("{}.{which}_bytes", buffer.name),
                    Whole(value).to_string(),
                    note.clone(),
                ];
                lines.extend((value != 0.0).then_some(line));
            }
        }
        align_columns("  ", &lines, usize::MAX)
    }
}

impl fmt::Display for KernelWork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let assumptions = self.assumptions();
        let exactness = if assumptions.is_empty() { "exact" } else { "not exact" };
        write!(f, "kernel '{}': {exactness}", printable(&self.name))?;
        match &self.work {
            Some(work) => write!(f, ", at global {}\n{}", work.global, self.counts(work))?,
            None => {
                let has_arguments =
                    self.formula.arguments.iter().any(|argument| argument.bits.is_some());
                writeln!(
                    f,
                    "{}",
                    if has_arguments { "; shown for arguments above 0" } else { "" }
                )?;
                self.formula.equations().iter().try_for_each(|line| writeln!(f, "  {line}"))?;
                let guessed = self
                    .formula
                    .buffers
                    .iter()
                    .filter(|it| it.is_estimated && !it.is_reached_anywhere);
                for buffer in guessed {
                    writeln!(
                        f,
                        "  note: the bytes of '{}' are a guess, as data chooses them",
                        printable(&buffer.name)
                    )?;
                }
            }
        }
        self.oddities.iter().try_for_each(|oddity| writeln!(f, "  note: {oddity}"))?;
        assumptions.iter().try_for_each(|assumption| writeln!(f, "  note: {assumption}"))?;
        let lacks_line =
            |it: &Assumption| it.line.is_none() && it.construct < crate::Construct::Buffer;
        if !assumptions.is_empty() && assumptions.iter().all(lacks_line) {
            writeln!(f, "  note: compile with -g or -gline-tables-only for source lines")?;
        }
        Ok(())
    }
}

impl Serialize for KernelWork {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown<'a> {
            name: &'a str,
            exact: bool,
            assumptions: Vec<Assumption>,
            #[serde(flatten)]
            launch: Option<AtLaunch<'a>>,
            #[serde(flatten)]
            formula: Option<AtAnyLaunch<'a>>,
        }
        #[derive(Serialize)]
        struct AtLaunch<'a> {
            global: Sizes,
            local: Sizes,
            counts: Counts<Whole>,
            low: Counts<Whole>,
            /// A count with no upper bound has null here.
            high: Counts<Whole>,
            buffers: Vec<BufferShown<'a>>,
        }
        #[derive(Serialize)]
        struct BufferShown<'a> {
            name: &'a str,
            position: Option<u32>,
            read_bytes: Whole,
            written_bytes: Whole,
            estimated: bool,
            sent_bytes: Whole,
            fetched_bytes: Whole,
        }
        #[derive(Serialize)]
        struct AtAnyLaunch<'a> {
            equations: Vec<String>,
            formula: &'a Formula,
        }
        let Self { name, formula, work, ranges, .. } = self;
        let launch = work.as_ref().zip(*ranges).map(|(work, ranges)| AtLaunch {
            global: work.global,
            local: work.local,
            counts: Counts::from_fn(|count| Whole(work.demand.counts[count])),
            low: Counts::from_fn(|count| Whole(ranges[count].least)),
            high: Counts::from_fn(|count| Whole(ranges[count].most)),
            buffers: (formula.buffers.iter().zip(&work.demand.buffers))
                .map(|(buffer, bytes)| BufferShown {
                    name: &buffer.name,
                    position: Some(buffer.position).filter(|&at| at < crate::FIRST_PART),
                    read_bytes: Whole(bytes.read),
                    written_bytes: Whole(bytes.written),
                    estimated: buffer.is_estimated,
                    sent_bytes: Whole(bytes.sent()),
                    fetched_bytes: Whole(bytes.fetched()),
                })
                .collect(),
        });
        let formula =
            work.is_none().then(|| AtAnyLaunch { equations: formula.equations(), formula });
        let assumptions = self.assumptions();
        Shown { name, exact: assumptions.is_empty(), assumptions, launch, formula }
            .serialize(serializer)
    }
}
