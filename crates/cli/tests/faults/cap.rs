//! Caps on memory, under which input past a limit must be refused.

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::support::{Background, Ran, Run, SAMOVAR};

/// Runs a shell command in `folder`. Each process has 1 GiB, and a minute of processor time, so that
/// work without end is a failure.
pub fn capped(folder: &Path, command: &str) -> Ran {
    let script =
        format!(r#"ulimit -d 1048576; ulimit -t 60; samovar() {{ "$0" "$@"; }}; {command}"#);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, SAMOVAR]).current_dir(folder).env("SAMOVAR_MACHINE", "machine.json");
    shell.env("SAMOVAR_PASSPHRASE", crate::support::PASSPHRASE).ran()
}

/// Lets a running server have 32 MiB more than it has.
pub fn cap(server: &Background) {
    let status = fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
    let data = status.lines().find_map(|it| it.strip_prefix("VmData:")?.strip_suffix("kB"));
    let kib: u64 = data.unwrap().trim().parse().unwrap();
    limit(server, Resource::Data, (kib + (32 << 10)) << 10);
}

pub fn limit(process: &Background, resource: Resource, to: u64) {
    let limit = Rlimit { current: Some(to), maximum: Some(to) };
    prlimit(Some(Pid::from_child(&process.0)), resource, limit).unwrap();
}
