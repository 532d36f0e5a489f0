//! Each service is deployed, and then used by its own client.

use std::fs;

use super::control_plane::ControlPlane;

pub fn messaging(plane: &mut ControlPlane) {
    plane.samovar("messaging init --servers 3 --users 20 --epoch 200ms --open").succeeded();
    let pods = plane.deploy("messaging", "restricted", "messaging kubernetes --image samovar");
    assert_eq!(plane.get("messaging", "pvc")["items"].as_array().unwrap().len(), 3);
    let mut manifest = fs::read_to_string(plane.folder.path().join("cluster.toml")).unwrap();
    for (number, pod) in pods.iter().enumerate() {
        let service = plane.get("messaging", &format!("service/samovar-messaging-{number}"));
        let offered = format!("127.0.0.1:{}", service["spec"]["ports"][0]["port"]);
        assert!(manifest.contains(&offered), "{offered}");
        manifest = manifest.replace(&offered, &plane.behind_service(pod));
    }
    plane.write("cluster.toml", &manifest);
    plane.run_as_processes(&pods);

    let register = |user| plane.samovar(&format!("messaging register -p {user} --allow-simulated"));
    let [_, bob] = ["alice", "bob"].map(|user| register(user).succeeded().to_owned());
    plane.samovar(&format!("messaging send -p alice {bob} tea?")).succeeded();
    assert!(plane.samovar("messaging inbox -p bob").succeeded().contains("tea?"));
}

pub fn aggregate(plane: &mut ControlPlane) {
    let owner = plane.samovar("aggregate owner").succeeded().to_owned();
    plane.write("own.toml", plane.samovar("key new upgrade -o own.pem").succeeded());
    let options = format!("--owner {owner} --policy own.toml");
    let pins = plane.samovar(&format!("aggregate serve --print-policy {options}"));
    plane.write("pins.toml", pins.succeeded());
    let line = format!("aggregate kubernetes --image samovar {options}");
    let pods = plane.deploy("aggregate", "restricted", &line);
    plane.run_as_processes(&pods);

    let client = format!(
        "--connect {} --policy pins.toml --allow-simulated",
        plane.behind_service(&pods[0])
    );
    plane
        .samovar(&format!("aggregate create steps --capacity 9 --bounds 0,9 --rho 0.5 {client}"))
        .succeeded();
    assert!(plane.samovar(&format!("aggregate list {client}")).succeeded().contains("steps"));
    plane.samovar(&format!("aggregate add steps 1 {client}")).ended(1, &["--token"]);
    plane.samovar(&format!("aggregate add steps 1 --token contributor.key {client}")).succeeded();
}

pub fn events(plane: &mut ControlPlane) {
    let describe = |plane: &ControlPlane, address: &str| {
        let (host, port) = address.split_once(':').unwrap();
        let node = format!("{{name: one, type: sim, host: {host}, reactive_port: {port}}}");
        let module = "{name: counter, type: sim, node: one}";
        plane.write("app.yaml", &format!("nodes: [{node}]\nmodules: [{module}]\n"));
    };
    describe(plane, "127.0.0.1:5000");
    let key = plane.samovar("events key app.yaml").succeeded().to_owned();
    let line = format!("events kubernetes --image samovar --replicas 2 --deployer {key}");
    let pods = plane.deploy("events", "restricted", &line);
    plane.run_as_processes(&pods);

    describe(plane, &plane.behind_service(&pods[1]));
    for step in ["deploy", "attest", "status"] {
        plane.samovar(&format!("events {step} app.yaml")).succeeded();
    }
}

/// One test, as a control plane takes long to start.
#[test]
fn the_objects_are_accepted_and_their_commands_serve_clients() {
    let Some(mut plane) = ControlPlane::start() else { return };
    for part in [
        messaging,
        aggregate,
        events,
        super::objects::on_sgx,
        super::objects::relays,
        super::objects::mistakes,
    ] {
        part(&mut plane);
    }
}
