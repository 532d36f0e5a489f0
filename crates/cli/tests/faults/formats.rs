//! Files that an earlier release wrote. A sample is never changed: a new version gets another.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_attest::Policy;
use samovar_host::Deployment;
use samovar_host::cost::CostModel;
use samovar_image::ImageFile;

use crate::aggregate::server::Server;
use crate::messaging::cluster::{Cluster, ports};
use crate::support::{Run, in_repository, results_in, samovar};

fn sample(name: &str) -> PathBuf {
    in_repository("crates/cli/tests/faults/samples").join(name)
}

fn copy(name: &str, into: &Path) {
    Command::new("cp").arg("-R").arg(sample(name).join(".")).arg(into).ran().succeeded();
}

fn edit(file: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(from), "no {from:?} in {text}");
    fs::write(file, text.replace(from, to)).unwrap();
}

#[test]
fn results_of_format_1_keep_their_figures() {
    let (folder, file) = (tempfile::tempdir().unwrap(), sample("results-1.json"));
    let ran = samovar(["report", "--out"]).args([folder.path(), &file]).ran();
    assert!(
        ["135 k/s", "0.0230×", "2.89 ms"].iter().all(|it| ran.succeeded().contains(it)),
        "{ran:?}"
    );
    let stored: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    for list in ["measurements", "comparisons", "distributions", "published", "skipped"] {
        assert_eq!(results_in(folder.path())[list], stored[list]);
    }
    edit(&folder.path().join("results.json"), "\"format\": 1", "\"format\": 2");
    samovar(["compare"]).args([folder.path(), &file]).ran().refused(&["format 2"]);
}

#[test]
fn cost_models_of_both_formats_open() {
    let model: CostModel = sample("cost-model-1.json").to_str().unwrap().parse().unwrap();
    assert_eq!((model.round_trip().as_nanos(), model.store_bypass_mitigation), (6824, true));
    assert!(model.terms.is_none());
    let profile: CostModel = sample("cost-model-2.json").to_str().unwrap().parse().unwrap();
    assert_eq!(profile.terms.unwrap().epc_bytes.whole(), 93 << 20);
}

/// Its image is that of `fuzz/tiny.s`, as a real one has megabytes.
#[test]
fn a_deployment_of_format_1_opens_and_a_later_one_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    copy("deployment-1", folder.path());
    let release = Deployment::open(folder.path()).unwrap().current().unwrap().unwrap();
    let Ok(ImageFile::Sgxs { image, signed: true }) = ImageFile::open(&release.image()) else {
        panic!("the kept image does not open");
    };
    let policy = Policy::from_toml(&release.policy().unwrap()).unwrap();
    let settings = policy.settings_hash_with(&release.manifest().unwrap());
    assert!(release.folder().ends_with(format!("{}-{settings}", hex::encode(image.mrenclave()))));
    assert!(release.sealed_key().unwrap().starts_with(b"SEAL\x01"));

    fs::rename(folder.path().join("format-1"), folder.path().join("format-2")).unwrap();
    let error = Deployment::open(folder.path()).unwrap_err().to_string();
    assert!(error.contains("later release") && !folder.path().join("format-1").exists(), "{error}");
}

/// Servers' samples are `native`'s, whose sealing keys are the same in every release.
#[test]
fn an_aggregation_server_goes_on_from_files_of_format_1() {
    let mut server = Server::new();
    copy("aggregate-1", &server.path(""));
    server.serve("--on=native");
    let stream = server.client().read(&"steps".parse().unwrap()).unwrap();
    assert_eq!((stream.last.count, stream.last.sum), (3, 21.131_798_783_780_21));
    assert_eq!(server.client().add(&stream, 1.0).unwrap().count, 4);
    server.ask("close steps").succeeded();

    server.process = None;
    edit(&server.path("machine.json"), "\"format\": 1", "\"format\": 2");
    server.samovar("aggregate serve --port=0 --on=native").ran().ended(1, &["of this version"]);
}

fn cluster_from(name: &str) -> Cluster {
    let mut cluster = Cluster::new("native");
    copy(name, cluster.path());
    let port = ports().replace("--port=", ":");
    for manifest in ["cluster.toml", "alice/manifest.toml", "bob/manifest.toml"] {
        edit(&cluster.path().join(manifest), ":17700", &port);
    }
    cluster.serve_all(1);
    cluster
}

#[test]
fn a_cluster_goes_on_from_files_of_format_2() {
    let cluster = cluster_from("messaging-2");
    assert!(cluster.run("bob", &["inbox"]).succeeded().ends_with(": tea at six?\n"));
}

#[test]
fn a_cluster_goes_on_from_a_backlog_and_its_users_from_encrypted_profiles_and_a_backup() {
    let cluster = cluster_from("messaging-3");
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), "alice: tea at seven?\n");
    assert!(
        cluster.run("alice", &["inbox", "--all"]).succeeded().contains("#1 to bob: tea at seven?")
    );
    assert_eq!(
        cluster.run("again", &["restore", "bob.backup"]).succeeded(),
        cluster.run("bob", &["address"]).succeeded()
    );
}

#[test]
fn a_cluster_and_its_users_go_on_from_files_of_format_1() {
    let cluster = cluster_from("messaging-1");
    let history = cluster.run("bob", &["inbox", "--all"]).succeeded().to_owned();
    assert!(
        history.contains("invites you") && history.ends_with("alice: tea at five?\n"),
        "{history}"
    );
    assert!(cluster.run("alice", &["inbox"]).succeeded().contains("#1 was delivered"));
    cluster.run("alice", &["send", "bob", "and cake"]).succeeded();
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), "alice: and cake\n");
    assert!(
        !cluster.path().join("bob/history.jsonl").exists()
            && !cluster.read("bob/account.json").contains("alice")
    );

    edit(&cluster.path().join("bob/account.json"), "\"format\":2", "\"format\":3");
    cluster.run("bob", &["inbox"]).refused(&["newer release"]);
}
