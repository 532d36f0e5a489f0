//! Variants that run by their own commands: the shipped ones, and a user's.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use samovar_stream_protocol::LONGEST_LINE;

use super::bench::{bench, figures};
use super::server::{JVM, Server, serve};
use crate::support::{Ran, Run, SAMOVAR, eventually, installed, results_in, samovar, write_files};

/// `bench stream` in `folder`, for one run, with its results in `out`.
fn bench_in(folder: &Path, options: &str) -> Command {
    let mut command = samovar(["bench", "stream", "--runs=1", "--out=out"]);
    command.args(options.split(' ')).current_dir(folder).env("SAMOVAR", SAMOVAR);
    command.env("SAMOVAR_MACHINE", folder.join("machine.json"));
    command
}

fn bench_file(text: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path(), &[("mine.toml", text)]);
    bench_in(folder.path(), "--variant-file mine.toml --on mine --case startup").ran()
}

#[test]
fn without_their_tools_the_java_variants_are_skipped_and_say_what_to_install() {
    let out = tempfile::tempdir().unwrap();
    bench(out.path(), "--all --runs 1 --case startup").succeeded();
    let results = results_in(out.path());
    for (variant, remedy) in [
        (JVM, "a JDK"),
        ("jvm-gramine", "Gramine"),
        ("native-dynamic", "GraalVM"),
        ("native-static", "musl"),
    ] {
        let skipped =
            results["skipped"].as_array().unwrap().iter().find(|it| it["what"] == variant);
        assert!(skipped.unwrap()["why"].as_str().unwrap().contains(remedy), "{skipped:?}");
        assert!(figures(&results, variant, "startup", "startup_seconds").is_empty());
        serve(out.path(), &["--on", variant]).env("PATH", "").ran().refused(&[variant, remedy]);
    }
    bench(out.path(), "--on sim,jvm-local").refused(&[JVM, "install a JDK"]);
}

#[test]
fn the_jvm_is_measured_beside_the_enclave_with_its_build_apart() {
    if !installed("javac") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let ran = bench_in(folder.path(), "--on sim,jvm-local --case pipelined,startup").ran();
    for target in ["at least 2 times jvm-local's", "at most 1/3 of jvm-local's time"] {
        assert!(ran.succeeded().contains(target), "{}", ran.stdout);
    }
    let results = results_in(&folder.path().join("out"));
    let count = |case, metric| figures(&results, JVM, case, metric).len();
    assert_eq!(count("pipelined", "throughput"), 1);
    assert_eq!(count("pipelined", "exits_per_message"), 0);
    assert_eq!(count("pipelined", "build_seconds") + count("startup", "build_seconds"), 1);
    assert_eq!(results["variant_notes"][JVM], "JVM, no enclave");

    let listed = bench_in(folder.path(), "--list").ran();
    assert!(!listed.succeeded().contains(JVM), "only --all or --on brings Java in");
}

#[test]
fn the_jvm_drops_those_that_hoard_unfinished_lines() {
    if !installed("javac") {
        return;
    }
    let server = Server::start(&["--on", JVM, "--work=light"]);
    let mut modest = server.connect();
    modest.send(b"half a ");
    let mut hoarders = [(); 70].map(|()| server.connect());
    for hoarder in &mut hoarders {
        hoarder.ask(b"");
        let _ = hoarder.0.get_mut().write_all(&vec![b'a'; LONGEST_LINE]);
        hoarder.0.get_ref().sock.set_nonblocking(true).unwrap();
    }
    eventually("a hoarder to be dropped", || {
        let mut reads = hoarders.iter_mut().map(|it| it.0.read(&mut [0]));
        reads.find(|read| !read.as_ref().is_err_and(|it| it.kind() == ErrorKind::WouldBlock))
    })
    .ok();
    modest.send(b"line\n");
    modest.expect(b"half a line");
}

