//! Runs the commands of the tutorial in `examples/pepper`, as they stand in its README.

use std::path::Path;
use std::{env, fs};

use super::desk::Desk;
use crate::support::{Run, SAMOVAR, in_repository, installed, target_dir};

#[test]
fn the_tutorial_leads_to_a_sealed_secret_an_attested_connection_and_a_report() {
    if !installed("openssl") {
        return;
    }
    let (desk, example) = (Desk::new(), in_repository("examples/pepper"));
    let readme = fs::read_to_string(example.join("README.md")).unwrap();
    let commands: String = readme.split("```").filter_map(|it| it.strip_prefix("sh\n")).collect();
    // The crate is built where it is, and what the commands write goes to the desk.
    let script = format!(
        r#"trap '[ -z "$SERVER" ] || kill $SERVER 2>/dev/null || true' EXIT
        {}"#,
        commands
            .replace(
                "samovar cargo build --release",
                r#"(cd "$EXAMPLE"; samovar cargo build --release --locked)"#
            )
            .replace("bench crate .", r#"bench crate "$EXAMPLE""#)
    );
    // `samovar sign` looks for the enclave's sizes in the current folder's crate.
    std::os::unix::fs::symlink(example.join("src"), desk.path("src")).unwrap();
    let manifest = fs::read_to_string(example.join("Cargo.toml")).unwrap();
    desk.write("Cargo.toml", manifest.replace("../..", in_repository("").to_str().unwrap()));

    let path = env::var_os("PATH").unwrap();
    let path =
        [Path::new(SAMOVAR).parent().unwrap().into()].into_iter().chain(env::split_paths(&path));
    let ran = (desk.tool("sh -ec").arg(script))
        .env("PATH", env::join_paths(path).unwrap())
        .env("EXAMPLE", &example)
        .env("CARGO_TARGET_DIR", target_dir())
        .env("SAMOVAR_MACHINE", desk.path("machine.json"))
        .ran();

    let output = ran.ended(0, &["another machine's, enclave's", "the simulated check failed"]);
    let lines: Vec<_> = output.stdout.lines().collect();
    assert!(lines.contains(&"refused: another image") && lines.contains(&"refused: simulated"));
    let is_hash = |line: &&&str| line.len() == 64 && hex::decode(line).is_ok();
    let hashes: Vec<_> = lines.iter().filter(is_hash).collect();
    assert!(hashes.len() == 2 && hashes[0] == hashes[1], "{lines:?}");
    let results: serde_json::Value =
        serde_json::from_slice(&desk.read("report/results.json")).unwrap();
    assert!(results["comparisons"].as_array().unwrap().iter().any(|it| it["variant"] == "sim"));
    assert!(desk.path("report/report.html").is_file());
}
