//! The original's `benchmark_results.json`, `scaling_results.csv` and `scaling_report.txt`.

use samovar_command::text::{Table, change, percent, quantity, significant};
use samovar_command::{Output, Result};
use samovar_lab::Results;
use samovar_lab::results::Measurement;
use samovar_lab::scaling::{Scaling, Step};
use serde_json::{Value, json};

use super::SUITE;
use crate::tree::Tree;

const HEADER: &str =
    "variant,scaling_type,threads,executed_threads,data_size,total_size,iterations,avg_time_millis";

/// One step of a sweep. The original's threads are clients here, and its sizes messages.
struct Row<'a> {
    step: &'a Step,
    seconds: &'a Measurement,
}

impl Row<'_> {
    /// With the tree, those of each run, as in the original; or else the runs.
    fn iterations(&self, tree: Option<&Tree>) -> u64 {
        tree.map_or(self.seconds.samples.len() as u64, |it| it.sweeps.measure)
    }

    /// The mean, as its column's name says. All else in a report goes by medians.
    fn milliseconds(&self) -> f64 {
        let samples = &self.seconds.samples;
        thousandths(samples.iter().sum::<f64>() / samples.len() as f64 * 1e3)
    }
}

fn thousandths(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

fn rows(results: &Results, scaling: Scaling) -> impl Iterator<Item = Row<'_>> {
    let all = results.metric(SUITE, "seconds");
    all.filter_map(|seconds| Some(Row { step: seconds.step.as_ref()?, seconds }))
        .filter(move |row| row.step.scaling == scaling)
}

fn startups(results: &Results) -> impl Iterator<Item = &Measurement> {
    results.metric(SUITE, "startup_seconds")
}

/// Writes them, if a sweep or the start-up was measured.
pub(super) fn write(results: &Results, tree: Option<&Tree>, output: &Output) -> Result<()> {
    let mut variants = Vec::new();
    for figure in startups(results).chain(results.metric(SUITE, "seconds")) {
        if !variants.contains(&figure.variant.as_str()) {
            variants.push(&figure.variant);
        }
    }
    if variants.is_empty() {
        return Ok(());
    }
    let all = json(results, &variants, tree);
    output.write("benchmark_results.json", format!("{all:#}\n"))?;
    for (index, name) in variants.iter().enumerate().filter(|_| tree.is_some()) {
        let summary = &all["variants"][index]["summary"];
        let log = format!("{}\n== Benchmark Summary ==\n{summary:#}\n", results.with_note(name));
        output.write(format!("logs/{name}.out"), log)?;
    }
    output.write("scaling_results.csv", csv(results, &variants, tree))?;
    output.write("scaling_report.txt", report(results))
}

fn json(results: &Results, variants: &[&str], tree: Option<&Tree>) -> Value {
    let variant = |&name: &&str| {
        let sweep = |scaling, size: &str| -> Value {
            let row = |row: Row| {
                json!({
                    "threads": row.step.requested,
                    "executedThreads": row.step.executed,
                    size: row.step.size,
                    "iterations": row.iterations(tree),
                    "modelledShare": thousandths(row.seconds.modelled_share),
                    "avgTimeMillis": row.milliseconds(),
                })
            };
            rows(results, scaling).filter(|row| row.seconds.variant == name).map(row).collect()
        };
        let startup = startups(results).find(|it| it.variant == name);
        let mut summary = tree.map_or(json!({}), |tree| settings(tree, results, name));
        summary["weakScaling"] = sweep(Scaling::Weak, "dataSize");
        summary["strongScaling"] = sweep(Scaling::Strong, "totalSize");
        json!({
            "name": name,
            "note": results.variant_notes.get(name),
            "startupTimeSeconds": startup.map(|it| thousandths(it.median)),
            "summary": summary,
        })
    };
    let started = results.settings.get("started").and_then(Value::as_str);
    json!({
        "generatedAt": started.map(|it| it.trim_end_matches('Z')),
        "variants": variants.iter().map(variant).collect::<Value>(),
    })
}