/// Its server is Samovar's own. It takes no port from the recipe, so none can be taken meanwhile.
const USERS: &str = r#"
note = "<i>mine</i>"
build = 'echo built >> "$SAMOVAR_VARIANT_DIR/steps"'
start = 'exec "$SAMOVAR" stream serve --on native --heap-size 64M "$@"'
stop = 'echo "stopped $SAMOVAR_WORK" >> "$SAMOVAR_VARIANT_DIR/steps"'
[needs]
sh = "a shell"
"#;

#[test]
fn a_users_file_is_built_once_and_started_and_stopped_for_each_run() {
    let folder = tempfile::tempdir().unwrap();
    let as_windows_saves_it = format!("\u{feff}{}", USERS.replace('\n', "\r\n"));
    write_files(folder.path(), &[("my files/mine.toml", &as_windows_saves_it)]);
    let mut command = bench_in(folder.path(), "--case startup,connections --connections 5");
    command.args(["--variant-file", "my files/mine.toml"]).ran().succeeded();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("my files/steps"), "built\nstopped light\nstopped light\n");
    assert!(read("out/report.html").contains("&lt;i&gt;mine"));
    assert!(!read("out/report.html").contains("<i>mine"));
    let results = results_in(&folder.path().join("out"));
    for variant in ["native", "sim", "mine"] {
        assert_eq!(figures(&results, variant, "connections", "peak_memory").len(), 1);
    }
}

#[test]
fn serve_probes_a_users_variant_and_stops_it_on_a_signal() {
    let folder = tempfile::tempdir().unwrap();
    let recipe = r#"
        port = 7
        start = 'sleep 0.2; echo started > "$SAMOVAR_VARIANT_DIR/steps"; exec sleep 3600'
        probe = 'test -s "$SAMOVAR_VARIANT_DIR/steps"'
        stop = 'echo "$SAMOVAR_PORT $PWD" >> "$SAMOVAR_VARIANT_DIR/steps"'
    "#;
    write_files(folder.path(), &[("vm.toml", recipe)]);
    let mut server = Server::start_in(folder.path(), &["--on", "vm", "--variant-file=vm.toml"]);
    let steps = || fs::read_to_string(folder.path().join("steps")).unwrap();
    assert_eq!((server.port, &*steps()), (7, "started\n"));
    kill_process(Pid::from_child(&server.process.0), Signal::INT).unwrap();
    assert_eq!(server.process.status(), 0);
    let steps = steps();
    let workshop = steps.trim_end().strip_prefix("started\n7 ").unwrap();
    assert!(!Path::new(workshop).exists());
}

#[test]
fn a_variant_that_fails_gives_no_figure_and_says_why() {
    let broken = "build = 'echo no compiler; false; true'\nstart = 'true'";
    bench_file(broken).ended(1, &["no compiler", "its build failed"]);
    bench_file("start = 'echo no enclave >&2; exit 3'").ended(1, &["status 3: no enclave"]);
    // It shows an attested certificate, and not the one that it was given.
    let other = r#"start = 'exec "$SAMOVAR" stream serve --port 0 --heap-size 32M'"#;
    bench_file(other).ended(1, &["certificate"]);
}

#[test]
fn mistakes_in_a_file_or_an_option_are_named() {
    for (text, part) in [
        ("start = 'a'\nstrat = 'b'", "line 2: unknown field `strat`"),
        ("start = a", "line 1"),
        ("[needs]\nstart = 'a'", "above any [table]"),
        ("start = 'a'\nready = 'b'\n[with-sgx]\nprobe = 'c'", "keep one"),
        ("backend = 'tdx'", "native, sim or sgx"),
        ("backend = 'sim'\nstart = 'a'", "goes alone"),
    ] {
        bench_file(text).refused(&["mine.toml", part]);
    }
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path(), &[("sim.toml", USERS)]);
    for (options, part) in [
        (&["--on=occlum"][..], "--variant-file"),
        (&["--on=sim", "--variant-file=sim.toml"], "rename it"),
        (&["--on=absent", "--variant-file=absent.toml"], "absent.toml"),
        (&["--on=jvm-local", "--print-policy"], "do not apply"),
    ] {
        serve(folder.path(), options).ran().refused(&[part]);
    }
}
