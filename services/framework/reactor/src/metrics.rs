//! Counters and gauges, in Prometheus's text format. The reactor's own count only what it sees
//! anyway, and the service's have constant names and no labels.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::shared::lock;

/// The kernel reports processor time in these units on every architecture.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, by: usize) {
        self.0.fetch_add(by as u64, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub exchanges: Counter,
    pub modelled_nanoseconds: Counter,
    pub accepted: Counter,
    pub turned_away: Counter,
    pub timed_out: Counter,
    pub overloaded: Counter,
    pub received: Counter,
    pub sent: Counter,
    pub stored: Counter,
    pub commits: Counter,
    pub connections: Arc<AtomicUsize>,
    counts: Mutex<BTreeMap<String, u64>>,
    phases: Mutex<BTreeMap<String, Duration>>,
    gauges: Mutex<BTreeMap<String, BTreeMap<usize, u64>>>,
}

impl Metrics {
    pub fn count(&self, name: &str, by: u64) {
        let mut counts = lock(&self.counts);
        match counts.get_mut(name) {
            Some(sum) => *sum = sum.saturating_add(by),
            None => drop(counts.insert(name.into(), by)),
        }
    }

    pub fn phase(&self, name: String, used: Duration) {
        *lock(&self.phases).entry(name).or_default() += used;
    }

    pub fn gauge(&self, thread: usize, name: &str, value: u64) {
        lock(&self.gauges).entry(name.into()).or_default().insert(thread, value);
    }

    pub fn render(&self) -> String {
        let mut all = BTreeMap::new();
        for (name, sum) in lock(&self.counts).iter() {
            all.insert(format!("samovar_{name}_total"), sum.to_string());
        }
        for (name, used) in lock(&self.phases).iter() {
            all.insert(
                format!("samovar_phase_{name}_seconds_total"),
                used.as_secs_f64().to_string(),
            );
        }
        for (name, shares) in lock(&self.gauges).iter() {
            let sum = shares.values().fold(0, |sum: u64, it| sum.saturating_add(*it));
            all.insert(format!("samovar_{name}"), sum.to_string());
        }
        for (name, counter) in [
            ("exchanges", &self.exchanges),
            ("connections_accepted", &self.accepted),
            ("connections_turned_away", &self.turned_away),
            ("connections_timed_out", &self.timed_out),
            ("connections_overloaded", &self.overloaded),
            ("received_bytes", &self.received),
            ("sent_bytes", &self.sent),
            ("stored_bytes", &self.stored),
            ("commits", &self.commits),
        ] {
            let value = counter.0.load(Ordering::Relaxed);
            all.insert(format!("samovar_{name}_total"), value.to_string());
        }
        let modelled = self.modelled_nanoseconds.0.load(Ordering::Relaxed) as f64 / 1e9;
        all.insert("samovar_modelled_seconds_total".into(), modelled.to_string());
        let open = self.connections.load(Ordering::Relaxed);
        all.insert("samovar_connections".into(), open.to_string());
        all.extend(process().into_iter().flatten().map(|(name, it)| (name.into(), it.to_string())));

        let is_valid = |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        let mut text = String::new();
        for (name, value) in all.iter().filter(|(name, _)| is_valid(name)) {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let _ = writeln!(text, "# TYPE {name} {kind}\n{name} {value}");
        }
        text
    }
}

fn process() -> Option<[(&'static str, f64); 3]> {
    let read = |name: &str| std::fs::read_to_string(format!("/proc/self/{name}")).ok();
    let (stat, status) = (read("stat")?, read("status")?);
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: f64 = ticks.filter_map(|it| it.parse::<f64>().ok()).sum();
    let bytes = |field: &str| {
        let kib = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(1024.0 * kib.split_whitespace().next()?.parse::<f64>().ok()?)
    };
    Some([
        ("process_cpu_seconds_total", ticks / TICKS_PER_SECOND),
        ("process_resident_memory_bytes", bytes("VmRSS:")?),
        ("process_resident_memory_max_bytes", bytes("VmHWM:")?),
    ])
}