/// The head of a variant's summary. The workload is the step that has the fewest threads.
fn settings(tree: &Tree, results: &Results, variant: &str) -> Value {
    let sweeps = &tree.sweeps;
    let (requested, executed) = tree.fewest(&[&sweeps.weak, &sweeps.strong]);
    let all = rows(results, Scaling::Weak).chain(rows(results, Scaling::Strong));
    let all: Vec<_> = all.filter(|it| it.seconds.variant == variant).collect();
    let most = all.iter().map(|it| it.step.executed).max();
    let mut settings = json!({
        "sigma": sweeps.sigma,
        "dataSize": tree.size,
        "warmupIterations": sweeps.warm_up,
        "measureIterations": sweeps.measure,
    });
    let mut workload = settings.clone();
    workload["avgTimeMillis"] =
        json!(all.iter().find(|it| it.step.requested == requested).map(Row::milliseconds));
    workload["requestedThreads"] = json!(requested);
    workload["executedThreads"] = json!(executed);
    settings["weakThreadCounts"] = json!(sweeps.weak);
    settings["strongThreadCounts"] = json!(sweeps.strong);
    settings["maxNativeThreadsSupported"] = json!(most);
    settings["maxNativeThreadsUsed"] = json!(sweeps.cap.map(usize::from).or(most));
    json!({ "settings": settings, "workload": workload })
}

fn csv(results: &Results, variants: &[&str], tree: Option<&Tree>) -> String {
    let mut text = format!("{HEADER}\r\n");
    for variant in variants {
        let all = rows(results, Scaling::Weak).chain(rows(results, Scaling::Strong));
        for row in all.filter(|row| row.seconds.variant == *variant) {
            let Step { scaling, requested, executed, size, .. } = row.step;
            let sizes = match scaling {
                Scaling::Weak => format!("{size},"),
                Scaling::Strong => format!(",{size}"),
            };
            let (kind, runs, time) = (scaling.name(), row.iterations(tree), row.milliseconds());
            text +=
                &format!("{variant},{kind},{requested},{executed},{sizes},{runs},{time:.3}\r\n");
        }
    }
    text
}

fn report(results: &Results) -> String {
    let mut text = "STREAM SCALING REPORT\n\nMedians of fresh processes. Speed-up and efficiency \
                    are against one client.\nOverhead is the time added to the baseline's.\n"
        .to_owned();
    let mut table = Table::new(["variant", "start-up"]);
    for it in startups(results) {
        table.row([results.with_note(&it.variant), quantity(it.median, "s")]);
    }
    text += &format!("\nSTART-UP\n{table}");
    for scaling in [Scaling::Strong, Scaling::Weak] {
        let figures = ["throughput", "latency_mean", "speedup", "efficiency"];
        let headings = ["messages/s", "mean latency", "speed-up", "efficiency"];
        let (before, after) = (["variant", "clients", "messages"], ["overhead", "modelled"]);
        let mut table = Table::new([&before[..], &headings, &after].concat());
        for Row { step, seconds } in rows(results, scaling) {
            let figure = |metric| match results.sibling(seconds, metric) {
                Some(it) if it.unit == "s" => quantity(it.median, "s"),
                it => it.map(|it| significant(it.median)).unwrap_or_default(),
            };
            let ratio = results.comparisons.iter().find(|it| {
                (&*it.suite, &it.case, &it.params, &it.variant)
                    == (SUITE, &seconds.case, &seconds.params, &seconds.variant)
            });
            let name = results.with_note(&seconds.variant);
            let before = [name, step.executed.to_string(), step.size.to_string()];
            let overhead = ratio.map(|it| change(it.ratio.recip())).unwrap_or_default();
            let after = [overhead, percent(seconds.modelled_share)];
            table.row([&before[..], &figures.map(figure), &after].concat());
        }
        text += &format!("\n{} SCALING\n{table}", scaling.name().to_uppercase());
    }
    text
}
