//! The one table of options and their one parser, whichever route they come by.

use crate::{ModelChoice, RECIPES};
use devmap_files::{Error, Result, expand_home, parse_count, parse_size};
use devmap_machine::DEFAULT_MACHINE;
use devmap_work::{ArgumentValue, Launch, Sizes};
use std::path::PathBuf;

pub struct Definition {
    pub name: &'static str,
    /// What the help calls its value. A switch has none.
    pub value_name: Option<&'static str>,
    pub help: &'static str,
}

const fn option(name: &'static str, value_name: &'static str, help: &'static str) -> Definition {
    Definition { name, value_name: Some(value_name), help }
}

const fn switch(name: &'static str, help: &'static str) -> Definition {
    Definition { name, value_name: None, help }
}

#[rustfmt::skip]
pub const OPTIONS: &[Definition] = &[
    option("platform", "PLATFORM", "Decide by a shipped classifier, and not by times: nvidia-gtx970 or amd-tahiti"),
    option("recipe", "RECIPE", "Which of the platform's classifiers: tuned (the default) or paper"),
    option("model", "DIR", "Decide by the classifier in a folder from `devmap train`"),
    option("machine", "MACHINE", "CPU+GPU from `devmap machines`, `host`, a machine file, or a folder from `devmap calibrate`; ryzen-7-7700x+rtx-4070 by default"),
    option("kernel", "NAME", "Only the kernel of this name"),
    option("transfer", "SIZE", "Bytes moved between host and device, such as 4096 or 64MiB"),
    option("wgsize", "N", "The work-group size"),
    option("global", "SIZES", "The launch's global size, such as 1048576 or 1024x1024"),
    option("local", "SIZES", "Its work-group size, likewise. Without it, the driver chooses"),
    option("grid", "SIZES", "CUDA's blocks in the launch, in place of global"),
    option("block", "SIZES", "CUDA's threads in a block, in place of local"),
    option("shared-bytes", "SIZE", "CUDA's dynamic shared memory for each block"),
    option("offset", "SIZES", "The launch's global offset"),
    option("arg", "NAME=VALUE", "An argument by its name or its position from 0, a part such as p.n or params[3], or a buffer's bytes; once for each that matters"),
    option("trips", "[LINE=]N", "The trips of the loops that depend on data, or of the one at a source line"),
    option("taken", "[LINE=]P", "The share of runs that take the branches on data, or the one at a source line"),
    switch("resident", "The data is where the kernel runs, and stays there"),
    switch("pinned", "The host's memory is pinned, so that copies need no staging"),
    option("launch-count", "N", "Launches that share one transfer; 1 by default"),
    option("interferers", "N", "Cores that load the memory; each device's slowdown model stretches its time"),
    option("launches", "CSV", "A table of kernel,transfer,wgsize or kernel,global,local,args, with an optional file column"),
    option("report", "PATH", "Where to write the JSON report: a file, or a folder for one file per module"),
    option("slowdown", "JSON", "The output of `devmap interference predict`"),
    option("min-confidence", "P", "Give no device where its probability is below this, from 0 to 1"),
    switch("embed", "Put the launch rules and work formulas in a section that reaches the object file"),
    switch("parallel-for", "Judge OpenMP's plain parallel loops too, as if they were offloaded"),
    switch("select", "Run each OpenMP target region on the host, where that is surely faster"),
    option("stamp", "TEXT", "Any text. It is ignored, and so serves to change a compiler cache's key"),
];

/// All that a user can set.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The classifier that was named.
    pub model: Option<ModelChoice>,
    /// The machine that was named. Its times decide, even where a classifier is named too.
    pub machine: Option<String>,
    /// The only kernel to judge.
    pub kernel: Option<String>,
    pub launch: Launch,
    /// The launch's global size is this many work-groups.
    pub grid: Option<Sizes>,
    pub launches: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub slowdown: Option<PathBuf>,
    pub min_confidence: f64,
    pub embed: bool,
    pub parallel_for: bool,
    pub select: bool,
}

impl Options {
    /// Applies `name=value;name=value` from `route`, over whatever was set before.
    pub fn apply_list(&mut self, route: &str, list: &str) -> Result<()> {
        let items = list.split(';').map(str::trim).filter(|item| !item.is_empty());
        self.apply(route, items.map(|item| item.split_once('=').unwrap_or((item, ""))))
    }

