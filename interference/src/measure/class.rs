//! The paper's three classes of kernel.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Memory,
    Hybrid,
    Compute,
}

impl Class {
    /// The paper classes a kernel by the share of the peak bandwidth that a kernel uses alone.
    pub fn of(demand_percent: f64) -> Self {
        match demand_percent {
            percent if percent > 70.0 => Self::Memory,
            percent if percent < 10.0 => Self::Compute,
            _ => Self::Hybrid,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Hybrid => "hybrid",
            Self::Compute => "compute",
        }
    }
}

#[test]
fn classes_change_at_70_and_10_percent() {
    let classes = [70.1, 70.0, 10.0, 9.9].map(Class::of);
    assert_eq!(classes, [Class::Memory, Class::Hybrid, Class::Hybrid, Class::Compute]);
}
