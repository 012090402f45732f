//! What a user says of a launch, by any route.

use crate::program::{Parameter, Taken};
use crate::{Argument, ArgumentKey, ArgumentValue, Formula, MAX_SIZE, Offset, Scalar, Sizes};
use devmap_files::parse_count;
use std::collections::BTreeMap;

/// A loop that only data bounds is taken to make this many trips. It is a judgement, not a fit.
pub const DEFAULT_TRIPS: u64 = 16;

/// Values for single source lines.
pub type ByLine<T> = BTreeMap<u32, T>;

/// Each value is `None` where it was not given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Launch {
    pub global: Option<Sizes>,
    /// Without it, the driver chooses the work-group.
    pub local: Option<Sizes>,
    /// The work-items in a work-group, where its shape is not told. 0 leaves it to the driver.
    pub wgsize: Option<u64>,
    /// The global id of the first work-item.
    pub offset: Option<Offset>,
    /// The local memory that a CUDA or HIP launch adds to each block.
    pub shared_bytes: Option<u64>,
    /// Where two name one argument, the later counts.
    pub arguments: Vec<ArgumentValue>,
    /// The trips of the loops that depend on data.
    pub trips: Option<u64>,
    pub trips_at: ByLine<u64>,
    /// The share of their runs in which the branches on data are taken.
    pub taken: Option<f64>,
    pub taken_at: ByLine<f64>,
    /// The bytes that are moved, in place of what the kernel reads and writes.
    pub transfer: Option<u64>,
    /// True if the data is where the kernel runs, and stays there.
    pub resident: Option<bool>,
    /// True if the host's side of each copy is pinned memory.
    pub pinned: Option<bool>,
    /// How many launches share one transfer.
    pub launch_count: Option<u64>,
    /// How many cores load the memory meanwhile.
    pub interferers: Option<u64>,
}

impl Launch {
    /// Takes from `defaults` each value that this launch lacks.
    pub fn or(&self, defaults: &Self) -> Self {
        Self {
            global: self.global.or(defaults.global),
            local: self.local.or(defaults.local),
            wgsize: self.group_size().or(defaults.wgsize),
            arguments: [&defaults.arguments[..], &self.arguments].concat(),
            offset: self.offset.or(defaults.offset),
            shared_bytes: self.shared_bytes.or(defaults.shared_bytes),
            trips: self.trips.or(defaults.trips),
            trips_at: defaults.trips_at.clone().into_iter().chain(self.trips_at.clone()).collect(),
            taken: self.taken.or(defaults.taken),
            taken_at: defaults.taken_at.clone().into_iter().chain(self.taken_at.clone()).collect(),
            transfer: self.transfer.or(defaults.transfer),
            resident: self.resident.or(defaults.resident),
            pinned: self.pinned.or(defaults.pinned),
            launch_count: self.launch_count.or(defaults.launch_count),
            interferers: self.interferers.or(defaults.interferers),
        }
    }

    /// True if it has any value that a formula reads.
    pub fn has_work_values(&self) -> bool {
        let has_guesses = self.trips.is_some() || self.taken.is_some();
        let has_lines = !self.trips_at.is_empty() || !self.taken_at.is_empty();
        self.global.or(self.local).is_some()
            || has_guesses
            || has_lines
            || !self.arguments.is_empty()
    }

    /// The work-items in a work-group, by `wgsize` or by `local`.
    pub fn group_size(&self) -> Option<u64> {
        self.wgsize.or(self.local.map(Sizes::product))
    }

    /// The work-group's shape. `wgsize` alone stands for the squarest one that divides the global
    /// size, or else for a row.
    pub fn stated_local(&self) -> Option<Sizes> {
        self.local.or_else(|| {
            let (size, [x, y, z]) = (self.wgsize?, self.global?.get());
            let sides = |most: u64| {
                (1..=size.min(most).min(1024)).filter(move |it| most.is_multiple_of(*it))
            };
            let shapes = sides(z).flat_map(|z| sides(y).map(move |y| [size / (y * z), y, z]));
            let fits =
                |it: &[u64; 3]| it.iter().product::<u64>() == size && x.is_multiple_of(it[0]);
            let squarest = shapes.filter(fits).min_by_key(|it| it[0].max(it[1]).max(it[2]));
            Sizes::new(squarest.unwrap_or([size, 1, 1]))
        })
    }

