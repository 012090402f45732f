//! Measures and predicts how much a kernel slows down while CPU cores use the same memory.
//!
//! The method is that of Masola et al., "Machine Learning Techniques for Understanding and
//! Predicting Memory Interference in CPU-GPU Embedded Systems".

mod baseline;
mod choice;
mod conformal;
pub mod cores;
pub mod dataset;
pub mod evaluate;
pub mod learn;
pub mod measure;
pub mod method;
pub mod model;
mod physical;
pub mod predict;
pub mod profile;
pub mod rank;
pub mod recipe;
mod scaling;
pub mod stress;
pub mod train;
mod tune;

/// A seed gives this generator the same numbers on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

pub fn random(seed: u64) -> Random {
    rand::SeedableRng::seed_from_u64(seed)
}

/// Writes rows as CSV text. Callers guard the cells that hold a user's text.
pub fn to_csv(rows: impl IntoIterator<Item = Vec<String>>) -> anyhow::Result<String> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    Ok(String::from_utf8(writer.into_inner()?)?)
}
