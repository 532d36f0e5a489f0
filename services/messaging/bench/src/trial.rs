//! One run: a fresh cluster, its clients, and what their epochs cost.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_lab::{Metric, Process, Runner, Sample, with_transfer};
use samovar_launch::Program;
use samovar_messaging_protocol::Manifest;
use samovar_service_bench::Metrics;

use super::Experiment;
use super::cluster::{Cluster, Probes};
use super::simulator::Simulator;

pub(super) fn run(
    runner: &Runner<'_>,
    backend: &str,
    program: Program,
    experiment: Experiment,
) -> Result<Sample> {
    let Cluster { mut processes, probes, manifest } =
        Cluster::start(runner, backend, program, experiment)?;
    let seed = runner.block() as u64;
    thread::scope(|scope| {
        let simulator = scope.spawn(|| measure(&manifest, &probes, experiment, seed));
        let mut watched = Ok(());
        while watched.is_ok() && !simulator.is_finished() {
            thread::sleep(Duration::from_millis(10));
            watched = processes.iter_mut().try_for_each(Process::check_running);
        }
        // Their end also ends the simulator.
        processes.clear();
        watched.and(simulator.join().unwrap_or_else(|_| Err(Error::failed("the simulator broke"))))
    })
}

fn measure(
    manifest: &Manifest,
    probes: &Probes,
    experiment: Experiment,
    seed: u64,
) -> Result<Sample> {
    let mut simulator = Simulator::set_up(manifest, experiment, seed)?;
    let (mut walls, mut cpus, mut bytes, mut modelled) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
    let (mut gaps, mut phases) = (Vec::new(), BTreeMap::<String, f64>::new());
    let (folds, mut most_disk) = (experiment.online < experiment.clients, 0);
    let mut relaying = 0.0;
    let disk_before = probes.disk();
    for _ in 0..experiment.epochs {
        simulator.seal()?;
        let (before, cpu) = (probes.metrics()?, probes.cpu()?);
        let (wall, gap) = simulator.exchange()?;
        // A fold goes on after its epoch, and is part of the servers' work.
        while folds && probes.metrics()?.iter().any(|it| it.get("samovar_folding") == Some(1.0)) {
            thread::sleep(Duration::from_millis(20));
        }
        walls.push(wall.as_secs_f64());
        gaps.push(gap.as_secs_f64());
        let [servers, relays] = probes.cpu()?;
        cpus.push((servers - cpu[0]).as_secs_f64());
        relaying += (relays - cpu[1]).as_secs_f64() / f64::from(experiment.epochs);
        for (before, after) in before.iter().zip(probes.metrics()?) {
            let growth = |name| after.get(name).unwrap_or(0.0) - before.get(name).unwrap_or(0.0);
            bytes.push(growth("samovar_link_bytes_total"));
            for (sign, (name, seconds)) in
                after.phases().map(|it| (1.0, it)).chain(before.phases().map(|it| (-1.0, it)))
            {
                *phases.entry(name.into()).or_default() +=
                    sign * seconds / f64::from(experiment.epochs);
            }
            modelled += growth(Metrics::MODELLED) / f64::from(experiment.epochs);
        }
        simulator.check()?;
        most_disk = most_disk.max(if folds { probes.disk() } else { 0 });
    }
    let disk = probes.disk().saturating_sub(disk_before) as f64 / f64::from(experiment.epochs);
    let started = Instant::now();
    simulator.catch_up()?;
    let catch_up = started.elapsed().as_secs_f64();
    let memory =
        probes.metrics()?.iter().map(|it| it.require(Metrics::PEAK_MEMORY)).sum::<Result<f64>>()?;

    let (wall, cpu, bytes) = (Summary::of(&walls), Summary::of(&cpus), Summary::of(&bytes));
    let (cost, share) = (Metric::lower_is_better, (modelled / cpu.mean).clamp(0.0, 1.0));
    let mut sample = Sample::new().with_modelled(cost("epoch_seconds", "s"), wall.mean, share);
    sample = sample.with_modelled(cost("server_cpu_seconds", "s"), cpu.mean, share);
    sample = match experiment.online < experiment.clients {
        true => {
            let for_each = most_disk as f64 / f64::from(experiment.clients - experiment.online);
            (sample
                .with(cost("disk_bytes", "B"), disk)
                .with(cost("catch_up_seconds", "s"), catch_up))
            .with(cost("most_disk_per_user", "B").not_compared(), for_each)
        }
        false => with_transfer(sample, wall.mean, share, bytes.max),
    };
    if experiment.relayed {
        sample = sample.with_modelled(cost("relay_cpu_seconds", "s").not_compared(), relaying, 0.0);
    }
    if experiment.precompute {
        let gap = Summary::of(&gaps);
        sample = sample.with(cost("precompute_seconds", "s").not_compared(), gap.mean);
        sample = sample.with(cost("precompute_stddev_seconds", "s").not_compared(), gap.deviation);
        sample = sample.with(cost("precompute_max_seconds", "s").not_compared(), gap.max);
        let used =
            probes.metrics()?.iter().filter_map(|it| it.get("samovar_networks_used")).sum::<f64>();
        if used < f64::from(experiment.epochs) * f64::from(experiment.servers) {
            sample = sample
                .warn("some batches were too small for a network to pay, and were sorted as usual");
        }
    }
    for (name, seconds) in phases {
        sample = sample.with(Metric::phase(&name), seconds.max(0.0));
    }
    let further = [
        ("server_bytes", "B", bytes.mean),
        ("server_stddev_bytes", "B", bytes.deviation),
        ("server_max_bytes", "B", bytes.max),
        ("epoch_stddev_seconds", "s", wall.deviation),
        ("epoch_max_seconds", "s", wall.max),
        ("server_memory_bytes", "B", memory),
        ("epochs", "", experiment.epochs.into()),
    ];
    let with =
        |sample: Sample, (name, unit, value)| sample.with(cost(name, unit).not_compared(), value);
    // The servers count injected time only as a whole, so each part has the whole's share.
    Ok(further.into_iter().fold(sample, with).modelled(share))
}

struct Summary {
    mean: f64,
    deviation: f64,
    max: f64,
}

impl Summary {
    fn of(values: &[f64]) -> Self {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let squares: f64 = values.iter().map(|it| (it - mean).powi(2)).sum();
        let deviation = (squares / (values.len() as f64 - 1.0).max(1.0)).sqrt();
        Self { mean, deviation, max: values.iter().copied().fold(0.0, f64::max) }
    }
}
