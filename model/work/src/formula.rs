//! A kernel's work formula, as it is stored.

use crate::gpu::GpuCode;
use crate::needs::CachedNeeds;
use crate::program::{Parameter, Program, Slot, Step};
use crate::{Argument, ArgumentValue, Count, Counts, Map, PartPlace, Passed, Profile};
use devmap_files::printable;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub const FORMULA_FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Formula {
    pub format: u32,
    /// How many dimensions the kernel asks about.
    pub dimensions: u8,
    /// How far the ids that it reads reach in each dimension. The first release did not store this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<[IdSpan; 3]>,
    /// The bytes of local memory that the kernel declares for each work-group.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub declared_local_bytes: u64,
    /// The kernel's `reqd_work_group_size`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub required_local: Option<[u64; 3]>,
    /// True if its language lets the last work-group of a dimension be smaller, or does not say.
    #[serde(default = "yes")]
    pub allows_partial_groups: bool,
    /// True if the counts hold at any global offset.
    #[serde(default)]
    pub follows_offset: bool,
    /// The kernel's arguments in order, and then the parts of them that it reads.
    pub arguments: Vec<Argument>,
    pub counts: Counts<Slot>,
    pub buffers: Vec<Buffer>,
    /// All accesses to global and constant memory, as the caches see them.
    pub traffic: Vec<Traffic>,
    /// The kernel's tokens for a machine's correction, in lines of words.
    pub outline: Vec<String>,
    /// The static features that the correction reads, by name. Those that are 0 are left out.
    pub features: BTreeMap<String, f32>,
    /// This is empty where the counts are exact.
    pub assumptions: Vec<Assumption>,
    /// The functions that the kernel calls, and whose bodies its module lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_bodies: Vec<String>,
    /// How the true counts may lie beyond the range that the steps give.
    #[serde(default)]
    pub leeway: Leeway,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provisos: Vec<Proviso>,
    pub steps: Program,
    /// Format 1 lacks this, and gets an approximation when it is read.
    #[serde(default)]
    pub gpu: Arc<GpuCode>,
    /// A formula that is made to be stored has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    #[serde(skip)]
    pub needs: CachedNeeds,
}

/// The steps give each guess about trips and branches its range. Other guesses have none. Format 1
/// does not tell which kind it made, so the default is that of both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leeway {
    pub may_be_less: bool,
    pub may_be_more: bool,
}

/// The counts rest on an assumption only at the launches where this step is positive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proviso {
    pub violation: Slot,
    #[serde(flatten)]
    pub assumption: Assumption,
}

impl Default for Leeway {
    fn default() -> Self {
        Self { may_be_less: true, may_be_more: true }
    }
}

/// Which work-items of one dimension a kernel can tell apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdSpan {
    #[default]
    None,
    /// It reads only the local id, so a second work-group would repeat the first.
    Group,
    Launch,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    /// A buffer in a structure, in a table or in a variable has a position from `FIRST_PART`.
    pub position: u32,
    pub name: String,
    /// Each byte counts once, however often it is reached.
    pub read_bytes: Slot,
    pub written_bytes: Slot,
    /// This many different bytes are surely written. Format 1 does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_written_bytes: Option<Slot>,
    /// True if its bytes are guesses.
    pub is_estimated: bool,
    /// True if the kernel may reach any part of it, so that all of it must be moved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reached_anywhere: bool,
    /// The bytes within which it is then reached, where the code bounds them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Slot>,
    /// The buffers of an OpenMP region that is offloaded have this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<Map>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// An index into the formula's buffers; `None` for other memory.
    pub buffer: Option<u32>,
    pub pattern: Pattern,
    /// One access is counted for every 4 bytes where neighbours reach the same lines, and otherwise for every 16.
    pub accesses: Slot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Load,
    Store,
    Atomic,
}

/// How an address moves from a work-item to its neighbour, and from an iteration to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// Neighbours share it, and a loop moves it little.
    Shared,
    /// Neighbours lie side by side, and a loop moves it little.
    Contiguous,
    /// Each work-item walks a row of its own, or reads the fields of a small structure.
    Rows,
    /// Neighbours lie together, and a loop steps across rows.
    Columns,
    /// Each access is far from the last, in a regular way.
    Scattered,
    /// Data chooses each address.
    Indirect,
}

/// What the launch does not tell, and what was taken in its place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assumption {
    /// The file and the line are known under -g.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub construct: Construct,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Construct {
    Loop,
    Branch,
    Call,
    Buffer,
    Launch,
}

impl Formula {
    /// True if it assumes nothing itself. A launch may still leave something to be assumed.
    pub fn is_exact(&self) -> bool {
        self.assumptions.is_empty()
    }

