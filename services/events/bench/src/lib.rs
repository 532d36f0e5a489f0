//! `samovar bench events`.

mod browser;
mod cipher;
mod home;
mod press;
mod sizes;
mod stages;
mod tees;

use std::time::Instant;

use clap::Args;
use samovar_command::{Error, Output, Result, print};
use samovar_events_deployer::{Context, Nodes};
use samovar_events_node::boards;
use samovar_events_protocol::node::ToNode;
use samovar_lab::results::Published;
use samovar_lab::{Case, Description, Metric, Request, Results, Runner, Sample, Suite, Variant};

use home::Home;
pub use samovar_events_host::Command;

const ECHOES: u32 = 1000;

/// The smart home on this machine.
struct Events(samovar_host::Payloads);

/// The suite of `samovar bench events`.
pub fn suite(payloads: samovar_host::Payloads) -> Box<dyn Suite> {
    Box::new(Events(payloads))
}

#[derive(Args)]
#[command(about = None, long_about = None)]
struct Arguments {
    /// The presses of the switch in each run, for each setting of the probes
    #[arg(long, value_name = "N", default_value = "220", value_parser = clap::value_parser!(u32).range(110..=5000))]
    presses: u32,
    /// With mixed, the gateway runs on TrustZone and the devices on Sancus, both emulated
    #[arg(long, value_name = "WHICH", default_value = "alike")]
    nodes: Nodes,
}

impl Suite for Events {
    fn name(&self) -> &'static str {
        "events"
    }

    fn about(&self) -> &'static str {
        "Attested event-driven applications: the smart home's switch, stage by stage, and live updates"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("switch", "a press of the smart home's switch"),
            ("update", "replacing a module while the application runs"),
            ("echo", "one message to a node and back"),
            ("downtime_seconds", "the part of an update in which the module handles no events"),
        ]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let mut description = request.launcher.describe();
        if request.arguments::<Arguments>().is_ok_and(|it| it.nodes == Nodes::Mixed) {
            description.notes.push(
                "With nodes=mixed, TrustZone is emulated by QEMU, and Sancus's cycles and serial line are \
                 modelled. Neither is hardware. An update's modelled share counts none of those cycles, and so is a lower bound."
                    .into(),
            );
        }
        description
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let (payloads, Arguments { presses, nodes }) = (self.0, request.arguments()?);
        let (is_mixed, mut backends) = (nodes == Nodes::Mixed, request.launcher.backends());
        if is_mixed {
            boards::check()?;
            // Only the web server would differ, by far less than the boards' noise.
            backends.drain(..backends.len().saturating_sub(1));
        }
        let on_backends = |case: Case, modules: &'static [&str], work: &dyn Fn() -> Work| {
            let variant = |backend: String| {
                let work = work();
                Variant::from_fn(backend.clone(), move |runner| {
                    let home =
                        Home::start(runner, (&backend, nodes), Context::new(payloads)?, modules)?;
                    // Sancus keeps to its own clock, and all else waits for it.
                    work(runner, home).map(|sample| if is_mixed { sample.paced() } else { sample })
                })
            };
            let case = if is_mixed { case.param("nodes", "mixed") } else { case };
            case.variants(backends.iter().cloned().map(variant)).without_noise_floor()
        };
        let in_stages = request.named || request.full;
        let switch =
            || -> Work { Box::new(move |_, home| press::measure(home, presses, in_stages)) };
        let press = Case::new("switch").headline(true).predicted_by(request.launcher.predictor());
        let mut cases = vec![on_backends(press, &stages::MODULES, &switch)];
        cases.extend([25, 120].into_iter().filter(|_| !is_mixed).map(|bytes: usize| {
            on_backends(Case::new("echo").param("bytes", bytes), &["light_switch"], &|| {
                Box::new(move |_, home| echo(home, bytes))
            })
        }));
        cases.extend(["web", "gateway", "sensor"].map(|module| {
            on_backends(Case::new("update").param("module", module), &[], &|| {
                Box::new(move |_, home| update(home, module))
            })
        }));
        cases.extend([2, 97].into_iter().filter(|_| !is_mixed).map(cipher::case));
        Ok(cases)
    }

    fn published(&self) -> Vec<Published> {
        let table = |title| {
            Published::new(
                title,
                "Scopelliti et al., ACM TOPS 26(3), 2023",
                "SGX, TrustZone and Sancus at 8 MHz",
            )
        };
        vec![
            tees::published(table(
                "Authentic Execution: milliseconds in a switch press of 432.62 ms",
            )),
            table("Authentic Execution: updates and sizes")
                .columns([
                    "module",
                    "update, s",
                    "downtime, s",
                    "connections",
                    "own lines",
                    "stub lines",
                    "bytes",
                ])
                .row("web", ["4.03", "0.78", "5", "372", "3,412", "4,418,176"])
                .row("gateway", ["3.06", "1.28", "9", "101", "1,432", "113,956"])
                .row("sensor, to another node", ["5.83", "0.25", "2", "21", "", "9,423"])
                .caveat("Its updates include a build, and its counts include direct connections."),
        ]
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        if request.arguments::<Arguments>()?.nodes == Nodes::Mixed {
            return tees::write(results, output);
        }
        if let Err(why) = boards::check() {
            print(format_args!("\nSkipped: `bench events --nodes mixed`, as {why}"));
        }
        if request.named || request.full {
            sizes::write(Context::new(self.0)?, output)
        } else {
            Ok(())
        }
    }
}

type Work = Box<dyn Fn(&Runner<'_>, Home) -> Result<Sample>>;

/// There and back, with the frame's length and its kind among its `bytes`.
fn echo(mut home: Home, bytes: usize) -> Result<Sample> {
    let (mut link, payload) = (home.deployer.link("hall")?, vec![7; bytes - 5]);
    let started = Instant::now();
    for _ in 0..ECHOES {
        if link.ask(&ToNode::Echo, &payload).map_err(Error::failed)?.1 != payload {
            return Err(Error::failed("the node echoed something else"));
        }
    }
    // The node answers by itself, and it is no enclave.
    Ok(Sample::seconds(started.elapsed() / ECHOES).modelled(0.0))
}

/// The sensor moves to another node. The switch must work afterwards.
fn update(mut home: Home, module: &str) -> Result<Sample> {
    let site = samovar_events_deployer::home::open(&mut home.deployer, 0)?;
    let sensor = home
        .deployer
        .descriptor
        .modules
        .iter_mut()
        .find(|it| it.name == "sensor" && module == "sensor");
    sensor.into_iter().for_each(|it| it.node = "hall".into());
    let (times, connections) = home.update(module)?;
    let metrics = [Metric::seconds(), Metric::lower_is_better("downtime_seconds", "s")];
    let mut sample = Sample::new();
    for (metric, [time, modelled]) in metrics.into_iter().zip(times) {
        sample = sample.with(metric, time).injected(modelled);
    }
    browser::Browser::open(&home.deployer, &site)?.press()?;
    Ok(sample
        .with(Metric::lower_is_better("connections_redone", "").not_compared(), connections as f64))
}
