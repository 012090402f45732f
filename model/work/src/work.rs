//! A formula's value at one launch.

use crate::gpu::Grid;
use crate::program::{Effort, Parameter, Sampler};
use crate::values::Values;
use crate::{
    ANY_SIZE, Assumption, Buffer, Construct, Demand, Formula, IdSpan, Launch, LaunchError, Leeway,
    Number, PartPlace, Scalar, Sizes,
};
use devmap_files::printable;

#[derive(Debug, Clone, PartialEq)]
pub struct Work {
    pub global: Sizes,
    /// The work-group that was given, or that the kernel requires, or else a usual one.
    pub local: Sizes,
    pub demand: Demand,
    /// What was assumed of this launch, besides the formula's own assumptions.
    pub assumptions: Vec<Assumption>,
    /// True if some of those leave the counts themselves in doubt, in a way that no range follows.
    pub(crate) has_doubtful_counts: bool,
    pub(crate) is_sampled: bool,
    pub(crate) effort: Effort,
    /// The arguments that the formula needs had these values, given or assumed.
    pub(crate) arguments: Vec<(u32, Scalar)>,
    /// True if the counts are exact, but for sums that were sampled and bytes that are an upper bound.
    /// Those are close.
    pub is_close: bool,
    /// True if only the host could tell the size of some buffer.
    pub lacks_sizes: bool,
}

impl Formula {
    /// The launch must have the global size and each integer argument that the work depends on.
    /// Any part of an argument that it lacks is assumed.
    pub fn evaluate(&self, launch: &Launch) -> Result<Work, LaunchError> {
        self.validate(launch)?;
        self.work(launch, Effort::Full)
    }

    /// Evaluates a launch without checking that a device would take it.
    pub fn work(&self, launch: &Launch, effort: Effort) -> Result<Work, LaunchError> {
        let (values, mut assumptions) = self.values(launch)?;
        let untold_parts = assumptions.len();
        let mut sampler = Sampler::new(effort, |parameter| values.of(parameter));
        let results = self.steps.run(&mut sampler);
        let [global, local] =
            [values.global, values.local].map(|it| Sizes::new(it).expect("they were sizes"));
        let group_size = if self.states_local(launch) { local.product() } else { 0 };
        let mut demand = Demand::of(self, &results, group_size as f64);
        let violated = self.provisos.iter().filter(|it| results[it.violation.index()] > 0.0);
        assumptions.extend(violated.map(|proviso| proviso.assumption.clone()));
        let upper_bounds =
            assumptions.iter().filter(|it| it.construct == Construct::Buffer).count();
        assumptions.extend(self.assumed_of_sizes(launch, global, local));
        let has_doubtful_counts =
            assumptions[untold_parts..].iter().any(|it| it.construct != Construct::Buffer);
        let is_sampled = sampler.has_sampled;
        assumptions.extend(is_sampled.then(|| {
            of_launch("a sum with no closed form was estimated from a sample of its terms".into())
        }));
        demand.grid = Some(Grid::of(self, &mut sampler, &results, demand.group_size));
        let unknown_sizes = self.apply_sizes(launch, &mut demand);
        let lacks_sizes = !unknown_sizes.is_empty();
        assumptions.extend(unknown_sizes);
        demand.is_exact &= assumptions.is_empty();
        let is_close =
            self.is_exact() && assumptions.len() == upper_bounds + usize::from(is_sampled);
        Ok(Work {
            is_close,
            lacks_sizes,
            global,
            local,
            demand,
            assumptions,
            has_doubtful_counts,
            is_sampled,
            effort,
            arguments: values.arguments,
        })
    }

    /// Applies the sizes of memory that `launch` gives, and says which it lacks.
    pub fn apply_sizes<N: Number>(
        &self,
        launch: &Launch,
        demand: &mut Demand<N>,
    ) -> Vec<Assumption> {
        let mut unknown = Vec::new();
        for (buffer, bytes) in self.buffers.iter().zip(&mut demand.buffers) {
            match self.known_size(buffer, launch) {
                Some(size) => bytes.confine(size.into(), buffer.is_reached_anywhere),
                // A map's size matters only to the transfer.
                None if !buffer.is_unbounded()
                    && (launch.transfer.is_some() || launch.is_resident()) => {}
                None => unknown.extend(buffer.unknown_size()),
            }
        }
        demand.local_bytes = demand.local_bytes + self.passed_local_bytes(launch);
        unknown
    }

    /// Gives the value of a parameter that reads an argument, if the launch has that.
    pub fn given_value(&self, launch: &Launch, parameter: Parameter) -> Option<f64> {
        let argument = self.argument(parameter.position()?)?;
        let arguments = vec![(argument.position, launch.argument(argument)?)];
        Some(
            Values { formula: self, launch, global: [1; 3], local: [1; 3], arguments }
                .of(parameter),
        )
    }

    /// The work-group that the kernel requires, or else the one that the launch states.
    pub fn stated_local(&self, launch: &Launch) -> Option<Sizes> {
        self.required_local.and_then(Sizes::new).or(launch.stated_local())
    }

    /// False where the driver chooses the work-group.
    fn states_local(&self, launch: &Launch) -> bool {
        self.required_local.is_some() || launch.group_size().is_some_and(|size| size > 0)
    }

