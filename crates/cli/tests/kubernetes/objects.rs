//! What the objects say, and what is refused.

use serde_json::{Value, json};

use super::control_plane::ControlPlane;
use crate::support::{Run, samovar};

fn mebibytes(quantity: &Value) -> u64 {
    quantity.as_str().unwrap().strip_suffix("Mi").unwrap().parse().unwrap()
}

/// The options are texts that YAML or Kubernetes could take for something else.
pub fn on_sgx(plane: &mut ControlPlane) {
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    plane.write("pccs.pem", &format!("password: tea\n{certificate}").replace('\n', "\r\n"));
    let made = plane.samovar("messaging init --on sgx --servers 2 --open -o sgx.toml");
    let heap: u64 = made.succeeded().rsplit(' ').nth(1).unwrap().parse().unwrap();
    let line = "messaging kubernetes -m sgx.toml --on sgx --name no --image 1e3 --storage 3Gi --max-connections 50000 \
        --storage-class 0123 --pccs {a:$(HOME)#' --pccs-ca pccs.pem --sgx-group 107 --service-type LoadBalancer";
    let pod = &plane.deploy("sgx", "privileged", line)[1];
    let container = &pod["spec"]["containers"][0];
    assert_eq!((&pod["metadata"]["name"], &container["image"]), (&json!("no-1"), &json!("1e3")));
    let pccs = json!({ "name": "SAMOVAR_PCCS", "value": "{a:$$(HOME)#'" });
    assert!(container["env"].as_array().unwrap().contains(&pccs));
    assert_eq!(plane.get("sgx", "configmap/no")["data"]["pccs.pem"], certificate);

    assert!(container["args"].as_array().unwrap().contains(&json!("--max-connections=50000")));
    let requests = &container["resources"]["requests"];
    assert_eq!(requests["sgx.intel.com/enclave"], "1");
    assert!((heap + 1..2 * heap + 64).contains(&mebibytes(&requests["sgx.intel.com/epc"])));
    assert_eq!(pod["spec"]["securityContext"]["supplementalGroups"], json!([107]));
    let claim = &plane.get("sgx", "pvc/state-no-1")["spec"];
    assert_eq!(claim["storageClassName"], "0123");
    assert_eq!(claim["resources"]["requests"]["storage"], "3Gi");
    assert_eq!(plane.get("sgx", "service/no")["spec"]["publishNotReadyAddresses"], true);

    let key = "ab".repeat(32);
    for (name, own) in [("aggregate", "--owner"), ("events", "--deployer")] {
        let line = format!(
            "{name} kubernetes {own} {key} --on sgx --image samovar --pccs https://pccs --nodes rack-7"
        );
        let pods = plane.deploy(&format!("sgx-{name}"), "privileged", &line);
        assert!(
            mebibytes(
                &pods[0]["spec"]["containers"][0]["resources"]["limits"]["sgx.intel.com/epc"]
            ) > 64
        );
    }
    assert!(
        plane.get("sgx-aggregate", "pv/samovar-aggregate-0")["spec"]["nodeAffinity"]
            .to_string()
            .contains("rack-7")
    );
    assert_eq!(
        plane.get("sgx-aggregate", "pvc/state-samovar-aggregate-0")["spec"]["storageClassName"],
        "samovar-aggregate-local"
    );
    plane
        .samovar(&format!(
            "aggregate kubernetes --owner {key} --on sgx --image samovar --pccs https://pccs"
        ))
        .ended(2, &["--nodes"]);
}

pub fn relays(plane: &mut ControlPlane) {
    let objects = plane.samovar("messaging kubernetes --image samovar --name front --relays 2");
    plane.apply("messaging", objects.succeeded()).succeeded();
    let relays = &plane.get("messaging", "deployment/front-1-relay")["spec"];
    assert_eq!(
        plane.get("messaging", "service/front-1")["spec"]["selector"],
        relays["template"]["metadata"]["labels"]
    );
    let arguments = |spec: &Value| spec["template"]["spec"]["containers"][0]["args"].to_string();
    assert!(relays["replicas"] == 2 && arguments(relays).contains("--server=front-1.front:7703"));
    assert!(
        arguments(&plane.get("messaging", "statefulset/front")["spec"])
            .contains("--relays-at=0.0.0.0:7703")
    );
}

/// The API server is strict enough to notice one.
pub fn mistakes(plane: &mut ControlPlane) {
    let objects = plane.samovar("messaging kubernetes --image samovar");
    objects.ended(0, &["protects nothing", "claims a volume of", "--storage"]);
    plane.apply("messaging", &objects.stdout).succeeded();
    let misspelt = objects.stdout.replace("livenessProbe", "lifeProbe");
    plane.apply("default", &misspelt).ended(1, &["lifeProbe"]);
    let other_back_end = "messaging kubernetes --image samovar --on sgx --pccs https://pccs";
    plane.samovar(other_back_end).refused(&["not for sgx", "init --from"]);
}

#[test]
fn bad_options_are_refused_with_a_remedy() {
    let key = tempfile::NamedTempFile::new().unwrap();
    let block = |label| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    std::fs::write(&key, block("CERTIFICATE") + &block("PRIVATE KEY")).unwrap();
    let (long, path) = ("a".repeat(53), key.path().to_str().unwrap());
    for (options, remedy) in [
        (&["--name", "Tea"][..], "small letters"),
        (&["--name", &long], "up to 52"),
        (&["--storage", "0"], "10Gi"),
        (&["--storage-class", "a b"], "storageclass"),
        (&["--heap-size", "0"], "heap-size"),
        (&["--on", "sgx"], "--pccs"),
        (&["--pccs", "https://me:tea@pccs"], "with no user"),
        (&["--on", "sgx", "--pccs", "https://pccs", "--pccs-ca", path], "no key"),
    ] {
        let mut command = samovar(["events", "kubernetes", "--image", "samovar", "--deployer"]);
        command.arg("ab".repeat(32)).args(options).ran().refused(&[remedy]);
    }
}