    pub fn apply<'a>(
        &mut self,
        route: &str,
        values: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<()> {
        let (mut shipped, mut has_folder, earlier) = (None, false, self.launch.arguments.len());
        for (name, value) in values.map(|(name, value)| (name.trim(), value.trim())) {
            shipped = shipped.or(matches!(name, "platform" | "recipe").then_some(name));
            has_folder |= name == "model";
            if let Some(shipped) = shipped.filter(|_| has_folder) {
                return Err(Error::new(format!("{route}: give '{shipped}' or 'model', not both")));
            }
            self.set(name, value)
                .and_then(|()| ArgumentValue::refuse_repeats(&self.launch.arguments[earlier..]))
                .map_err(|cause| Error::new(format!("{route}: option '{name}': {cause}")))?;
        }
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: &str) -> std::result::Result<(), String> {
        let Some(definition) = OPTIONS.iter().find(|option| option.name == name) else {
            let names = Vec::from_iter(OPTIONS.iter().map(|option| option.name)).join(", ");
            return Err(format!("unknown; the options are {names}, with ';' between them"));
        };
        if value.is_empty() && definition.value_name.is_some() {
            return Err(format!("it needs a value, as in {name}=VALUE"));
        }
        let (classifier, launch) = (self.classifier(), &mut self.launch);
        match name {
            "platform" => self.model = Some(classifier.with_platform(value)?),
            "recipe" => self.model = Some(classifier.with_recipe(value)?),
            "model" => self.model = Some(ModelChoice::Folder(expand_home(value)?)),
            "machine" => self.machine = Some(expand_home(value)?.display().to_string()),
            "kernel" => self.kernel = Some(value.to_owned()),
            "transfer" => launch.transfer = Some(parse_size(value)?),
            "wgsize" => launch.wgsize = Some(parse_count(value)?),
            "global" => (launch.global, self.grid) = (Some(value.parse()?), None),
            "grid" => (launch.global, self.grid) = (None, Some(value.parse()?)),
            "shared-bytes" => launch.shared_bytes = Some(parse_size(value)?),
            "offset" => launch.offset = Some(value.parse()?),
            "local" | "block" => launch.local = Some(value.parse()?),
            "arg" => launch.arguments.extend(ArgumentValue::parse_list(value)?),
            "trips" => launch.set_trips(value)?,
            "taken" => launch.set_taken(value)?,
            "pinned" => launch.pinned = Some(parse_switch(value)?),
            "resident" => launch.resident = Some(parse_switch(value)?),
            "launch-count" => launch.launch_count = Some(check_launch_count(parse_count(value)?)?),
            "interferers" => launch.interferers = Some(parse_count(value)?),
            "launches" => self.launches = Some(expand_home(value)?),
            "report" => self.report = Some(expand_home(value)?),
            "slowdown" => self.slowdown = Some(expand_home(value)?),
            "min-confidence" => self.min_confidence = parse_confidence(value)?,
            "embed" => self.embed = parse_switch(value)?,
            "parallel-for" => self.parallel_for = parse_switch(value)?,
            "select" => self.select = parse_switch(value)?,
            _ => {}
        }
        match self.grid.filter(|_| self.launch.local.is_some()) {
            Some(grid) => self.launch.set_grid(grid),
            None => Ok(()),
        }
    }

    /// Refuses options that need others, once all routes have been applied.
    pub fn check(&self) -> Result<()> {
        if self.select && self.timing_machine().is_none() {
            return Err(Error::new(
                "'select' goes by times, which a classifier does not give; name a 'machine' too",
            ));
        }
        self.grid.map_or(Ok(()), |grid| self.launch.clone().set_grid(grid).map_err(Error::new))
    }

