//! A launch that is written in one variable, such as `--global NxN --arg n=N`.

use crate::{ArgumentValue, Launch, Sizes};

/// The text of each option. Each number in it may be a sum of products, such as `N*N/4+1`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LaunchTemplate {
    pub global: Option<String>,
    pub local: Option<String>,
    pub arguments: Vec<String>,
}

impl LaunchTemplate {
    /// The first capital letter that stands for a number.
    pub fn variable(&self) -> Option<&str> {
        let arguments = self.arguments.iter().flat_map(|list| list.split_whitespace());
        let values = arguments.filter_map(|argument| Some(argument.split_once('=')?.1));
        self.global
            .iter()
            .chain(&self.local)
            .flat_map(|sizes| sizes.split('x'))
            .chain(values)
            .find_map(variable_in)
    }

    /// Works out a sum of products of plain numbers.
    pub fn arithmetic(text: &str) -> Option<f64> {
        evaluate(text, "", f64::NAN)
    }

    pub fn at(&self, value: u64) -> Result<Launch, String> {
        let variable = self.variable();
        let filled = |text: &str, least: f64| match variable_in(text) {
            None => Ok(text.to_owned()),
            Some(_) => match evaluate(text, variable.unwrap_or_default(), value as f64) {
                Some(number) => Ok(number.ceil().max(least).to_string()),
                None => Err(format!(
                    "'{text}' is not a number, nor a sum of products of numbers and one variable"
                )),
            },
        };
        let sizes = |text: &String| {
            text.split('x')
                .map(|size| filled(size, 1.0))
                .collect::<Result<Vec<_>, _>>()?
                .join("x")
                .parse::<Sizes>()
        };
        let argument = |text: &str| match text.split_once('=') {
            Some((name, number)) => Ok(format!("{name}={}", filled(number, f64::MIN)?)),
            None => Ok(text.to_owned()),
        };
        let arguments =
            self.arguments.iter().flat_map(|list| list.split_whitespace()).map(argument);
        Ok(Launch {
            global: self.global.as_ref().map(sizes).transpose()?,
            local: self.local.as_ref().map(sizes).transpose()?,
            arguments: ArgumentValue::parse_list(
                &arguments.collect::<Result<Vec<_>, String>>()?.join(" "),
            )?,
            ..Launch::default()
        })
    }
}

/// `E` and `X` are no variables, as `1E6` and `8X8` are numbers and sizes.
fn variable_in(text: &str) -> Option<&str> {
    let at = text
        .find(|c: char| c.is_ascii_uppercase() && !matches!(c, 'E' | 'X'))
        .filter(|_| !text.contains("0x"))?;
    Some(&text[at..=at])
}

fn evaluate(text: &str, variable: &str, value: f64) -> Option<f64> {
    let number =
        |text: &str| if text.trim() == variable { Some(value) } else { text.trim().parse().ok() };
    let power = |text: &str| {
        text.split_once('^')
            .map_or_else(|| number(text), |(a, b)| Some(number(a)?.powf(number(b)?)))
    };
    let quotient = |text: &str| text.split('/').map(power).reduce(|a, b| Some(a? / b?))?;
    let product = |text: &str| text.split('*').map(quotient).product::<Option<f64>>();
    let difference = |text: &str| text.split('-').map(product).reduce(|a, b| Some(a? - b?))?;
    text.split('+').map(difference).sum::<Option<f64>>().filter(|sum| sum.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(global: &str, arguments: &str) -> LaunchTemplate {
        LaunchTemplate {
            global: Some(global.into()),
            arguments: vec![arguments.into()],
            ..Default::default()
        }
    }

    #[test]
    fn the_variable_takes_its_value_everywhere() {
        let template = template("N*N/4xN-1", "N=N^2+1 m=-3");
        let launch = template.at(5).unwrap();
        assert_eq!((template.variable(), launch.global.unwrap().get()), (Some("N"), [7, 4, 1]));
        assert_eq!(
            launch.arguments.iter().map(ArgumentValue::to_string).collect::<Vec<_>>(),
            ["N=26", "m=-3"]
        );
    }

    #[test]
    fn plain_numbers_have_no_variable_and_two_are_refused() {
        assert_eq!(template("1E3X8", "N = 0xFF").variable(), None);
        assert!(template("NxM", "").at(2).unwrap_err().contains("one variable"));
    }
}