    /// Looks the launch's values up, and says which parts of arguments it had to assume.
    pub(crate) fn values<'l>(
        &'l self,
        launch: &'l Launch,
    ) -> Result<(Values<'l>, Vec<Assumption>), LaunchError> {
        let needed = || self.needs().arguments.iter().map(|&at| &self.arguments[at]);
        let missing = needed().filter(|it| launch.argument(it).is_none());
        let (parts, wholes): (Vec<_>, Vec<_>) = missing.partition(|it| it.part.is_some());
        let Some(global) = launch.global.filter(|_| wholes.is_empty()) else {
            let arguments = wholes.into_iter().map(|it| it.name.clone()).collect();
            return Err(LaunchError::Missing { global: launch.global.is_none(), arguments });
        };
        let completed = (!parts.is_empty()).then(|| self.complete(launch));
        let value = |it| completed.as_ref().unwrap_or(launch).argument(it).unwrap_or(0.0.into());
        let assumed = parts.into_iter().map(|part| {
            let name = printable(&part.name);
            of_launch(match value(part) {
                value if value == ANY_SIZE.into() => {
                    format!("assumed that {name} is not null, unless 'arg' gives its bytes")
                }
                value => format!("assumed {name} = {value}, unless 'arg' gives it"),
            })
        });
        let values = Values {
            formula: self,
            launch,
            global: global.get(),
            local: self.stated_local(launch).unwrap_or_else(|| global.usual_local()).get(),
            arguments: needed().map(|it| (it.position, value(it))).collect(),
        };
        Ok((values, assumed.collect()))
    }

    fn assumed_of_sizes(&self, launch: &Launch, global: Sizes, local: Sizes) -> Vec<Assumption> {
        let is_partial = !local.divides(global);
        let is_shaped =
            launch.local.is_none() && self.required_local.is_none() && global.get()[1..] != [1, 1];
        let of_group = match self.states_local(launch) {
            false if self.uses_local() => Some(format!(
                "the work depends on the work-group size, which the driver chooses; assumed \
                 {local}, unless 'local' is given"
            )),
            true if is_shaped && self.uses_local() => Some(format!(
                "the work depends on the work-group's shape; assumed {local}, unless 'local' is given"
            )),
            true if is_partial && self.uses_local() => {
                Some("the last work-group is not full, but counts as if it were".into())
            }
            _ => None,
        };
        let ignores_offset = launch.has_offset()
            && !self.follows_offset
            && self.id_spans().contains(&IdSpan::Launch);
        let of_offset = ignores_offset
            .then(|| "the formula was stored without a global offset; assumed none".into());
        of_group.into_iter().chain(of_offset).map(of_launch).collect()
    }

    fn known_size(&self, buffer: &Buffer, launch: &Launch) -> Option<f64> {
        let given = |argument: Option<_>| Some(launch.argument(argument?)?.to_f64());
        let of_image = |place| given(self.part(buffer.position, place));
        let by_pixels = || {
            let size = |axis| of_image(PartPlace::ImageSize(axis)).map(|size| size.max(1.0));
            let planes = size(2).unwrap_or(1.0) * size(3).unwrap_or(1.0);
            Some(of_image(PartPlace::PixelBytes)? * size(0)? * size(1)? * planes)
        };
        given(self.argument(buffer.position).filter(|it| it.part.is_some()))
            .filter(|&size| size < ANY_SIZE as f64)
            .or_else(by_pixels)
    }

    /// A pointer that is no buffer points to local memory, whose size the launch sets.
    fn passed_local_bytes(&self, launch: &Launch) -> f64 {
        let is_local = |argument: &&crate::Argument| {
            argument.part.as_ref().is_some_and(|part| part.place == PartPlace::Size)
                && self.buffers.iter().all(|buffer| buffer.position != argument.position)
        };
        let sizes = self.arguments.iter().filter(is_local).filter_map(|it| launch.argument(it));
        sizes.map(|size| size.to_f64()).sum::<f64>() + launch.shared_bytes.unwrap_or(0) as f64
    }

    /// How far the true counts of `work` may lie beyond the steps' own range.
    pub(crate) fn leeway_of(&self, work: &Work) -> Leeway {
        match () {
            _ if work.has_doubtful_counts => Leeway::default(),
            _ if self.is_exact() => Leeway { may_be_less: false, may_be_more: false },
            _ => self.leeway,
        }
    }
}

impl Buffer {
    fn is_unbounded(&self) -> bool {
        self.is_reached_anywhere && self.span.is_none()
    }

    /// Says that its size is unknown, where only the host can tell it.
    pub fn unknown_size(&self) -> Option<Assumption> {
        let is_copy_open =
            self.map.is_some_and(|it| it.bytes.is_none() && (it.is_sent || it.is_fetched));
        let done = if self.is_unbounded() { "reached" } else { "mapped" };
        (self.is_unbounded() || is_copy_open).then(|| Assumption {
            construct: Construct::Buffer,
            ..of_launch(format!(
                "the code does not tell how much of '{0}' is {done}; its size is unknown, unless \
                 'arg' gives {0}=BYTES",
                printable(&self.name)
            ))
        })
    }
}

fn of_launch(text: String) -> Assumption {
    Assumption { file: None, line: None, construct: Construct::Launch, text }
}
