//! `samovar bench`.

use clap::{ArgMatches, Args, FromArgMatches};

use super::command::Commands;
use super::{BenchArgs, selection, selftest};
use crate::results::{Published, Term, this_machine};
use crate::run::{Experiment, Planned, catch_interrupts};
use crate::{Case, Description, Error, Launcher, Output, Request, Result, Results, Runner, Suite};
use crate::{export, print, text};

/// The `bench` command: the suites that it was given, `bench command` and `bench selftest`.
pub struct Bench {
    suites: Vec<Box<dyn Suite>>,
}

/// A suite that takes part, and what was asked of it.
type Chosen<'a> = (&'a dyn Suite, Request<'a>);

impl Bench {
    /// Each suite becomes a subcommand.
    pub fn new(mut suites: Vec<Box<dyn Suite>>) -> Self {
        suites.push(Box::new(Commands));
        Self { suites }
    }

    /// The command line. Options that the caller adds should be global.
    pub fn command(&self) -> clap::Command {
        let command = clap::Command::new("bench");
        BenchArgs::augment_args(command)
            .about("Measure each suite's headline cases, or one suite, and write a report")
            .subcommand_value_name("SUITE")
            .subcommand_help_heading("Suites")
            .subcommands(self.suites.iter().map(|suite| subcommand(suite.as_ref())))
            .subcommand(selftest::subcommand())
    }

    /// Runs what `matches`, parsed by [`command`](Self::command), asks for.
    pub fn run(&self, matches: &ArgMatches, launcher: &dyn Launcher) -> Result<()> {
        let arguments = BenchArgs::from_arg_matches(matches).map_err(Error::usage)?;
        if let Some(matches) = matches.subcommand_matches(selftest::NAME) {
            return selftest::run(arguments, matches);
        }
        let only_headlines = matches.subcommand().is_none() && !arguments.full && !arguments.list;
        let replication = arguments.replication(only_headlines)?;
        let mut chosen = self.choose(matches, arguments.full, launcher)?;
        let description = chosen.first().map(|(suite, request)| suite.describe(request));
        let description = description.unwrap_or_default();
        let select =
            |plan| selection::select(plan, &arguments, only_headlines, &description.skipped);
        let mut plan = Vec::new();
        for (suite, request) in &chosen {
            plan.extend(planned(*suite, suite.cases(request)?));
        }
        if plan.is_empty() {
            return Ok(());
        }
        let mut plan = select(plan)?;
        if arguments.list {
            print(selection::listing(&plan).to_string().trim_end());
            return Ok(());
        }
        if arguments.threshold.is_some() && plan.iter().all(|it| it.case.variants.len() < 2) {
            return Err(Error::usage(
                "--threshold needs a ratio; run a baseline and another variant",
            ));
        }
        chosen.retain(|(suite, _)| plan.iter().any(|planned| planned.suite == suite.name()));

        let output = Output::create(arguments.out.as_deref())?;
        catch_interrupts();
        let runner = Runner::new(launcher, &output, arguments.timeout);
        for (suite, request) in &chosen {
            if let Some(cases) = suite.calibrate(request, &runner)? {
                plan.retain(|planned| planned.suite != suite.name());
                plan.extend(planned(*suite, cases));
            }
        }
        plan.sort_by_key(|one| chosen.iter().position(|(suite, _)| suite.name() == one.suite));
        let plan = select(plan)?;
        let mut results = describe(&chosen, description);
        results.settings.extend(arguments.settings(&replication, &output));
        let outcome = Experiment::new(plan, &replication).run(&runner, &mut results);
        match outcome {
            // Leave the results of an earlier run in this folder alone.
            Err(_) if results.measurements.is_empty() => return outcome,
            Err(_) => results.warn("the run was interrupted; rerun it for all samples".into()),
            Ok(()) => {}
        }
        export::publish(&results, &output)?;
        for (suite, request) in &chosen {
            suite.finish(request, &results, &output)?;
        }
        outcome.and_then(|()| failures(&results))?;
        arguments.threshold.map_or(Ok(()), |it| samovar_report::hold_results(&results, it))
    }

    fn choose<'a>(
        &'a self,
        matches: &ArgMatches,
        full: bool,
        launcher: &'a dyn Launcher,
    ) -> Result<Vec<Chosen<'a>>> {
        let mut chosen = Vec::new();
        for suite in self.suites.iter().map(Box::as_ref) {
            let (named, matches) = match matches.subcommand() {
                Some((name, matches)) if name == suite.name() => (true, matches.clone()),
                None if suite.runs_by_default() => {
                    let defaults = subcommand(suite).try_get_matches_from([suite.name()]);
                    (false, defaults.map_err(Error::usage)?)
                }
                _ => continue,
            };
            chosen.push((suite, Request { full, named, launcher, matches }));
        }
        Ok(chosen)
    }
}

fn planned(suite: &dyn Suite, cases: Vec<Case>) -> impl Iterator<Item = Planned> {
    cases.into_iter().map(|case| Planned { suite: suite.name(), case })
}

fn subcommand(suite: &dyn Suite) -> clap::Command {
    suite.arguments(clap::Command::new(suite.name())).about(suite.about()).long_about(None)
}

/// Results that hold all but the figures.
fn describe(chosen: &[Chosen<'_>], description: Description) -> Results {
    let Description { settings, machine, notes, variant_notes, skipped } = description;
    let machine = this_machine(crate::run::cores()).into_iter().chain(machine).collect();
    let mut results =
        Results { settings, machine, notes, variant_notes, skipped, ..Results::new() };
    for (suite, _) in chosen {
        results.suites.insert(suite.name().into(), suite.about().into());
        results.terms.extend(suite.terms().iter().map(|&(name, meaning)| Term {
            suite: suite.name().into(),
            name: name.into(),
            meaning: meaning.into(),
        }));
        let in_suite = |table| Published { suite: suite.name().into(), ..table };
        results.published.extend(suite.published().into_iter().map(in_suite));
    }
    results
}

/// A failed variant fails the job, once the others have been reported.
pub(super) fn failures(results: &Results) -> Result<()> {
    let failed: Vec<_> = results.skipped.iter().filter(|skipped| skipped.failed).collect();
    let Some(first) = failed.first() else { return Ok(()) };
    let count = text::count(failed.len(), "variant");
    let message = format!("{count} failed and gave no figure: {}: {}", first.what, first.why);
    Err(Error::failed(text::one_line(&message)))
}
