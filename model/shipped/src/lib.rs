//! Holds the models that are built into devmap.

use devmap_files::Result;
use devmap_model::{Model, Packed};
use std::path::PathBuf;

/// The first platform is the default.
pub const PLATFORMS: &[&str] = &["nvidia-gtx970", "amd-tahiti"];
/// The first recipe is the default.
pub const RECIPES: &[&str] = &["tuned", "paper"];

macro_rules! packed {
    ($($folder:literal),*) => {
        [$(Packed {
            header: include_bytes!(concat!(env!("OUT_DIR"), "/", $folder, ".header")),
            nodes: include_bytes!(concat!(env!("OUT_DIR"), "/", $folder, ".nodes")),
            onnx: include_bytes!(concat!(env!("OUT_DIR"), "/", $folder, ".onnx")),
        }),*]
    };
}

/// Only the pages of a model that is used are ever read from the disk.
static PACKED: [Packed<&[u8]>; PLATFORMS.len() * RECIPES.len()] =
    packed!("nvidia-gtx970", "amd-tahiti", "nvidia-gtx970-paper", "amd-tahiti-paper");

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelChoice {
    /// The number is an index into `PLATFORMS`, which counts on through them again for each further
    /// recipe.
    Shipped(usize),
    Folder(PathBuf),
}

impl Default for ModelChoice {
    fn default() -> Self {
        Self::Shipped(0)
    }
}

impl ModelChoice {
    pub fn platform(name: &str) -> std::result::Result<Self, String> {
        let index = PLATFORMS.iter().position(|platform| platform.eq_ignore_ascii_case(name));
        index
            .map(Self::Shipped)
            .ok_or_else(|| format!("'{name}' is not a platform; choose {}", PLATFORMS.join(" or ")))
    }

    /// Chooses the shipped model of this recipe and the same platform. A folder gives way to the
    /// default.
    pub fn with_recipe(&self, name: &str) -> std::result::Result<Self, String> {
        let recipe = RECIPES.iter().position(|recipe| recipe.eq_ignore_ascii_case(name));
        let recipe = recipe
            .ok_or_else(|| format!("'{name}' is not a recipe; choose {}", RECIPES.join(" or ")))?;
        Ok(Self::Shipped(recipe * PLATFORMS.len() + self.index() % PLATFORMS.len()))
    }

    /// Chooses the shipped model of this platform and the same recipe.
    pub fn with_platform(&self, name: &str) -> std::result::Result<Self, String> {
        Self::platform(name)?.with_recipe(Self::names(self.index())[1])
    }

    /// Names the platform and the recipe of `Shipped(index)`.
    pub fn names(index: usize) -> [&'static str; 2] {
        [PLATFORMS[index % PLATFORMS.len()], RECIPES[index / PLATFORMS.len()]]
    }

    fn index(&self) -> usize {
        if let Self::Shipped(index) = self { *index } else { 0 }
    }

    /// Takes `name` as a shipped model's, or else as a folder.
    pub fn named(name: &str) -> Self {
        Self::platform(name).unwrap_or_else(|_| Self::Folder(name.into()))
    }

    pub fn load(&self) -> Result<Model> {
        match self {
            Self::Shipped(index) => Model::unpack(&PACKED[*index]),
            Self::Folder(folder) => Model::load(folder),
        }
    }
}
