//! What a user says of a launch, by any route.

use crate::{ArgumentKey, ArgumentValue, Formula, MAX_SIZE, Sizes};

/// A loop that only data bounds is taken to make this many trips. It is a judgement, not a fit.
pub const DEFAULT_TRIPS: u64 = 16;

/// Each value is `None` where it was not given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Launch {
    pub global: Option<Sizes>,
    /// Without it, the driver chooses the work-group.
    pub local: Option<Sizes>,
    /// The work-items in a work-group, where its shape is not told. 0 leaves it to the driver.
    pub wgsize: Option<u64>,
    /// Where two name one argument, the later counts.
    pub arguments: Vec<ArgumentValue>,
    /// The trips of the loops that depend on data.
    pub trips: Option<u64>,
    /// The bytes that are moved, in place of what the kernel reads and writes.
    pub transfer: Option<u64>,
    /// True if the data is where the kernel runs, and stays there.
    pub resident: Option<bool>,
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
            trips: self.trips.or(defaults.trips),
            transfer: self.transfer.or(defaults.transfer),
            resident: self.resident.or(defaults.resident),
            launch_count: self.launch_count.or(defaults.launch_count),
            interferers: self.interferers.or(defaults.interferers),
        }
    }

    /// True if it has any value that a formula reads.
    pub fn has_work_values(&self) -> bool {
        self.global.or(self.local).is_some() || self.trips.is_some() || !self.arguments.is_empty()
    }

    /// The work-items in a work-group, by `wgsize` or by `local`.
    pub fn group_size(&self) -> Option<u64> {
        self.wgsize.or(self.local.map(Sizes::product))
    }

    /// The work-group's shape, which `wgsize` tells too for a launch in one dimension.
    pub fn stated_local(&self) -> Option<Sizes> {
        let is_flat = self.global.is_some_and(|global| global.get()[1..] == [1, 1]);
        self.local.or_else(|| Sizes::new([self.wgsize.filter(|_| is_flat)?, 1, 1]))
    }

    pub fn argument(&self, position: u32, name: &str) -> Option<f64> {
        self.arguments.iter().rfind(|it| it.key.is_for(position, name)).map(|it| it.value)
    }

    /// The trips of a loop that only data bounds.
    pub fn data_trips(&self) -> f64 {
        self.trips.unwrap_or(DEFAULT_TRIPS).min(MAX_SIZE) as f64
    }

    /// The trips after which data ends a loop early. Without `trips`, it never does.
    pub fn max_trips(&self) -> f64 {
        self.trips.unwrap_or(MAX_SIZE).min(MAX_SIZE) as f64
    }

    pub fn is_resident(&self) -> bool {
        self.resident == Some(true)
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
        keys.filter(move |key| !known.clone().any(|it| key.is_for(it.position, &it.name)))
    }
}
