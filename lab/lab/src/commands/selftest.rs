//! `samovar bench selftest`: how often the lab is fooled on this machine.
//!
//! Each comparison is an experiment of its own, run as `bench command` runs it. In one table
//! the correction would make false verdicts rarer, and the test too easy.

use std::time::Duration;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, FromArgMatches};

use super::BenchArgs;
use super::command::{Script, Shell};
use crate::results::{Verdict, this_machine};
use crate::run::{Experiment, Planned, Replication, catch_interrupts};
use crate::scaling::Calibration;
use crate::text::{Table, percent};
use crate::{Case, Error, NoBackends, Output, Result, Results, Runner, export, print, stats};
use samovar_command::tell;

pub(super) const NAME: &str = "selftest";
const ABOUT: &str = "Count the lab's false verdicts and missed slowdowns on this machine";
const LEVEL: f64 = 0.01;
const MOST_PAIRS: usize = 200;
/// The number of turns that a shell loop makes.
const WORK: Calibration =
    Calibration { initial: 500, growth: 1.2, maximum: 1 << 20, target: Duration::from_millis(7) };

#[derive(Args)]
struct SelftestArgs {
    /// Comparisons of a command with itself; at most 5% may say worse or better
    #[arg(long, value_name = "N", default_value = "100")]
    identical: u16,
    /// Comparisons with a planted 10% slowdown; at least 90% must say worse
    #[arg(long, value_name = "N", default_value = "20")]
    planted: u16,
}

pub(super) fn subcommand() -> clap::Command {
    SelftestArgs::augment_args(clap::Command::new(NAME)).about(ABOUT)
}

pub(super) fn run(mut arguments: BenchArgs, matches: &ArgMatches) -> Result<()> {
    let counts = SelftestArgs::from_arg_matches(matches).map_err(Error::usage)?;
    if arguments.list || !arguments.case.is_empty() || !arguments.on.is_empty() {
        return Err(Error::usage("selftest has no cases to choose; use --identical and --planted"));
    }
    if arguments.threshold.is_some() {
        return Err(Error::usage("selftest has targets of its own; leave out --threshold"));
    }
    if matches.value_source("level") != Some(ValueSource::CommandLine) {
        arguments.level = LEVEL;
    }
    arguments.max_runs.get_or_insert(MOST_PAIRS.max(arguments.runs.unwrap_or(0)));
    let replication = arguments.replication(false)?;
    let output = Output::create(arguments.out.as_deref())?;
    let settings = arguments.settings(&replication, &output);
    let mut results =
        Results { settings, machine: this_machine(crate::run::cores()), ..Results::new() };
    results.suites.insert(NAME.into(), ABOUT.into());

    catch_interrupts();
    let runner = Runner::new(&NoBackends, &output, arguments.timeout);
    let outcome = compare_all(&counts, replication, &runner, &mut results);
    if !results.measurements.is_empty() {
        export::write_files(&results, &output)?;
    }
    outcome?;
    let (level, pairs) = (percent(arguments.level), arguments.max_runs.unwrap_or(MOST_PAIRS));
    print(format!("Measured at level {level}, with up to {pairs} pairs:"));
    export::conclude(&results, &output);
    tally(&results)
}

fn script(turns: u64) -> String {
    format!("i=0; while [ $i -lt {turns} ]; do i=$((i + 1)); done")
}

fn compare_all(
    counts: &SelftestArgs,
    mut replication: Replication,
    runner: &Runner<'_>,
    all: &mut Results,
) -> Result<()> {
    let shell = Shell::usual();
    let best_of_five = |turns| {
        let mut times = (0..5).map(|_| shell.time(&script(turns), runner));
        times.try_fold(Duration::MAX, |best, time| Ok(best.min(time?)))
    };
    let turns = WORK.run(best_of_five)?.size;
    let kinds =
        [("identical", counts.identical, turns), ("planted", counts.planted, turns * 11 / 10)];
    for (name, count, other_turns) in kinds {
        tell(format!("{name}: {count} comparisons"));
        for number in 1..=count {
            let variants = [("first", turns), ("second", other_turns)]
                .map(|(name, turns)| Script::new(&shell, script(turns)).variant(name));
            let case = Case::new(name).param("number", number).variants(variants);
            replication.seed = replication.seed.wrapping_add(1);
            let mut one = Results::new();
            Experiment::new(vec![Planned { suite: NAME, case }], &replication)
                .run(runner, &mut one)?;
            super::bench::failures(&one)?;
            all.measurements.append(&mut one.measurements);
            all.comparisons.append(&mut one.comparisons);
        }
    }
    Ok(())
}

/// Prints the counts, and fails if they miss their targets.
fn tally(results: &Results) -> Result<()> {
    let count = |case: &str, wanted: &dyn Fn(Verdict) -> bool| {
        results.comparisons.iter().filter(|one| one.case == case && wanted(one.verdict)).count()
    };
    let verdicts = [Verdict::Worse, Verdict::Better, Verdict::Same, Verdict::Inconclusive];
    let headings = ["comparisons"].into_iter().chain(verdicts.map(Verdict::name));
    let mut table = Table::new(headings.chain(["median pairs"]));
    for case in ["identical", "planted"] {
        let runs = results.measurements.iter().filter(|one| one.case == case);
        let runs: Vec<_> = runs.map(|one| one.samples.len() as f64).collect();
        let counts = verdicts.map(|verdict| count(case, &|found| found == verdict).to_string());
        let pairs = (!runs.is_empty()).then(|| stats::median(&runs).to_string());
        table.row([case.to_owned()].into_iter().chain(counts).chain(pairs));
    }
    let (fooled, identical) =
        (count("identical", &Verdict::differs), count("identical", &|_| true));
    let found = count("planted", &|verdict| verdict == Verdict::Worse);
    let planted = count("planted", &|_| true);
    print(format!(
        "{table}\nFalse verdicts: {fooled} of {identical} (target: at most 5%)\n\
         Slowdowns of 10% found: {found} of {planted} (target: at least 90%)"
    ));
    match fooled * 20 <= identical && found * 10 >= planted * 9 {
        true => Ok(()),
        false => Err(Error::failed("a target was missed; quieten the machine or raise --max-runs")),
    }
}