    pub fn argument(&self, position: u32) -> Option<&Argument> {
        let is_it = |argument: &&Argument| argument.position == position;
        self.arguments
            .get(position as usize)
            .filter(is_it)
            .or_else(|| self.arguments.iter().rfind(is_it))
    }

    /// False if the count is zero at every launch.
    pub fn has(&self, count: Count) -> bool {
        !matches!(&self.steps.steps()[self.counts[count].index()], Step::Polynomial(terms, _) if terms.is_empty())
    }

    pub fn id_spans(&self) -> [IdSpan; 3] {
        let by_dimensions = |at| if at < self.dimensions { IdSpan::Launch } else { IdSpan::None };
        self.ids.unwrap_or([0, 1, 2].map(by_dimensions))
    }

    /// Gives the values of the parts of the argument at `position`, from what a program passed.
    pub fn parts_of(&self, position: u32, passed: Passed) -> impl Iterator<Item = ArgumentValue> {
        self.arguments.iter().filter_map(move |it| it.value_in(position, passed))
    }

    /// Finds the part that lies at `place` of the argument at `position`.
    pub fn part(&self, position: u32, place: PartPlace) -> Option<&Argument> {
        let is_it = |it: &&Argument| {
            it.part.as_ref().is_some_and(|part| (part.of, part.place) == (position, place))
        };
        self.arguments.iter().find(is_it)
    }

    /// Every step whose result is part of the answer.
    fn results(&self) -> impl Iterator<Item = Slot> {
        self.amounts()
            .chain(self.buffers.iter().filter_map(|buffer| buffer.least_written_bytes))
            .chain(self.provisos.iter().map(|proviso| proviso.violation))
    }

    pub(crate) fn amounts(&self) -> impl Iterator<Item = Slot> {
        let buffers =
            self.buffers.iter().flat_map(|buffer| [buffer.read_bytes, buffer.written_bytes]);
        self.counts
            .iter()
            .map(|(_, &slot)| slot)
            .chain(buffers)
            .chain(self.buffers.iter().filter_map(|buffer| buffer.span))
            .chain(self.buffers.iter().filter_map(|buffer| buffer.map?.bytes))
            .chain(self.traffic.iter().map(|it| it.accesses))
    }

    fn check(&self) -> Result<(), String> {
        let is_listed = |it: Parameter| it.position().is_none_or(|at| self.argument(at).is_some());
        let is_width = |bits: u8| (1..=64).contains(&bits);
        let has_width = |argument: &Argument| match argument.part.as_ref().map(|part| part.ty) {
            Some(crate::ScalarType::Integer(bits)) => is_width(bits),
            _ => argument.bits.is_none_or(is_width),
        };
        let is_size = |size: &u64| (1..=crate::MAX_SIZE).contains(size);
        Err(match self.format {
            0 => "there is no formula of format 0".into(),
            format if format > FORMULA_FORMAT => format!(
                "formula format {format} is newer than this devmap reads ({FORMULA_FORMAT}); upgrade devmap"
            ),
            _ if self.results().any(|slot| slot.index() >= self.steps.steps().len()) => {
                "a count names a step that the formula lacks".into()
            }
            _ if !self.steps.parameters().chain(self.gpu.steps.parameters()).all(is_listed) => {
                "a step names an argument that the formula lacks".into()
            }
            _ if self
                .traffic
                .iter()
                .any(|it| it.buffer.is_some_and(|at| at as usize >= self.buffers.len())) =>
            {
                "'traffic' names a buffer that the formula lacks".into()
            }
            _ if self.steps.parameters().any(|it| matches!(it, Parameter::Counted(_))) => {
                "only a step of 'gpu' can be 'counted'".into()
            }
            _ if !self.arguments.iter().all(has_width) => "an integer's width is impossible".into(),
            _ if !self.gpu.is_whole(self.steps.steps().len(), self.buffers.len()) => {
                "'gpu' names something that the formula lacks, or has a number out of range".into()
            }
            _ if self.profile.as_ref().is_some_and(|profile| !profile.is_whole(&self.gpu)) => {
                "'profile' names something that the formula lacks".into()
            }
            _ if !self.required_local.iter().flatten().all(is_size) => {
                "'required_local' is not a size".into()
            }
            _ => return Ok(()),
        })
    }
}

fn yes() -> bool {
    true
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut formula = Self::deserialize(deserializer)?;
        formula.counts.fill_absent(&mut formula.steps);
        formula.check().map_err(D::Error::custom)?;
        if formula.gpu.registers == 0 {
            formula.gpu = GpuCode::approximate(&formula).into();
        }
        Ok(formula)
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(f, "{}:{line}: ", printable(file))?;
        }
        f.write_str(&printable(&self.text))
    }
}
