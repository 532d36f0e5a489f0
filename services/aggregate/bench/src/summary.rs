//! The Teaclave-style summary, with the original's keys in its order.

use samovar_lab::Results;
use samovar_lab::results::Measurement;
use samovar_lab::scaling::Calibrated;

use super::SUITE;
use super::settings::{Settings, Size};

type Members = Vec<(&'static str, String)>;

/// One for each variant that has run a sweep with a call for each value.
pub fn all<'a>(
    results: &'a Results,
    settings: &'a Settings,
    calibrated: Option<&'a Calibrated>,
) -> impl Iterator<Item = String> {
    let is_original = |it: &&Measurement| ["weak", "strong"].contains(&&*it.case);
    let times: Vec<_> = results.metric(SUITE, "seconds").filter(is_original).collect();
    let mut variants: Vec<Vec<&Measurement>> = Vec::new();
    for time in times {
        match variants.iter_mut().find(|known| known[0].variant == time.variant) {
            Some(known) => known.push(time),
            None => variants.push(vec![time]),
        }
    }
    variants.into_iter().map(move |times| {
        let variant = results.with_note(&times[0].variant);
        let [settings_object, sizing] = heads(settings, calibrated, &times);
        let parts = [
            settings_object,
            sizing,
            sweep(&times, "weak", "dataSize", settings.measure),
            sweep(&times, "strong", "totalSize", settings.measure),
        ];
        format!("\n{variant}:\n== Benchmark Summary ==\n{{\n{}\n}}", parts.join(",\n"))
    })
}

fn member((key, value): &(&str, String)) -> String {
    format!("\"{key}\": {value}")
}

fn object(name: &str, members: &Members) -> String {
    let members: Vec<_> = members.iter().map(member).collect();
    format!("  \"{name}\": {{\n    {}\n  }}", members.join(",\n    "))
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.3}", seconds * 1e3)
}

/// `settings`, and then `calibration`, or `workload` if the size was given.
fn heads(
    settings: &Settings,
    calibrated: Option<&Calibrated>,
    times: &[&Measurement],
) -> [String; 2] {
    let sigma = ("sigma", format!("{:.6}", settings.sigma));
    let iterations = vec![
        ("warmupIterations", settings.warm_up.to_string()),
        ("measureIterations", settings.measure.to_string()),
    ];
    let sweeps = vec![
        ("weakThreadCounts", format!("{:?}", settings.weak)),
        ("strongThreadCounts", format!("{:?}", settings.strong)),
        ("executionMode", serde_json::Value::from(&*times[0].variant).to_string()),
    ];
    let (requested, executed) = settings.fewest_threads();
    let threads = vec![
        ("requestedThreads", requested.to_string()),
        ("executedThreads", executed.to_string()),
    ];
    let (Size::Calibrated(calibration), Some(found)) = (settings.size, calibrated) else {
        let size = ("dataSize", settings.first_size().to_string());
        let head = [vec![sigma.clone(), size.clone()], iterations.clone(), sweeps].concat();
        let workload = [vec![size, sigma], iterations, threads].concat();
        return [object("settings", &head), object("workload", &workload)];
    };
    let search = vec![
        sigma.clone(),
        ("initialSize", calibration.initial.to_string()),
        ("maxSize", calibration.maximum.to_string()),
        ("targetMillis", milliseconds(calibration.target.as_secs_f64())),
        ("growthFactor", calibration.growth.to_string()),
    ];
    let most = times.iter().filter_map(|it| Some(it.step.as_ref()?.executed)).max().unwrap_or(1);
    let caps = vec![
        ("maxNativeThreadsSupported", most.to_string()),
        ("maxNativeThreadsUsed", settings.parallelism.to_string()),
    ];
    let reached = vec![
        ("dataSize", found.size.to_string()),
        sigma,
        ("iterations", settings.measure.to_string()),
        ("avgTimeMillis", milliseconds(found.time.as_secs_f64())),
        ("attempts", found.attempts.to_string()),
    ];
    let head = [search, iterations, sweeps, caps].concat();
    [object("settings", &head), object("calibration", &[reached, threads].concat())]
}

fn sweep(times: &[&Measurement], case: &str, size_key: &'static str, iterations: u64) -> String {
    let row = |time: &&Measurement| {
        let step = time.step.as_ref().filter(|_| time.case == case)?;
        let mean = time.samples.iter().sum::<f64>() / time.samples.len() as f64;
        let members = [
            ("threads", step.requested.to_string()),
            ("executedThreads", step.executed.to_string()),
            (size_key, step.size.to_string()),
            ("iterations", iterations.to_string()),
            ("avgTimeMillis", milliseconds(mean)),
        ];
        let share = ("modelledShare", format!("{:.4}", time.modelled_share));
        let members = members.iter().chain((time.modelled_share > 0.0).then_some(&share));
        Some(format!("\n    {{{}}}", members.map(member).collect::<Vec<_>>().join(", ")))
    };
    let rows: Vec<_> = times.iter().filter_map(row).collect();
    format!("  \"{case}Scaling\": [{}\n  ]", rows.join(","))
}
