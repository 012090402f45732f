//! Arithmetic that is recorded instead of done, and then written as C statements.
//!
//! Constants fold, equal expressions are one, and what no result needs is left out.

mod expr;
mod graph;
mod interval;
mod wrap;
mod writer;

pub(super) use expr::Expr;
pub(super) use graph::Code;
pub(super) use interval::Interval;
pub(super) use writer::{literal, write};

#[cfg(test)]
mod tests {
    use super::*;
    use devmap_work::Number;

    fn written(make: impl for<'c> Fn([Expr<'c>; 2]) -> Expr<'c>) -> String {
        let code = Code::default();
        let (statements, [result]) =
            write(&code, [make(["a", "b"].map(|name| Expr::input(&code, name)))]);
        format!("{statements}{result}")
    }

    #[test]
    fn brackets_keep_the_order_of_operations() {
        assert_eq!(written(|[a, b]| (a + b) * (a - (b - 1.0))), "(a + b) * (a - (b - 1.0))");
        assert_eq!(written(|[a, b]| a.over(b * 3.0) + a / 4.0), "a / (b * 3.0) + a * 0.25");
        assert_eq!(written(|[a, b]| a.if_positive(b, a) + 1.0), "(a > 0 ? b : a) + 1.0");
    }

    #[test]
    fn a_test_that_cannot_fail_is_left_out() {
        fn size(value: Expr) -> Expr {
            value.within(Interval::whole(1.0, 99.0))
        }
        assert_eq!(written(|[a, b]| (size(a) * 2.0).to_count().if_positive(b, a)), "b");
        assert_eq!(written(|[a, _]| (size(a) - 2.0).to_count()), "devmap_max(a - 2.0, 0.0)");
        assert_eq!(written(|[a, _]| (size(a) * 0.5).to_count()), "devmap_count(a * 0.5)");
    }

    #[test]
    fn only_what_is_needed_is_written_and_only_once() {
        assert_eq!(written(|[a, b]| (a + b).named("unused") * 0.0 + b * 1.0), "b");
        assert_eq!(written(|[a, b]| (a + b) * (a + b)), "  const double t1 = a + b;\nt1 * t1");
        assert_eq!(
            written(|[a, b]| a.named("n") + b.named("n")),
            "  const double n = a;\n  const double n_2 = b;\nn + n_2"
        );
    }
}
