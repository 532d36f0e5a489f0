//! Fetching and refreshing the real quote's collateral, from a stand-in for a PCCS.

use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use super::desk::{Desk, Server};
use crate::support::{Run, eventually, in_repository, installed, outside};
use samovar_attest::{Quote, Time};
use samovar_quoting::{CollateralCache, Pccs};
use serde_json::Value;

/// It serves `collateral.json`, with a certificate from the private CA in `ca.pem`.
fn desk_with_pccs() -> Option<(Desk, Server)> {
    let (desk, _) =
        Desk::with_real_quote().filter(|_| installed("openssl") && installed("python3"))?;
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        "-subj /CN=pccs -keyout pccs.key -out pccs.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        desk.tool(&format!("{new} {rest}")).ran().succeeded();
    }
    let pccs = start_pccs(&desk);
    Some((desk, pccs))
}

fn start_pccs(desk: &Desk) -> Server {
    let script = in_repository("crates/cli/tests/attesting/pccs.py");
    Server::start(desk.tool("python3").arg(script).args([
        "collateral.json",
        "pccs.pem",
        "pccs.key",
    ]))
}

fn set(desk: &Desk, field: &str, value: &str) {
    let mut collateral: Value = serde_json::from_slice(&desk.read("collateral.json")).unwrap();
    collateral[field] = value.into();
    desk.write("collateral.json", collateral.to_string());
}

fn edit_collateral(desk: &Desk, field: &str, edit: impl FnOnce(&str) -> String) {
    let mut collateral: Value = serde_json::from_slice(&desk.read("collateral.json")).unwrap();
    collateral[field] = edit(collateral[field].as_str().unwrap()).into();
    desk.write("collateral.json", collateral.to_string());
}

#[test]
fn fetch_saves_what_the_pccs_has_and_nothing_that_is_forged() {
    let Some((desk, pccs)) = desk_with_pccs() else { return };
    let address = pccs.address.clone();
    let fetch = |options: &str| {
        desk.samovar(&format!("collateral fetch quote.bin -o got.json --pccs {address}{options}"))
            .ran()
    };
    let json = |name| serde_json::from_slice::<Value>(&desk.read(name)).unwrap();

    fetch("").ended(1, &["--pccs-ca"]);
    fetch(" --pccs-ca ca.key").refused(&["give a PEM file"]);
    for options in [" --pccs-ca ca.pem", "/sgx/certification/v4/ --pccs-any-certificate"] {
        desk.write("got.json", "older");
        fetch(options).ended(0, &["expired at 2025-07-19"]);
        assert_eq!(json("got.json"), json("collateral.json"));
    }

    let good = desk.read("got.json");
    edit_collateral(&desk, "tcb_info", |it| it.replace("OutOfDate", "UpToDate"));
    fetch(" --pccs-ca ca.pem").ended(1, &["the signature check failed"]);
    let verify = format!("verify quote.bin --json --any-enclave --pccs {address} --pccs-ca ca.pem");
    let verdict: Value =
        serde_json::from_str(&desk.samovar(&verify).ran().ended(1, &[]).stdout).unwrap();
    assert!(verdict.to_string().contains("signature"), "{verdict}");
    edit_collateral(&desk, "tcb_info", |it| it.replace("00A067110000", "00906ED50000"));
    fetch(" --pccs-ca ca.pem").ended(1, &["404", "this platform's collateral"]);
    assert_eq!(desk.read("got.json"), good);
}

#[test]
fn a_server_refreshes_daily_and_rides_out_an_outage() {
    static FAILURES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let Some((desk, pccs)) = desk_with_pccs() else { return };
    let pccs =
        Pccs { url: pccs.address.clone(), ca: Some(desk.path("ca.pem")), any_certificate: false };
    let cache =
        CollateralCache::new(pccs, |error| FAILURES.lock().unwrap().push(error.to_string()));
    let (quote, start) = (desk.read("quote.bin"), "2025-07-01T00:00:00Z".parse::<Time>().unwrap());
    let after = |hours| cache.get(&quote, start.plus(Duration::from_hours(hours))).unwrap();

    let first = after(0);
    fs::rename(desk.path("collateral.json"), desk.path("away")).unwrap();
    assert_eq!([after(23), after(25)], [first.clone(), first.clone()]);
    eventually("the outage to be told", || FAILURES.lock().unwrap().first().cloned());
    assert_eq!(after(25), first);

    // Nothing signed can be changed here, so a blank line stands for newer collateral.
    fs::rename(desk.path("away"), desk.path("collateral.json")).unwrap();
    edit_collateral(&desk, "pck_crl_issuer_chain", |it| format!("{it}\n"));
    eventually("newer collateral", || (after(26) != first).then_some(()));
    let failures = FAILURES.lock().unwrap();
    assert!(failures.len() == 1 && failures[0].contains("503"), "{failures:?}");
}

