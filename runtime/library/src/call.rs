//! A launch as a host program has it at hand.

use devmap_work::{ArgumentKey, ArgumentValue, Formula, Launch, Offset, Passed, Sizes};

/// This is `devmap_call` of the C interface. 0 stands for a value that is not given.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Call<'a> {
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// These go by position. An integer has its value, and in a plan a buffer has its index.
    pub arguments: &'a [i64],
    /// What the program passed at each position, for the parts of arguments and buffers' sizes.
    pub passed: &'a [(u32, Passed<'a>)],
    pub offset: [u64; 3],
    pub launch_count: u64,
    /// The trips of loops that depend on data. Here, 0 is a number of trips.
    pub trips: Option<u64>,
    /// How many cores load the memory meanwhile.
    pub interferers: u64,
    pub resident: bool,
}

impl Call<'_> {
    pub(crate) fn launch(&self, formula: &Formula) -> Result<Launch, String> {
        let given = |value: u64| (value > 0).then_some(value);
        let sizes = |name: &str, sizes: [u64; 3]| {
            Sizes::new(sizes.map(|size| size.max(1)))
                .ok_or_else(|| format!("a {name} size is above 2^53"))
        };
        let integers = formula.arguments.iter().filter(|it| it.bits.is_some()).filter_map(|it| {
            let value = (*self.arguments.get(it.position as usize)?).into();
            Some(ArgumentValue { key: ArgumentKey::Position(it.position), value })
        });
        // A host may give a null pointer for a buffer that it has not made yet.
        let is_tested = |at| formula.needed_arguments().iter().any(|it| it.position == at);
        let passed = self.passed.iter().filter(|it| it.1 != Passed::Memory(0) || is_tested(it.0));
        let parts = passed.flat_map(|&(at, passed)| formula.parts_of(at, passed));
        Ok(Launch {
            global: (self.global[0] > 0).then(|| sizes("global", self.global)).transpose()?,
            local: (self.local != [0; 3]).then(|| sizes("local", self.local)).transpose()?,
            arguments: integers.chain(parts).collect(),
            offset: Some(Offset(self.offset)),
            trips: self.trips,
            resident: Some(self.resident),
            launch_count: given(self.launch_count),
            interferers: given(self.interferers),
            ..Launch::default()
        })
    }
}
