//! Describes this machine, so that results from different ones are not mistaken for each other.

use std::fs;

use crate::text;
use crate::{Params, Results, distinct};

/// Settings that change how sure the figures are, but not what they measure.
const HARMLESS_SETTINGS: [&str; 11] = [
    "command",
    "version",
    "started",
    "runs",
    "max_runs",
    "looks",
    "level",
    "margin",
    "order_seed",
    "full",
    "pinned_cpus",
];

/// The value of the first line `name: value`.
fn field(file: &str, name: &str) -> Option<String> {
    fs::read_to_string(file).ok()?.lines().find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == name).then(|| value.trim().to_owned())
    })
}

fn whole(file: &str) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}

/// What can be learnt without privileges. It holds no host or user name, as reports get shared.
pub fn this_machine(cores: usize) -> Params {
    let memory = field("/proc/meminfo", "MemTotal")
        .and_then(|total| total.trim_end_matches(" kB").parse::<u64>().ok())
        .map(|kibibytes| (kibibytes as f64 / f64::from(1 << 20) * 10.0).round() / 10.0);
    let is_virtual = field("/proc/cpuinfo", "flags").map(|flags| flags.contains("hypervisor"));
    let clock = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    let governor = "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor";
    [
        ("cpu", field("/proc/cpuinfo", "model name").into()),
        ("cores", cores.into()),
        ("memory_gib", memory.into()),
        ("virtual", is_virtual.into()),
        ("kernel", whole("/proc/sys/kernel/osrelease").into()),
        ("clocksource", whole(clock).into()),
        ("governor", whole(governor).into()),
    ]
    .into_iter()
    .filter(|(_, value): &(_, serde_json::Value)| !value.is_null())
    .map(|(name, value)| (name.to_owned(), value))
    .collect()
}

/// How the machines and the settings of two runs differ, a clause for each.
pub fn differences(first: &Results, second: &Results) -> Vec<String> {
    let clause = |what: &str, first: &Params, second: &Params, ignored: &[&str]| {
        let shown = |side: &Params, name| side.get(name).map_or("unknown".into(), text::value);
        let changes: Vec<_> = distinct(first.keys().chain(second.keys()))
            .into_iter()
            .filter(|&name| {
                !ignored.contains(&name.as_str()) && first.get(name) != second.get(name)
            })
            .map(|name| format!("{name}: {} then {}", shown(first, name), shown(second, name)))
            .collect();
        (!changes.is_empty()).then(|| format!("the {what} differ ({})", changes.join(", ")))
    };
    let machines = clause("machines", &first.machine, &second.machine, &[]);
    let settings = clause("settings", &first.settings, &second.settings, &HARMLESS_SETTINGS);
    machines.into_iter().chain(settings).collect()
}
