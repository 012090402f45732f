//! The methods by which a slowdown model can answer.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[serde(rename = "no slowdown")]
    NoSlowdown,
    #[serde(rename = "bandwidth fit")]
    BandwidthFit,
    Physical,
    Svr,
    Forest,
    Network,
    /// The geometric mean of the three regressors.
    Mean,
    Median,
    /// The paper's method takes the most pessimistic of the three regressors.
    Combined,
    /// The geometric mean of `Physical` and `Mean`.
    Blend,
}

use Method::*;

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            NoSlowdown => "no slowdown",
            BandwidthFit => "bandwidth fit",
            Physical => "physical",
            Svr => "svr",
            Forest => "forest",
            Network => "network",
            Mean => "mean",
            Median => "median",
            Combined => "combined",
            Blend => "blend",
        }
    }

    /// Says for the SVR, the forest and the network whether this method uses its answer.
    pub(crate) fn regressors(self) -> [bool; 3] {
        [Svr, Forest, Network]
            .map(|one| self == one || matches!(self, Mean | Median | Combined | Blend))
    }

    /// Combines the three regressors' answers into one.
    pub(crate) fn combine(self, mut each: [f64; 3]) -> f64 {
        match self {
            NoSlowdown | BandwidthFit | Physical => 1.0,
            Svr => each[0],
            Forest => each[1],
            Network => each[2],
            Mean | Blend => each.iter().product::<f64>().cbrt(),
            Median | Combined => {
                each.sort_by(f64::total_cmp);
                each[if self == Median { 1 } else { 2 }]
            }
        }
    }
}
