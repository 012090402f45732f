//! Profiles a command with Nsight Compute, apart from its timing.

use super::Features;
use crate::profile::{FeatureSet, Profile, derive, ncu_arguments};
use anyhow::{Context, Result, anyhow, ensure};
use devmap_files::{DecimalMark, median};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, Clone)]
pub struct Ncu {
    pub path: PathBuf,
    pub features: FeatureSet,
}

/// Runs ncu for only those features whose metrics this chip has.
#[derive(Debug, Clone)]
pub struct ChipProfiler {
    path: PathBuf,
    pub features: Vec<&'static str>,
    pub absent: Vec<&'static str>,
}

impl Ncu {
    /// Asks ncu which metrics there are. If it does not say, all are taken to be there, and
    /// profiling then gives ncu's own reason.
    pub fn for_this_chip(&self) -> ChipProfiler {
        let listing = Command::new(&self.path).arg("--query-metrics").stdin(Stdio::null()).output();
        let listing =
            listing.map(|output| devmap_files::decode(&output.stdout)).unwrap_or_default();
        // There is a line for each base name, once for each GPU. A metric must be on them all.
        let base = |metric| str::split(metric, '.').next().unwrap_or_default();
        let mut chips: BTreeMap<&str, usize> = BTreeMap::new();
        for metric in listing.lines().filter_map(|line| line.split_whitespace().next()) {
            *chips.entry(base(metric)).or_default() += 1;
        }
        let count = |feature: &'static str| feature.split(" + ").map(|x| chips.get(base(x))).min();
        let names = self.features.names();
        let most = names.iter().map(|name| count(name)).max();
        let (features, absent) = names.into_iter().partition(|name| Some(count(name)) == most);
        ChipProfiler { path: self.path.clone(), features, absent }
    }
}

impl ChipProfiler {
    pub fn profile(&self, command: &[OsString]) -> Result<Profile> {
        let output = Command::new(&self.path)
            .args(ncu_arguments(&self.features))
            .args(command)
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}; name ncu with --ncu", self.path.display()))?;
        let text = devmap_files::decode(&[output.stdout, output.stderr].join(&b'\n'));
        let profile = Profile::parse(Path::new("ncu"), &text, Some(DecimalMark::Point))?;
        let (status, errors) = (output.status, profile.errors.join(" "));
        ensure!(status.success(), "ncu failed ({status}): {errors}");
        Ok(profile)
    }

    /// Gives each feature's median over the launches of `kernel`. A program that was timed as a
    /// whole (`None`) must have just one kernel.
    pub fn features(&self, profile: &Profile, kernel: Option<&str>) -> Result<Features> {
        let mut seen: Vec<&str> = profile.launches.iter().map(|x| x.function()).collect();
        seen.sort_unstable();
        seen.dedup();
        let only = (seen.len() == 1).then(|| seen[0]);
        let seen = seen.join(", ");
        let kernel = kernel.or(only).with_context(|| {
            format!("the program has several kernels ({seen}); print a devmap-time line for each")
        })?;
        let names = &self.features;
        let launches = profile.launches.iter().filter(|launch| launch.function() == kernel);
        let rows = launches.map(|launch| derive(launch, names).complete(launch));
        let rows: Vec<Features> =
            rows.collect::<Result<_, _>>().map_err(|cause| anyhow!("ncu: {cause}"))?;
        ensure!(!rows.is_empty(), "ncu saw no kernel '{kernel}', only {seen}");
        let typical = |at: usize| median(&Vec::from_iter(rows.iter().map(|row| row[at].1)));
        Ok(names.iter().enumerate().map(|(at, name)| (name.to_string(), typical(at))).collect())
    }
}
