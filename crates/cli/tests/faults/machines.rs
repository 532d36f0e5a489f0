//! Machines that are not as a command would like: with SGX, a wrong clock, no home or a full output.

use std::fs::{self, File};
use std::path::Path;

use super::disk::{Disk, has_own_mounts};
use crate::aggregate::server::Server;
use crate::events::app::started;
use crate::support::{Run, needs, samovar};

const FAKETIME: &str = "/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1";

#[test]
fn on_a_machine_with_sgx_no_server_runs_on_the_simulator_unasked() {
    if !has_own_mounts() {
        return;
    }
    Disk::mount(Path::new("/dev"));
    fs::write(samovar_host::SGX_DEVICE, "").unwrap();
    let mut server = Server::new();
    let node = format!("events node --deployer={}", "5".repeat(64));
    for command in
        ["aggregate serve", "stream serve", "messaging up", "messaging init", "events demo", &node]
    {
        server.samovar(command).ran().refused(&["this machine has SGX", "--on sim"]);
    }
    server.serve("--on=sim");
}

#[test]
fn a_server_follows_a_correction_of_its_clock_in_either_direction() {
    if !needs("libfaketime", Path::new(FAKETIME).exists()) {
        return;
    }
    for error in ["-400d", "+400d"] {
        let mut server = Server::new();
        let set = |server: &Server, offset: &str| {
            fs::write(server.path("next"), offset).unwrap();
            fs::rename(server.path("next"), server.path("clock")).unwrap();
        };
        set(&server, error);
        let mut serve = server.samovar("aggregate serve --port=0");
        serve.env("LD_PRELOAD", FAKETIME).env("FAKETIME_TIMESTAMP_FILE", server.path("clock"));
        serve.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        let (_running, line) = started(&mut serve, "started");
        server.address = format!("127.0.0.1:{}", line.trim().rsplit(' ').next().unwrap());
        server.ask("list").ended(1, &["collateral"]);
        set(&server, "+0");
        server.ask("list").succeeded();
    }
}

#[test]
fn a_home_that_cannot_be_written_is_named_without_a_backtrace() {
    let server = Server::new();
    let mut serve = server.samovar("aggregate serve --port=0");
    serve.env_remove("SAMOVAR_MACHINE").env_remove("XDG_DATA_HOME").env("HOME", "/proc");
    let ran = serve.ran();
    assert!(
        !ran.ended(1, &["machine.json", "SAMOVAR_MACHINE"]).stderr.contains("ENCLU"),
        "{ran:?}"
    );
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    for command in
        ["--help", "key new upgrade -o key", "aggregate owner", "stream serve --print-policy"]
    {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output =
            samovar(command.split(' ')).current_dir(&folder).stdout(full).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("No space left"),
            "{command}: {said}"
        );
    }
}