    /// The names and values that `apply` would turn into these options.
    pub fn list(&self) -> Vec<(&'static str, String)> {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let path = |path: &Option<PathBuf>| text(path.as_ref().map(|path| path.display()));
        let (shipped, folder) = match &self.model {
            Some(ModelChoice::Shipped(index)) => (Some(ModelChoice::names(*index)), None),
            Some(ModelChoice::Folder(folder)) => (None, Some(folder.clone())),
            None => (None, None),
        };
        let launch = &self.launch;
        let single = [
            ("platform", text(shipped.map(|[platform, _]| platform))),
            ("recipe", text(shipped.map(|[_, recipe]| recipe).filter(|&it| it != RECIPES[0]))),
            ("model", path(&folder)),
            ("transfer", text(launch.transfer)),
            ("wgsize", text(launch.wgsize)),
            ("launches", path(&self.launches)),
            ("report", path(&self.report)),
            ("slowdown", path(&self.slowdown)),
            ("min-confidence", text(Some(self.min_confidence).filter(|&least| least > 0.0))),
            ("embed", text(self.embed.then_some(true))),
            ("parallel-for", text(self.parallel_for.then_some(true))),
            ("select", text(self.select.then_some(true))),
            ("machine", self.machine.clone()),
            ("kernel", self.kernel.clone()),
            ("global", text(launch.global.filter(|_| self.grid.is_none()))),
            ("grid", text(self.grid)),
            ("offset", text(launch.offset)),
            ("shared-bytes", text(launch.shared_bytes)),
            ("taken", text(launch.taken)),
            ("local", text(launch.local)),
            ("trips", text(launch.trips)),
            ("resident", text(launch.is_resident().then_some(true))),
            ("pinned", text(launch.is_pinned().then_some(true))),
            ("launch-count", text(launch.launch_count)),
            ("interferers", text(launch.interferers)),
        ];
        let single = single.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let trips =
            launch.trips_at.iter().map(|(line, trips)| ("trips", format!("{line}={trips}")));
        let taken =
            launch.taken_at.iter().map(|(line, share)| ("taken", format!("{line}={share}")));
        let is_last = |&(at, it): &(usize, &ArgumentValue)| {
            launch.arguments[at + 1..].iter().all(|later| later.key != it.key)
        };
        let arguments = launch
            .arguments
            .iter()
            .enumerate()
            .filter(is_last)
            .map(|(_, it)| ("arg", it.to_string()));
        single.chain(trips).chain(taken).chain(arguments).collect()
    }

    /// The machine whose times decide. There is none where only a classifier was named.
    pub fn timing_machine(&self) -> Option<&str> {
        self.machine.as_deref().or(self.model.is_none().then_some(DEFAULT_MACHINE))
    }

    /// The classifier that was named, or else the default one.
    pub fn classifier(&self) -> ModelChoice {
        self.model.clone().unwrap_or_default()
    }

    /// The files that the options name, whose contents the answers depend on.
    pub(crate) fn input_files(&self) -> Vec<PathBuf> {
        let model = match &self.model {
            Some(ModelChoice::Folder(folder)) => devmap_model::ModelFiles::paths(folder),
            _ => Vec::new(),
        };
        model.into_iter().chain(self.launches.clone()).chain(self.slowdown.clone()).collect()
    }
}

fn parse_confidence(text: &str) -> std::result::Result<f64, String> {
    let confidence = text.parse().ok().filter(|value| (0.0..=1.0).contains(value));
    confidence.ok_or(format!("'{text}' is not a number from 0 to 1"))
}

pub(crate) fn parse_switch(value: &str) -> std::result::Result<bool, String> {
    match value.to_ascii_lowercase().as_str() {
        "" | "1" | "true" | "on" | "yes" => Ok(true),
        "0" | "false" | "off" | "no" => Ok(false),
        _ => Err(format!("'{value}' is neither true nor false")),
    }
}

pub(crate) fn check_launch_count(count: u64) -> std::result::Result<u64, String> {
    (count > 0).then_some(count).ok_or("there must be at least 1 launch".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(lists: &[&str]) -> Result<Options> {
        let mut options = Options::default();
        lists.iter().try_for_each(|list| options.apply_list("here", list)).map(|()| options)
    }

    #[test]
    fn a_later_route_wins_and_arguments_add_up() {
        let Options { launch, .. } =
            applied(&["global=8; arg=n=1;wgsize=4", "global=64x2;arg=m=2 n=3"]).unwrap();
        assert_eq!((launch.wgsize, launch.global.unwrap().get()), (Some(4), [64, 2, 1]));
        let arguments = Vec::from_iter(launch.arguments.iter().map(ArgumentValue::to_string));
        assert_eq!(arguments, ["n=1", "m=2", "n=3"]);
    }

    #[test]
    fn an_error_names_the_route_and_the_option() {
        for (list, start) in [
            ("global=0", "here: option 'global': '0' is not a launch size"),
            ("local=1x1x1x1", "here: option 'local': '1x1x1x1' is not a launch size"),
            ("arg=64", "here: option 'arg': '64' is not an argument's value"),
            ("arg", "here: option 'arg': it needs a value"),
            ("globl=8", "here: option 'globl': unknown"),
        ] {
            let message = applied(&[list]).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
        }
    }
}
