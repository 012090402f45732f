//! What a log says, whichever form it has.

/// One device under one of clpeak's backends.
#[derive(Default)]
pub(super) struct Run {
    pub backend: String,
    pub name: String,
    pub readings: Vec<Reading>,
}

/// A figure as the log spells it.
pub(super) struct Reading {
    pub line: usize,
    pub quantity: Quantity,
    pub value: String,
    /// The unit that the log gives, in lower case, or nothing.
    pub unit: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Units,
    Clock,
    Single,
    Double,
    Memory,
    Write,
    Read,
    Map,
    Launch,
    RoundTrip,
}
