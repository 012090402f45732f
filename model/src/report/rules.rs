//! The part of a report that a header needs.

use crate::Rule;
use serde::{Deserialize, Serialize};

pub const REPORT_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub kernels: Vec<KernelRule>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelRule {
    pub name: String,
    pub rule: Rule,
}
