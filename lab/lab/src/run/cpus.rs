//! Which CPUs the work gets, and who else uses them.

use std::str::FromStr;
use std::time::{Duration, Instant};

use super::system;
use crate::results::distinct;

/// `/proc/stat` counts in hundredths of a second on every x86 kernel.
const TICKS_PER_SECOND: f64 = 100.0;
/// Below this span the kernel's ticks are too few to judge the load by.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// Other programs may use this share of the CPUs before the machine counts as busy.
const BUSY_SHARE: f64 = 0.15;

/// How many threads can run at once, given affinity and quota.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The user's choice of CPUs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pinning {
    /// As many of the idlest CPUs as a case says it needs.
    Auto,
    None,
    To(Vec<usize>),
}

impl FromStr for Pinning {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let allowed = system::allowed_cpus();
        let cpu = |text: &str| text.trim().parse().ok().filter(|cpu| allowed.contains(cpu));
        let span = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(cpu(first)?..=cpu(last)?).filter(|span| !span.is_empty())
        };
        match text {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            _ => match text.split(',').map(span).collect::<Option<Vec<_>>>() {
                Some(spans) => Ok(Self::To(distinct(spans.into_iter().flatten()))),
                None => Err(format!("give auto, none, or CPUs from among {allowed:?}")),
            },
        }
    }
}

impl Pinning {
    /// How many cores the work may use.
    pub(crate) fn cores(&self) -> usize {
        match self {
            Self::To(cpus) => cpus.len().min(cores()),
            Self::Auto | Self::None => cores(),
        }
    }

    /// The CPUs for a case that keeps `needed` busy; none if it is not pinned.
    pub(crate) fn choose(&self, needed: Option<usize>, idlest_first: &[usize]) -> Vec<usize> {
        match (self, needed) {
            (Self::To(cpus), _) => cpus.clone(),
            (Self::Auto, Some(needed)) => idlest_first.iter().copied().take(needed).collect(),
            (Self::Auto, None) | (Self::None, _) => Vec::new(),
        }
    }
}

/// The seconds for which each allowed CPU has worked, or was held back by a hypervisor.
fn busy_seconds() -> Vec<(usize, f64)> {
    let statistics = std::fs::read_to_string("/proc/stat").unwrap_or_default();
    let busy = |cpu: usize| {
        let name = format!("cpu{cpu} ");
        let line = statistics.lines().find_map(|line| line.strip_prefix(&name)).unwrap_or("");
        let ticks: Vec<f64> = line.split(' ').filter_map(|field| field.parse().ok()).collect();
        // User, nice, system, interrupts, soft interrupts, stolen.
        let working = [0, 1, 2, 5, 6, 7].iter().filter_map(|&field| ticks.get(field));
        (cpu, working.sum::<f64>() / TICKS_PER_SECOND)
    };
    system::allowed_cpus().into_iter().map(busy).collect()
}

/// Watches the load on the allowed CPUs.
pub(crate) struct LoadWatch {
    since: Instant,
    busy: Vec<(usize, f64)>,
    own: Duration,
}

impl LoadWatch {
    pub(crate) fn start() -> Self {
        Self { since: Instant::now(), busy: busy_seconds(), own: system::own_cpu_time() }
    }

    fn busy_since(&self) -> Vec<(usize, f64)> {
        let since = |((cpu, now), (_, then)): ((usize, f64), &(usize, f64))| (cpu, now - then);
        busy_seconds().into_iter().zip(&self.busy).map(since).collect()
    }

    /// Looks briefly at the CPUs. Among equals the last come first, as CPU 0 takes most interrupts.
    pub(crate) fn idlest_first() -> Vec<usize> {
        let watch = Self::start();
        std::thread::sleep(Duration::from_millis(50));
        let mut cpus = watch.busy_since();
        cpus.sort_by(|one, other| one.1.total_cmp(&other.1).then(other.0.cmp(&one.0)));
        cpus.into_iter().map(|(cpu, _)| cpu).collect()
    }

    /// Warns if other programs have kept the machine busy.
    pub(crate) fn warning(&self) -> Option<String> {
        let all: f64 = self.busy_since().iter().map(|(_, seconds)| seconds).sum();
        let own = system::own_cpu_time().saturating_sub(self.own).as_secs_f64();
        busy_warning(all - own, self.since.elapsed(), self.busy.len())
    }
}

fn busy_warning(foreign_seconds: f64, watched: Duration, cpus: usize) -> Option<String> {
    let foreign_cores = (foreign_seconds / watched.as_secs_f64()).min(cpus as f64);
    (watched >= SHORTEST_WATCH && foreign_cores > BUSY_SHARE * cpus as f64).then(|| {
        format!(
            "the machine was busy: other programs used {foreign_cores:.1} of {cpus} cores; \
             stop them, or raise --runs"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_foreign_load_is_named() {
        let ten_seconds = Duration::from_secs(10);
        assert!(busy_warning(9.0, ten_seconds, 2).unwrap().contains("0.9 of 2 cores"));
        assert_eq!(busy_warning(1.0, ten_seconds, 2), None);
        assert_eq!(busy_warning(0.1, Duration::from_millis(50), 2), None);
    }

    #[test]
    fn only_allowed_cpus_can_be_named() {
        let first = system::allowed_cpus()[0];
        assert_eq!(format!("{first}-{first}").parse(), Ok(Pinning::To(vec![first])));
        for wrong in ["", "99999", "1-0", "x"] {
            assert!(wrong.parse::<Pinning>().is_err(), "{wrong}");
        }
    }
}
