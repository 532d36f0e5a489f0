//! A sweep: values that take the place of `{NAME}` in the commands.

use serde_json::Value;

use crate::results::distinct;
use crate::{Case, Error, Result, text};

const MOST_SETTINGS: usize = 1000;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct ParameterArgs {
    /// Run with each of these values, separated by commas, in place of {NAME}; may be repeated
    #[arg(short = 'L', long, num_args = 2, value_names = ["NAME", "VALUES"], allow_hyphen_values = true)]
    parameter_list: Vec<String>,
    /// Run with each number from MIN to MAX in place of {NAME}
    #[arg(short = 'P', long, num_args = 3, value_names = ["NAME", "MIN", "MAX"], allow_negative_numbers = true)]
    parameter_scan: Vec<String>,
    /// The step between those numbers [default: 1]
    #[arg(short = 'D', long, value_name = "STEP", requires = "parameter_scan")]
    parameter_step_size: Option<f64>,
}

/// One value for each parameter.
#[derive(Clone, Default)]
pub(super) struct Setting(Vec<(String, String)>);

impl ParameterArgs {
    /// Every combination of the values. Each parameter must stand in one of `commands`.
    pub(super) fn settings(&self, commands: &[String]) -> Result<Vec<Setting>> {
        let list =
            |it: &[String]| Ok((it[0].clone(), it[1].split(',').map(String::from).collect()));
        let scan = |it: &[String]| Ok((it[0].clone(), self.scan(&it[1], &it[2])?));
        let all =
            self.parameter_list.chunks(2).map(list).chain(self.parameter_scan.chunks(3).map(scan));
        let mut settings = vec![Setting::default()];
        for (name, values) in all.collect::<Result<Vec<(String, Vec<String>)>>>()? {
            let (place, values) = (format!("{{{name}}}"), distinct(values));
            if !commands.iter().any(|it| it.contains(&place)) {
                return Err(Error::usage(format!(
                    "no command has {place:?}; write it where the value goes"
                )));
            }
            if settings[0].0.iter().any(|it| it.0 == name) {
                return Err(Error::usage(format!(
                    "the parameter {name:?} is given twice; give it once"
                )));
            }
            if settings.len() * values.len() > MOST_SETTINGS {
                return Err(Error::usage(format!(
                    "the sweep has over {MOST_SETTINGS} settings; give fewer values"
                )));
            }
            let with = |setting: &Setting, value: &String| {
                Setting([&setting.0[..], &[(name.clone(), value.clone())]].concat())
            };
            settings = settings
                .iter()
                .flat_map(|setting| values.iter().map(move |it| with(setting, it)))
                .collect();
        }
        Ok(settings)
    }

    /// It stops just past the limit, which the caller then reports.
    fn scan(&self, least: &str, most: &str) -> Result<Vec<String>> {
        let step = self.parameter_step_size.unwrap_or(1.0);
        let number = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite());
        let ends = number(least)
            .zip(number(most))
            .filter(|it| it.0 <= it.1 && step > 0.0 && step.is_finite());
        let (least, most) = ends.ok_or_else(|| {
            Error::usage("a scan takes two numbers, the smaller first, and a step above 0")
        })?;
        // Twelve digits hide the rounding in 0.1 + 0.2.
        let rounded = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
        let values = (0..=MOST_SETTINGS).map(|index| rounded(least + index as f64 * step));
        Ok(values.take_while(|it| *it <= most).map(|it| it.to_string()).collect())
    }
}

impl Setting {
    pub(super) fn fill(&self, command: &str) -> String {
        let filled = |text: String, (name, value): &(String, String)| {
            text.replace(&format!("{{{name}}}"), value)
        };
        self.0.iter().fold(command.to_owned(), filled)
    }

    /// Gives a case these parameters. Those that are numbers make a curve in the report.
    pub(super) fn case(&self, case: Case) -> Case {
        self.0.iter().fold(case, |case, (name, value)| {
            let number =
                value.parse().ok().map(Value::Number).filter(|it| text::value(it) == *value);
            case.param(name, number.unwrap_or_else(|| value.as_str().into()))
        })
    }
}