    /// Reads `500` for every loop, or `42=500` for the loop at a line, or several of those.
    pub fn set_trips(&mut self, text: &str) -> Result<(), String> {
        set_by_line(text, &mut self.trips, &mut self.trips_at, parse_count)
    }

    /// Reads `0.01` for every branch, or `17=0.01` for the branch at a line, or several of those.
    pub fn set_taken(&mut self, text: &str) -> Result<(), String> {
        set_by_line(text, &mut self.taken, &mut self.taken_at, |text| {
            let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
            share.ok_or(format!("'{text}' is not a share from 0 to 1"))
        })
    }

    /// Gives CUDA's launch its global size: so many blocks of the local size.
    pub fn set_grid(&mut self, grid: Sizes) -> Result<(), String> {
        let block = self.local.ok_or("'grid' needs 'block' too")?.get();
        let global = Sizes::new([0, 1, 2].map(|at| grid.get()[at].saturating_mul(block[at])));
        self.global = Some(global.ok_or("the grid has more than 2^53 threads in a dimension")?);
        Ok(())
    }

    #[inline]
    pub fn argument(&self, argument: &Argument) -> Option<Scalar> {
        self.arguments.iter().rfind(|it| it.key.is_for(argument)).map(|it| it.value)
    }

    pub fn has_offset(&self) -> bool {
        self.offset.is_some_and(|offset| offset.0 != [0; 3])
    }

    /// Gives the value that the user set for a parameter that data decides.
    pub fn stated(&self, parameter: Parameter) -> Option<f64> {
        let trips = match parameter {
            Parameter::Trips | Parameter::MaxTrips => self.trips,
            Parameter::TripsAt(line) | Parameter::MaxTripsAt(line) | Parameter::TriesAt(line) => {
                self.trips_at.get(&line).copied().or(self.trips)
            }
            Parameter::Taken(taken) => {
                return self.taken_at.get(&taken.line).copied().or(self.taken);
            }
            _ => None,
        };
        trips.map(|trips| trips.min(MAX_SIZE) as f64)
    }

    /// Gives such a parameter its stated value, or else its usual one. Data is taken never to end a
    /// loop early.
    pub fn guess(&self, parameter: Parameter) -> f64 {
        self.stated(parameter).unwrap_or(match parameter {
            Parameter::Taken(Taken { usual, .. }) => f64::from(usual) / 64.0,
            Parameter::TriesAt(_) => 1.0,
            _ if parameter.is_trips() => DEFAULT_TRIPS as f64,
            _ => MAX_SIZE as f64,
        })
    }

    pub fn is_resident(&self) -> bool {
        self.resident == Some(true)
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned == Some(true)
    }

    pub fn launches(&self) -> u64 {
        self.launch_count.unwrap_or(1)
    }

    /// The arguments that were given, and that none of these kernels has.
    pub fn unknown_arguments<'f>(
        &self,
        formulas: impl Iterator<Item = &'f Formula> + Clone,
    ) -> impl Iterator<Item = &ArgumentKey> {
        let known = formulas.flat_map(|formula| &formula.arguments);
        let keys = self.arguments.iter().map(|given| &given.key);
        keys.filter(move |key| !known.clone().any(|it| key.is_for(it) || key.is_part_of(it)))
    }
}

fn set_by_line<T>(
    text: &str,
    everywhere: &mut Option<T>,
    by_line: &mut ByLine<T>,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<(), String> {
    if !text.contains('=') {
        return parse(text).map(|value| *everywhere = Some(value));
    }
    for item in text.split_whitespace() {
        match item.split_once('=') {
            None => *everywhere = Some(parse(item)?),
            Some((line, value)) => {
                let line = line.parse().ok().filter(|&line| line > 0);
                let line = line.ok_or(format!("'{item}' does not start with a line's number"))?;
                by_line.insert(line, parse(value)?);
            }
        }
    }
    Ok(())
}
