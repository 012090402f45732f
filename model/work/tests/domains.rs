//! Checks sums over random domains against counting their points one by one.

use devmap_work::algebra::{Algebra, Case, Expr, Variable};
use devmap_work::domain::Domain;
use devmap_work::program::{Exporter, Function, Parameter, Sampler};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// A point is two arguments, the group and local ids, the global id, and two loop counters.
type Point = [i64; 7];

#[derive(Debug)]
enum Tree {
    Constant(i64),
    Leaf(usize),
    Add(Box<Tree>, Box<Tree>),
    Scale(Box<Tree>, Box<Tree>),
    Apply(Function, Box<Tree>, Box<Tree>),
}

impl Tree {
    fn random(random: &mut ChaCha8Rng, depth: u32) -> Box<Self> {
        let below = |random: &mut ChaCha8Rng| Self::random(random, depth - 1);
        let small = |random: &mut ChaCha8Rng, least| {
            Box::new(Self::Constant(random.random_range(least..6)))
        };
        let argument = |random: &mut ChaCha8Rng| Box::new(Self::Leaf(random.random_range(0..2)));
        Box::new(match random.random_range(0..if depth == 0 { 3 } else { 14 }) {
            0 => Self::Constant(random.random_range(-6..12)),
            1..=2 => Self::Leaf(random.random_range(0..7)),
            3..=6 => Self::Add(below(random), below(random)),
            7..=8 => Self::Scale(below(random), small(random, -3)),
            9 => Self::Scale(below(random), argument(random)),
            10 => Self::Apply(Function::Minimum, below(random), below(random)),
            11 => Self::Apply(Function::Maximum, below(random), below(random)),
            12 => Self::Apply(Function::Quotient, below(random), small(random, 1)),
            _ => Self::Apply(Function::Modulo, below(random), small(random, 1)),
        })
    }

    fn at(&self, point: &Point) -> i64 {
        match self {
            Self::Constant(value) => *value,
            Self::Leaf(at) => point[*at],
            Self::Add(a, b) => a.at(point) + b.at(point),
            Self::Scale(a, b) => a.at(point) * b.at(point),
            Self::Apply(Function::Minimum, a, b) => a.at(point).min(b.at(point)),
            Self::Apply(Function::Maximum, a, b) => a.at(point).max(b.at(point)),
            Self::Apply(Function::Quotient, a, b) => a.at(point).div_euclid(b.at(point)),
            Self::Apply(_, a, b) => a.at(point).rem_euclid(b.at(point)),
        }
    }

    fn expression<'a>(&self, leaves: &[Expr<'a>; 7]) -> Expr<'a> {
        match self {
            Self::Constant(value) => leaves[0].algebra().constant((*value).into()),
            Self::Leaf(at) => leaves[*at],
            Self::Add(a, b) => a.expression(leaves) + b.expression(leaves),
            Self::Scale(a, b) => a.expression(leaves) * b.expression(leaves),
            Self::Apply(function, a, b) => {
                Expr::apply(*function, &[a.expression(leaves), b.expression(leaves)])
            }
        }
    }
}

#[test]
fn a_sum_equals_the_count_of_its_points() {
    let mut compared = 0;
    for seed in 0..1500 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let guards: Vec<_> =
            (0..random.random_range(1..4)).map(|_| Tree::random(random, 3)).collect();
        let value =
            if seed % 4 == 0 { Tree::random(random, 1) } else { Box::new(Tree::Constant(1)) };
        let (program, slot) = Algebra::with(10_000_000, |algebra| {
            let argument = |position| {
                algebra.parameter(Parameter::Argument { position, bits: 32, is_unsigned: false })
            };
            let [group, local, global, outer, inner] = [
                Variable::group_id(0),
                Variable::local_id(0),
                Variable::global_id(0),
                Variable::counter(1),
                Variable::counter(2),
            ]
            .map(|variable| algebra.variable(variable));
            let leaves = [argument(0), argument(1), group, local, global, outer, inner];
            let tests = guards.iter().map(|guard| guard.expression(&leaves));
            let tests = tests.chain([leaves[0] - outer, outer + 2 - inner]).collect();
            let case = Case { tests, share: algebra.constant(1) };
            let sum = Domain::of_launch(&case, 2, value.expression(&leaves)).sum();
            let mut exporter = Exporter::default();
            let slot = exporter.export(sum.unwrap_or_else(|| panic!("seed {seed} has no sum")));
            (exporter.finish().unwrap(), slot)
        });
        for _ in 0..6 {
            let [n, m] = [random.random_range(-1..7), random.random_range(-4..9)];
            let [groups, size] = [random.random_range(1..4), random.random_range(1..6)];
            let ids = (0..groups * size).map(|id| [id / size, id % size, id]);
            let counters =
                || (0..=n).flat_map(|outer| (0..=outer + 2).map(move |inner| [outer, inner]));
            let points =
                ids.flat_map(|[a, b, c]| counters().map(move |[d, e]| [n, m, a, b, c, d, e]));
            let inside = points.filter(|point| guards.iter().all(|guard| guard.at(point) >= 0));
            let expected: i64 = inside.map(|point| value.at(&point)).sum();
            let mut sampler =
                Sampler::new(devmap_work::program::Effort::Full, |parameter| match parameter {
                    Parameter::Argument { position, .. } => [n, m][position as usize] as f64,
                    Parameter::Global(0) => (groups * size) as f64,
                    Parameter::Local(0) => size as f64,
                    Parameter::Groups(0) => groups as f64,
                    _ => 1.0,
                });
            let values = program.run(&mut sampler);
            if !sampler.has_sampled {
                let launch = format!("n={n} m={m} {groups}x{size}");
                assert_eq!(
                    values[slot.index()].round(),
                    expected as f64,
                    "seed {seed}, {launch}: {guards:?} {value:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 8800, "{compared}");
}
