//! Flags that several commands share. The plugin's options become flags of the same names.

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, error::ErrorKind};
use devmap::Frontend;
use devmap_judge::{Definition, OPTIONS, Options};
use devmap_work::LaunchTemplate;
use std::ffi::OsString;
use std::marker::PhantomData;

/// Says which of the plugin's options a command takes.
pub trait Selection: 'static {
    /// True if it takes several machines, and words in a launch that it works out itself.
    const EXPLORES: bool = false;

    fn has(name: &str) -> bool;
}

/// A command that annotates takes every option.
pub struct Annotating;
/// A command that only decides has nothing to embed in, or to guard.
pub struct Deciding;

impl Selection for Annotating {
    fn has(name: &str) -> bool {
        name != "stamp"
    }
}

impl Selection for Deciding {
    fn has(name: &str) -> bool {
        Annotating::has(name) && !matches!(name, "embed" | "select")
    }
}

/// The options that were given, each with its text.
pub struct OptionFlags<S>(Vec<(&'static str, String)>, PhantomData<fn() -> S>);

#[derive(Clone, clap::Args)]
pub struct ClangFlags {
    /// Flags for clang, where an input is source
    #[arg(last = true, value_name = "CLANG_FLAG")]
    flags: Vec<OsString>,
}

impl<S> OptionFlags<S> {
    /// A launch in one variable is bad usage here.
    pub fn options(&self) -> Options {
        if let Some(variable) = template(&self.0).variable() {
            let is_sized = |name: &str| matches!(name, "global" | "local" | "arg");
            let given = self.0.iter().find(|it| is_sized(it.0) && it.1.contains(variable));
            let text = given.map_or(variable, |it| &it.1);
            bad_usage(format!(
                "'{text}' is no number; only `devmap explain` takes a launch in one variable"
            ));
        }
        self.options_at(1)
    }

    /// Gives the launch's variable this value, if it has one.
    pub fn options_at(&self, value: u64) -> Options {
        let options = parse(&self.0, value).unwrap_or_else(|cause| bad_usage(cause));
        options.check().map_or_else(|cause| bad_usage(cause.to_string()), |()| options)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|it| it.0 == name).map(|it| &*it.1)
    }

    /// `rewrite` gets each option's name and text, and gives its new text or drops it.
    pub fn rewritten(&self, rewrite: impl for<'t> Fn(&'t str, &'t str) -> Option<String>) -> Self {
        let given = self.0.iter().filter_map(|(name, text)| Some((*name, rewrite(name, text)?)));
        Self(given.collect(), PhantomData)
    }

    /// Gives the options once for each machine that they name, or else as they are.
    pub fn per_machine(&self) -> Vec<Self> {
        let only = |machine: Option<&str>| {
            self.rewritten(|name, text| {
                (name != "machine" || Some(text) == machine).then(|| text.into())
            })
        };
        let machines = self.0.iter().filter(|it| it.0 == "machine");
        let each = Vec::from_iter(machines.map(|it| only(Some(&it.1))));
        if each.is_empty() { vec![only(None)] } else { each }
    }

    pub fn template(&self) -> LaunchTemplate {
        template(&self.0)
    }
}

fn template(given: &[(&str, String)]) -> LaunchTemplate {
    let all = |name| given.iter().filter(move |it| it.0 == name).map(|it| it.1.clone());
    LaunchTemplate {
        global: all("global").next(),
        local: all("local").next(),
        arguments: all("arg").collect(),
    }
}

fn parse(given: &[(&str, String)], variable: u64) -> Result<Options, String> {
    let mut options = Options { launch: template(given).at(variable)?, ..Options::default() };
    for (name, text) in given.iter().filter(|it| !matches!(it.0, "global" | "local" | "arg")) {
        options.set(name, text)?;
    }
    Ok(options)
}

pub fn bad_usage(cause: String) -> ! {
    clap::Error::raw(ErrorKind::InvalidValue, cause + "\n").exit()
}

fn flag<S: Selection>(&Definition { name, value_name, help }: &Definition) -> Arg {
    let flag = Arg::new(name).long(name).help(help);
    let Some(value_name) = value_name else { return flag.action(ArgAction::SetTrue) };
    let is_launch =
        ["global", "local", "grid", "block", "offset", "shared-bytes", "arg"].contains(&name);
    let check = move |text: &str| {
        let has_word = |number: &str| number.contains(|c: char| c.is_alphabetic() && c != 'x');
        let is_for_later =
            S::EXPLORES && is_launch && text.rsplit('=').next().is_some_and(has_word);
        if !is_for_later {
            parse(&[(name, text.to_owned())], 2)?;
        }
        Ok::<_, String>(text.to_owned())
    };
    let flag = flag.value_name(value_name).value_parser(check);
    match name {
        "arg" | "trips" | "taken" => flag.action(ArgAction::Append),
        "machine" if S::EXPLORES => flag.action(ArgAction::Append).value_hint(ValueHint::AnyPath),
        "grid" => flag.conflicts_with("global"),
        "block" => flag.conflicts_with("local"),
        "platform" | "recipe" => flag.conflicts_with("model"),
        "model" | "machine" | "launches" | "report" | "slowdown" => {
            flag.value_hint(ValueHint::AnyPath)
        }
        _ => flag,
    }
}

impl<S: Selection> clap::Args for OptionFlags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(OPTIONS.iter().filter(|option| S::has(option.name)).map(flag::<S>))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Selection> clap::FromArgMatches for OptionFlags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for &Definition { name, value_name, .. } in OPTIONS.iter().filter(|it| S::has(it.name)) {
            match value_name {
                Some(_) => {
                    let texts = matches.get_many::<String>(name).into_iter().flatten();
                    given.extend(texts.map(|text| (name, text.clone())));
                }
                None => given.extend(matches.get_flag(name).then(|| (name, String::new()))),
            }
        }
        Ok(Self(given, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl From<ClangFlags> for Frontend {
    fn from(ClangFlags { flags }: ClangFlags) -> Self {
        Self::new(flags)
    }
}
