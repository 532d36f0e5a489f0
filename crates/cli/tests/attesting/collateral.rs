//! Fetching and refreshing the real quote's collateral, from a stand-in for a PCCS.

use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use super::desk::{Desk, Server};
use crate::support::{Run, eventually, in_repository, installed};
use samovar_attest::Time;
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
    let script = in_repository("crates/cli/tests/attesting/pccs.py");
    let pccs = Server::start(desk.tool("python3").arg(script).args([
        "collateral.json",
        "pccs.pem",
        "pccs.key",
    ]));
    Some((desk, pccs))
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