#[test]
fn the_certificate_that_intels_installer_makes_is_accepted_and_no_other() {
    let Some((desk, _)) = desk_with_pccs() else { return };
    for name in ["other", "pccs"] {
        let request = format!(
            "req -new -newkey rsa:2048 -nodes -subj /CN=anything -keyout {name}.key -out csr"
        );
        for line in [request, format!("x509 -req -in csr -signkey {name}.key -out {name}.pem")] {
            desk.tool(&format!("openssl {line}")).ran().succeeded();
        }
    }
    let pccs = start_pccs(&desk);
    let fetch = |ca: &str| {
        desk.samovar(&format!("collateral fetch quote.bin --pccs {} --pccs-ca {ca}", pccs.address))
            .ran()
    };
    fetch("pccs.pem").succeeded();
    fetch("other.pem").ended(1, &["--pccs-ca"]);
}

#[test]
fn intels_own_service_gives_the_early_edition_and_leaves_one_list_to_the_root() {
    let Some((desk, server)) = desk_with_pccs() else { return };
    let pccs =
        Pccs { url: server.address.clone(), ca: Some(desk.path("ca.pem")), any_certificate: false };
    let (quote, root) = (
        desk.read("quote.bin"),
        format!("crlDistributionPoints=URI:https://{}/root.der", server.address),
    );
    let fetch =
        || pccs.fetch(Quote::parse(&quote).unwrap().platform).unwrap().to_parts().root_ca_crl;
    let list = fetch();
    desk.tool(&format!(
        "openssl req -x509 -key ca.key -subj /CN=root -addext {root} -out root.pem"
    ))
    .ran()
    .succeeded();
    set(&desk, "tcb_info_issuer_chain", str::from_utf8(&desk.read("root.pem")).unwrap());
    set(&desk, "update", "early");
    let fetch_edition = |edition| {
        let line = format!("collateral fetch quote.bin --pccs {} --pccs-ca ca.pem", server.address);
        desk.samovar(&line).env("SAMOVAR_TCB_UPDATE", edition).ran()
    };
    fetch_edition("standard").ended(1, &["404"]);
    fetch_edition("late").refused(&["early or standard"]);
    set(&desk, "like_intel", "yes");
    assert_eq!(fetch(), list);

    // The same server under another name stands for a host that the root should not lead to.
    let elsewhere =
        Pccs { url: pccs.url.replace("127.0.0.1", "localhost"), ca: None, any_certificate: true };
    let refusal = elsewhere.fetch(Quote::parse(&quote).unwrap().platform).err().unwrap();
    assert!(refusal.to_string().contains("no list of revoked"), "{refusal}");
}

#[test]
fn foreign_evidence_is_verified_or_named_for_what_it_is() {
    let (Some((desk, pccs)), Some(folder)) = (desk_with_pccs(), outside("evidence")) else {
        return;
    };
    desk.write(
        "collateral.json",
        fs::read(folder.join("icelake-00606a000000-collateral.json")).unwrap(),
    );
    set(&desk, "ca", "platform");
    let ask = |command: &str, file: &str| {
        desk.samovar(&format!("{command} --pccs {} --pccs-ca ca.pem", pccs.address))
            .arg(folder.join(file))
            .ran()
    };
    let verify = |file| {
        ask(
            "verify --json --at 2025-06-25T00:00:00Z --allow-debug --allow-tcb OutOfDate --any-enclave",
            file,
        )
    };
    for file in ["gramine-cert.pem", "gramine-quote.bin"] {
        assert_eq!(
            verify(file).json()["mrenclave"],
            "0866e7ca11b9f4efe4bf39b2607f4e1299f111920d96d95719080f01b62b7585"
        );
        assert!(ask("collateral fetch", file).succeeded().contains("00606a000000"));
    }
    verify("tdx-quote-v4.bin").ended(1, &["TDX"]);
    verify("fortanix-quote-no-pck-chain.bin").ended(1, &["libsgx-dcap-default-qpl"]);
    let older = fs::read(folder.join("fortanix-quote-older-intel-root.bin")).unwrap();
    assert_eq!(Quote::parse(&older).unwrap().root, samovar_attest::Root::Intel);
}
