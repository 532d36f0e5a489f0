//! An upgrade between two real images, over a socket.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use super::desk::{Desk, Server};
use crate::support::{Background, Ran, Run, eventually};
use samovar_attest::{Approval, Policy, TcbStatus};
use samovar_host::{Deployment, Error};
use samovar_image::ImageFile;

/// A service that runs the image `old`, with one record stored.
struct Service {
    desk: Desk,
    policy: String,
    sealed_key: String,
    record: String,
}

impl Service {
    fn new() -> Self {
        let desk = Desk::new();
        for (name, threads) in [("old", 1), ("new", 2), ("rogue", 3)] {
            desk.sign("keeper", name, &format!("--threads {threads}"));
        }
        let key = desk.samovar("key new upgrade -o upgrade.pem").ran();
        let policy = format!("allow-simulated = true\n{}", key.succeeded());
        desk.write("policy.toml", &policy);
        let sealed_key = desk.output("old", &[&policy, "new-key"]);
        let record = desk.output("old", &[&policy, "encrypt", &sealed_key, "accounts"]);
        Self { desk, policy, sealed_key, record }
    }

    fn approve(&self, key: &str, to: &str) -> String {
        let hash = self.desk.samovar("policy hash policy.toml").ran().succeeded().to_owned();
        let line = format!(
            "upgrade approve --key {key} --from old.sgxs --to {to}.sgxs --settings-hash {hash}"
        );
        self.desk.samovar(&line).ran().succeeded().into()
    }

    fn give(&self, approval: &str) -> Server {
        let mut old = self.desk.run("old", &[&self.policy, "give", approval, &self.sealed_key]);
        Server::start(old.stderr(Stdio::piped()))
    }

    fn take(&self, image: &str, approval: &str, address: &str) -> Ran {
        self.desk.run(image, &[&self.policy, "take", approval, address]).ran()
    }

    fn read(&self, image: &str, sealed_key: &str) -> Ran {
        self.desk.run(image, &[&self.policy, "decrypt", sealed_key.trim(), &self.record]).ran()
    }
}

#[test]
fn only_the_approved_successor_gets_the_data() {
    let service = Service::new();
    let Service { desk, policy, sealed_key, .. } = &service;
    service.read("new", sealed_key).ended(1, &["enclave's"]);
    let approval = service.approve("upgrade.pem", "new");

    // The rogue gets an approval of its own, so that it is the old release that refuses.
    let mut old = service.give(&approval);
    let ran = service.take("rogue", &service.approve("upgrade.pem", "rogue"), &old.address);
    assert_eq!(ran.ended(1, &["hand-over failed"]).stdout, "");
    let complaint = io::read_to_string(old.process.0.stderr.take().unwrap()).unwrap();
    assert!(complaint.contains("the mrenclave check failed"), "{complaint}");

    // The host approves with a key of its own, and then names that key in the policy too.
    let hosts_key = desk.samovar("key new upgrade -o hosts.pem").ran().succeeded().to_owned();
    let forged = service.approve("hosts.pem", "rogue");
    desk.run("old", &[policy, "give", &forged, sealed_key]).ran().ended(1, &["did not sign it"]);
    let hosts_policy = format!("allow-simulated = true\n{hosts_key}");
    desk.run("old", &[&hosts_policy, "give", &forged, sealed_key]).ran().ended(1, &["policy's"]);

    let old = service.give(&approval);
    let new_key = service.take("new", &approval, &old.address);
    assert_eq!(service.read("new", new_key.succeeded()).succeeded(), "accounts\n");
}

