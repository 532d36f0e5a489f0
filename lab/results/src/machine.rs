//! Describes this machine, so that results from different ones are not mistaken for each other.

use std::fs;

use serde_json::Value;

use crate::text;
use crate::{Params, Results, distinct};

/// Settings that change how sure the figures are, but not what they measure.
const HARMLESS_SETTINGS: [&str; 14] = [
    "command",
    "reproduce",
    "version",
    "started",
    "runs",
    "max_runs",
    "looks",
    "level",
    "margin",
    "threshold",
    "order_seed",
    "full",
    "pinned_cpus",
    "epc_size",
];

/// If one of these differs, a change in a figure says nothing of the code.
const DECISIVE: [&str; 5] = ["cpu", "cores", "virtual", "cost_model", "pin"];

/// One way in which two runs were not made alike.
pub struct Difference {
    /// A clause that names it.
    pub clause: String,
    /// Whether it alone could explain any change in the figures.
    pub is_decisive: bool,
}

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
    .filter(|(_, value): &(_, Value)| !value.is_null())
    .map(|(name, value)| (name.to_owned(), value))
    .collect()
}

/// A cost model counts by its effect, and not by its name or its source.
fn effect(name: &str, value: &Value) -> String {
    match value.as_object().filter(|_| name == "cost_model") {
        Some(model) => {
            let mut model: Params = model.clone().into_iter().collect();
            model.retain(|key, _| !["format", "name", "source"].contains(&&**key));
            text::params(&model)
        }
        None => text::value(value),
    }
}

/// How the machines and the settings of two runs differ.
pub fn differences(first: &Results, second: &Results) -> Vec<Difference> {
    let sides = [
        ("machines", &first.machine, &second.machine),
        ("settings", &first.settings, &second.settings),
    ];
    let mut found = Vec::new();
    for (what, first, second) in sides {
        for name in distinct(first.keys().chain(second.keys())) {
            let [one, other] = [first, second]
                .map(|side| side.get(name).map_or("unknown".into(), |it| effect(name, it)));
            if one != other && !HARMLESS_SETTINGS.contains(&&**name) {
                let clause = format!("the {what} differ ({name}: {one} then {other})");
                found.push(Difference { clause, is_decisive: DECISIVE.contains(&&**name) });
            }
        }
    }
    found
}
