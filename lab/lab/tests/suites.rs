//! What `bench` asks of a suite, and when.

use std::process::Command;
use std::time::Duration;

use samovar_lab::results::{Published, Skipped};
use samovar_lab::scaling::Calibration;
use samovar_lab::*;
use samovar_meter::Reading;

/// Its back ends print a reading: `fast` takes the job's argument in seconds, `slow` twice that.
struct Echoes;

impl Launcher for Echoes {
    fn backends(&self) -> Vec<String> {
        vec!["fast".into(), "slow".into()]
    }

    fn command(&self, backend: &str, job: &Job) -> Result<Command> {
        let seconds =
            job.args[0].parse::<f64>().unwrap() * if backend == "slow" { 2.0 } else { 1.0 };
        let mut command = Command::new("echo");
        command.arg(Reading { seconds, iterations: 1, ..Reading::default() }.to_string());
        Ok(command)
    }

    fn describe(&self) -> Description {
        Description { skipped: vec![Skipped::new("absent", "no device")], ..Description::default() }
    }
}

#[derive(clap::Args)]
struct Arguments {
    #[arg(long, default_value = "3")]
    size: u64,
    #[arg(long)]
    calibrated: bool,
}

struct Sizes;

fn cases(request: &Request<'_>, size: u64) -> Vec<Case> {
    let job = Job::new("payload", [size]);
    let case = |name| Case::new(name).param("size", size).variants(request.on_backends(&job));
    vec![case("main").headline(true), case("extra")]
}

impl Suite for Sizes {
    fn name(&self) -> &'static str {
        "sized"
    }

    fn about(&self) -> &'static str {
        "A suite for tests"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        <Arguments as clap::Args>::augment_args(command)
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        Ok(cases(request, request.arguments::<Arguments>()?.size))
    }

    fn calibrate(&self, request: &Request<'_>, _: &Runner<'_>) -> Result<Option<Vec<Case>>> {
        if !request.arguments::<Arguments>()?.calibrated {
            return Ok(None);
        }
        let target = Duration::from_secs(100);
        let calibration = Calibration { initial: 1, growth: 2.0, maximum: 16, target };
        let found = calibration.run(|size| Ok(Duration::from_secs(size)))?;
        let cases = cases(request, found.size).into_iter();
        Ok(Some(cases.map(|case| case.warn(found.miss.clone())).collect()))
    }

    fn published(&self) -> Vec<Published> {
        vec![Published::new("A table", "a paper", "a machine")]
    }

    fn finish(&self, _: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        output.write("copy/results.json", serde_json::to_string(results).unwrap())
    }
}

/// Runs `bench`, and returns the results as the suite's hook saw them.
fn bench(arguments: &str) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let bench = Bench::new(vec![Box::new(Sizes)]);
    let fixed = ["bench", "--runs=1", "--out", folder.path().to_str().unwrap()];
    let words = fixed.into_iter().chain(arguments.split_whitespace());
    bench.run(&bench.command().try_get_matches_from(words).unwrap(), &Echoes)?;
    let copy = std::fs::read(folder.path().join("copy/results.json")).unwrap();
    Ok(serde_json::from_slice(&copy).unwrap())
}

fn ran(arguments: &str) -> String {
    let results = bench(arguments).unwrap();
    let figures = results.metric("sized", "seconds");
    let figures = figures.map(|one| format!("{} {} {}", one.case, one.variant, one.median));
    figures.collect::<Vec<_>>().join(", ")
}

#[test]
fn options_choose_the_cases_and_the_variants() {
    assert_eq!(ran(""), "main fast 3, main slow 6");
    assert_eq!(ran("--full --on slow"), "main slow 6, extra slow 6");
    assert_eq!(ran("--case extra --variants fast"), "extra fast 3");
    assert_eq!(ran("sized --size 5 --on fast"), "main fast 5, extra fast 5");
    let absent = bench("--on absent").unwrap_err();
    assert_eq!((absent.exit_code(), &*absent.to_string()), (2, "cannot run on absent: no device"));
}

#[test]
fn calibrated_cases_replace_the_planned_ones_and_tell_of_a_miss() {
    let results = bench("sized --calibrated --case main").unwrap();
    assert_eq!(
        (results.comparisons.len(), &results.comparisons[0].params["size"]),
        (1, &16.into())
    );
    assert!(results.warnings.iter().any(|warning| warning.contains("missed its target")));
    assert_eq!((&*results.published[0].suite, &*results.skipped[0].what), ("sized", "absent"));
}
