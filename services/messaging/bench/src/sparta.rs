//! Sparta (Fredrickson, Demertzis, Hughes and Long, IEEE S&P 2025) as a peer. Its program takes the
//! sends to store, the fetches, its threads, its users and its submaps, and prints the seconds of each
//! batch of fetches.

use std::path::Path;

use samovar_command::input::in_file;
use samovar_command::{Error, Result};
use samovar_lab::{Metric, Runner, Sample, Variant};

/// Its own experiments use this many submaps, and it needs a thread for each and one more.
const SUBMAPS: u32 = 5;
const HEAP_FOR_EACH_USER: u64 = 4 << 10;

pub(super) fn variant(elf: &Path, users: u32) -> Result<Variant> {
    let elf = std::fs::canonicalize(elf).map_err(in_file(elf))?;
    let variant = Variant::from_fn("sparta", move |runner| {
        // With no batch it only sets up, which is taken off its processor time.
        let [_, setting_up, _] = run(runner, &elf, users, 0)?;
        let [wall, all, injected] = run(runner, &elf, users, 1)?;
        let (cpu, cost) = ((all - setting_up).max(0.0), Metric::lower_is_better);
        let sample = Sample::new()
            .with(cost("server_cpu_seconds", "s"), cpu)
            .with(cost("epoch_seconds", "s"), wall);
        Ok(sample.modelled((injected / all).clamp(0.0, 1.0)))
    });
    Ok(variant.note("Sparta-SB on sim: one fetch for each user, of 128-byte records, with no network, clients or encryption"))
}

/// Returns the last number that it printed, its processor time and the injected time.
fn run(runner: &Runner<'_>, elf: &Path, users: u32, batches: u32) -> Result<[f64; 3]> {
    let timing = tempfile::NamedTempFile::new().map_err(Error::failed)?;
    let heap = (256 << 20) + HEAP_FOR_EACH_USER * u64::from(users);
    let mut command = runner.launcher().server("sim", &["run".into()])?;
    command.arg(elf).arg("--timing").arg(timing.path());
    command.args([
        format!("--heap-size={heap}"),
        "--stack-size=4M".into(),
        "--threads=16".into(),
        "--".into(),
    ]);
    command
        .args([users, users, SUBMAPS + 1, users, SUBMAPS].map(|it| it.to_string()))
        .arg(format!("--runs={batches}"));
    let output = String::from_utf8_lossy(&runner.run(command)?.stdout).into_owned();
    let times = std::fs::read_to_string(timing.path()).map_err(Error::failed)?;
    let time = |name| times.split('\0').find_map(|it| it.strip_prefix(name));
    let figures =
        [output.split_whitespace().last(), time("processor_seconds "), time("injected_seconds ")];
    match figures.map(|it| it?.parse().ok()) {
        [Some(wall), Some(cpu), Some(injected)] => Ok([wall, cpu, injected]),
        _ => {
            Err(Error::failed("it printed no time; give the SGX build of Sparta's crate `sparta`"))
        }
    }
}