#[test]
fn killing_either_end_at_any_flight_loses_nothing() {
    let service = Service::new();
    let Service { desk, policy, sealed_key, .. } = &service;
    let approval = service.approve("upgrade.pem", "new");
    for (flight, kill_old) in (0..4).flat_map(|flight| [(flight, true), (flight, false)]) {
        let (mut old, relay) = (service.give(&approval), TcpListener::bind("127.0.0.1:0").unwrap());
        let address = relay.local_addr().unwrap().to_string();
        let mut take = desk.run("new", &[policy, "take", &approval, &address]);
        let mut new =
            Background(take.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let ends = [relay.accept().unwrap().0, TcpStream::connect(&old.address).unwrap()];
        relay_until(&ends, flight);
        if kill_old { &mut old.process } else { &mut new }.0.kill().unwrap();
        drop(ends);
        assert_ne!(new.status(), 0);
        assert_eq!(io::read_to_string(new.0.stdout.take().unwrap()).unwrap(), "");
        assert_eq!(service.read("old", sealed_key).succeeded(), "accounts\n");
    }
    // The second time stands for a successor that died before its sealed key reached the disk.
    for _ in 0..2 {
        let old = service.give(&approval);
        let new_key = service.take("new", &approval, &old.address);
        assert_eq!(service.read("new", new_key.succeeded()).succeeded(), "accounts\n");
    }
}

#[test]
fn a_deployment_keeps_a_release_that_opens_its_data_at_every_step_of_an_upgrade() {
    let service = Service::new();
    let Service { desk, policy, sealed_key, .. } = &service;
    let approval = service.approve("upgrade.pem", "new");
    // Opened anew for each step, as after a crash.
    let deployment = || Deployment::open(&desk.path("service")).unwrap();
    let keep = |name: &str| match ImageFile::open(&desk.path(name)).unwrap() {
        ImageFile::Sgxs { image, .. } => deployment().keep(&image, policy, b"").unwrap(),
        ImageFile::Elf(_) => panic!("it was signed"),
    };
    let run_current = |args: &[&str]| {
        let current = deployment().current().unwrap().unwrap();
        let key = hex::encode(current.sealed_key().unwrap());
        let mut run = desk.samovar("run");
        run.arg(current.image()).args(["--", &current.policy().unwrap()]);
        run.args(args.iter().map(|arg| arg.replace("KEY", &key)));
        run
    };
    let assert_current = |release| {
        assert_eq!(deployment().current().unwrap().as_ref(), Some(release));
        let ran = run_current(&["decrypt", "KEY", &service.record]).ran();
        assert_eq!(ran.succeeded(), "accounts\n");
    };

    let old = keep("old.sgxs");
    assert_eq!(deployment().current().unwrap(), None);
    deployment().activate(&old, &hex::decode(sealed_key).unwrap()).unwrap();
    assert_eq!(keep("old.sgxs"), old);
    let (current, aside) = (desk.path("service/format-1/current"), desk.path("aside"));
    let activate_anew =
        || deployment().activate(&old, b"a new key, which must not replace the old");
    fs::rename(&current, &aside).unwrap();
    assert!(matches!(deployment().current(), Err(Error::NoCurrentRelease(_))));
    assert!(matches!(activate_anew(), Err(Error::NoCurrentRelease(_))));
    // As after a crash in the first activation, between storing the key and naming the release.
    fs::rename(&aside, desk.path("service/format-1/first")).unwrap();
    assert_eq!(deployment().current().unwrap(), None);
    for _interrupted_and_then_in_use in 0..2 {
        activate_anew().unwrap();
    }
    assert!(!desk.path("service/format-1/first").exists());
    fs::remove_file(desk.path("old.sgxs")).unwrap();
    let new = keep("new.sgxs");
    assert_current(&old);

    let giver = Server::start(&mut run_current(&["give", &approval, "KEY"]));
    let new_key = hex::decode(service.take("new", &approval, &giver.address).succeeded().trim());
    // A folder in the way stops it between storing the key and naming the release.
    let (obstacle, new_key) = (desk.path("service/format-1/current.partial"), new_key.unwrap());
    fs::create_dir(&obstacle).unwrap();
    assert!(deployment().activate(&new, &new_key).is_err());
    assert_current(&old);
    fs::remove_dir(obstacle).unwrap();
    deployment().activate(&new, &new_key).unwrap();
    assert_current(&new);
}

#[test]
fn a_kept_release_can_have_its_key_resealed_but_not_its_signature_changed() {
    let desk = Desk::new();
    let deployment = Deployment::open(&desk.path("service")).unwrap();
    let keep = |options: &str| {
        desk.sign("keeper", "keeper", options);
        match ImageFile::open(&desk.path("keeper.sgxs")).unwrap() {
            ImageFile::Sgxs { image, .. } => deployment.keep(&image, "", b""),
            ImageFile::Elf(_) => panic!("it was signed"),
        }
    };
    let release = keep("--svn 1").unwrap();
    assert!(matches!(keep("--svn 2"), Err(Error::KeptWithOtherSignature(_))));
    assert_eq!(keep("--svn 1").unwrap(), release);

    assert!(matches!(deployment.reseal(b"too early"), Err(Error::NothingToReseal(_))));
    deployment.activate(&release, b"sealed").unwrap();
    deployment.reseal(b"sealed again").unwrap();
    assert_eq!(release.sealed_key().unwrap(), b"sealed again");
}

#[test]
fn the_tcb_flags_are_signed_into_the_approval() {
    let (desk, hash) = (Desk::new(), "ab".repeat(32));
    let policy = Policy::from_toml(desk.samovar("key new upgrade -o key.pem").ran().succeeded());
    let line = format!(
        "upgrade approve --key key.pem --from {hash} --to {hash} --settings-hash {hash} \
         --allow-tcb OutOfDate,SWHardeningNeeded --min-tcb-evaluation 18"
    );
    let approval = Approval::from_json(desk.samovar(&line).ran().succeeded()).unwrap();
    assert_eq!(approval.check(&policy.unwrap()), Ok(()));
    assert_eq!(approval.allow_tcb, [TcbStatus::SWHardeningNeeded, TcbStatus::OutOfDate].into());
    assert_eq!(approval.min_tcb_evaluation, 18);
}

/// Passes on the flights before number `held_back`, and returns once that one has been sent.
fn relay_until(ends: &[TcpStream; 2], held_back: usize) {
    ends.iter().for_each(|end| end.set_nonblocking(true).unwrap());
    let speaks = |end: &TcpStream| matches!(end.peek(&mut [0]), Ok(1..)).then_some(());
    eventually("the first flight", || speaks(&ends[0]));
    for flight in 0..held_back {
        let (mut from, mut to) = (&ends[flight % 2], &ends[1 - flight % 2]);
        // The ends take turns, so a flight is over when the other end speaks.
        eventually("the next flight", || {
            let mut buffer = [0; 4096];
            let len = from.read(&mut buffer).unwrap_or(0);
            to.write_all(&buffer[..len]).unwrap();
            speaks(to)
        });
    }
}
