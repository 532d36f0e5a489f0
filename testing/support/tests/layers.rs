//! The rules of the tree, checked against `cargo metadata`. Only tests may break them, so
//! development dependencies are left out.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The top folders. Each may use those before it.
const LAYERS: [&str; 6] = ["crates", "runtime", "lab", "services", "build", "testing"];

/// The one package that joins all layers.
const COMMAND: &str = "crates/cli";

/// The conditions of the dependencies that an enclave's build leaves out.
const NOT_IN_ENCLAVES: [&str; 2] =
    [r#"cfg(not(target_env = "sgx"))"#, r#"cfg(not(any(target_env = "sgx", target_os = "none")))"#];

struct Package {
    folder: String,
    is_trusted: bool,
    /// The folders of the packages of ours that it uses, and whether it does so in an enclave.
    uses: Vec<(String, bool)>,
}

fn workspace() -> Vec<Package> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let root = metadata["workspace_root"].as_str().unwrap();
    let folder = |path: &Path| path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
    let dependency = |it: &Value| {
        let is_in_enclaves = !it["target"].as_str().is_some_and(|it| NOT_IN_ENCLAVES.contains(&it));
        let path = it["path"].as_str().filter(|_| it["kind"] != "dev")?;
        Some((folder(path.as_ref()), is_in_enclaves))
    };
    let package = |it: &Value| Package {
        folder: folder(Path::new(it["manifest_path"].as_str().unwrap()).parent().unwrap()),
        is_trusted: it["metadata"]["samovar"]["trusted"].as_bool().unwrap_or_else(|| {
            panic!("give {} `trusted = true` or `false` in [package.metadata.samovar]", it["name"])
        }),
        uses: it["dependencies"].as_array().unwrap().iter().filter_map(dependency).collect(),
    };
    metadata["packages"].as_array().unwrap().iter().map(package).collect()
}

/// The rule that `user` breaks by using `used`, if any. As every step is checked, no chain of
/// dependencies breaks one either.
fn broken_rule(user: &Package, used: &Package, is_in_enclaves: bool) -> Option<&'static str> {
    let [from, to] = [user, used].map(|it| it.folder.split('/').collect::<Vec<_>>());
    let layer = |path: &[&str]| LAYERS.iter().position(|it| *it == path[0]).expect("a known layer");
    let is_service = |path: &[&str]| path[0] == "services";
    let is_bench = |path: &[&str]| is_service(path) && path[2] == "bench";
    // A benchmark's program holds the lab's stopwatch when it is built for Linux.
    let is_stopwatch = from.last() == Some(&"payload") && used.folder == "lab/meter";
    if user.is_trusted && is_in_enclaves && !used.is_trusted {
        Some("trusted code reaches untrusted code")
    } else if user.folder == COMMAND {
        None
    } else if layer(&to) > layer(&from) || used.folder == COMMAND {
        Some("a layer reaches upwards")
    } else if is_service(&from) && is_service(&to) && ![from[1], "framework"].contains(&to[1]) {
        Some("it reaches into another service")
    } else if is_service(&from) && !is_bench(&from) && (to[0] == "lab" || is_bench(&to)) {
        (!is_stopwatch).then_some("only a service's bench may know the lab")
    } else {
        None
    }
}

#[test]
fn no_dependency_breaks_a_rule() {
    let (packages, mut broken, mut checked) = (workspace(), Vec::new(), 0);
    for user in &packages {
        for (folder, is_in_enclaves) in &user.uses {
            let used = packages.iter().find(|it| it.folder == *folder).unwrap();
            let rule = broken_rule(user, used, *is_in_enclaves);
            broken.extend(rule.map(|rule| format!("{} uses {folder}: {rule}", user.folder)));
            checked += 1;
        }
    }
    assert!(checked > packages.len(), "the dependencies were not read");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn each_kind_of_breach_is_caught() {
    let packages = workspace();
    let package = |folder| packages.iter().find(|it| it.folder == folder).unwrap();
    for (user, used, rule) in [
        ("crates/trust", "crates/sim-cpu", "untrusted"),
        ("services/stream/core", "services/framework/reactor", "untrusted"),
        ("runtime/tools", "lab/lab", "upwards"),
        ("lab/lab", "services/stream/protocol", "upwards"),
        ("runtime/host", COMMAND, "upwards"),
        ("services/stream/core", "services/messaging/routing", "another service"),
        ("services/framework/launch", "services/stream/host", "another service"),
        ("services/stream/host", "lab/lab", "bench"),
        ("services/stream/host", "services/framework/bench", "bench"),
    ] {
        let found = broken_rule(package(user), package(used), true);
        assert!(found.is_some_and(|it| it.contains(rule)), "{user} on {used}: {found:?}");
    }
}
