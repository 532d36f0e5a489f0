//! EGETKEY, EREPORT and sealing in real images.

use std::collections::HashSet;

use super::desk::Desk;
use crate::support::{Run, installed};

const SEAL_KEY: &str = "4";
const TO_MRENCLAVE: &str = "1";
const TO_MRSIGNER: &str = "2";

#[test]
fn a_plain_program_gets_keys_that_last_and_follow_its_signature() {
    let desk = Desk::new();
    for (name, options) in [
        ("first", "--svn 2"),
        ("newer", "--svn 3"),
        ("rebuilt", "--svn 2 --threads 2"),
        ("product", "--svn 2 --product-id 1"),
        ("debug", "--svn 2 --debug"),
    ] {
        desk.sign("plain", name, options);
    }
    let key = |image, policy| desk.output(image, &["key", SEAL_KEY, policy, "2"]);
    assert_eq!(key("newer", TO_MRENCLAVE), key("first", TO_MRENCLAVE));
    assert_eq!(key("rebuilt", TO_MRSIGNER), key("first", TO_MRSIGNER));
    let elsewhere = (desk.run("first", &["key", SEAL_KEY, TO_MRSIGNER, "2"]))
        .env("SAMOVAR_MACHINE", desk.path("other.json"))
        .ran();
    let different = HashSet::from([
        key("first", TO_MRENCLAVE),
        key("rebuilt", TO_MRENCLAVE),
        key("first", TO_MRSIGNER),
        key("product", TO_MRSIGNER),
        key("debug", TO_MRSIGNER),
        elsewhere.succeeded().trim().into(),
    ]);
    assert!(different.len() == 6 && different.iter().all(|key| key.len() == 32), "{different:?}");
    assert_eq!(desk.output("first", &["key", SEAL_KEY, TO_MRSIGNER, "3"]), "InvalidIsvsvn");
    assert_eq!(desk.output("first", &["key", "1", TO_MRSIGNER, "0"]), "InvalidAttribute");
}

#[test]
fn a_report_holds_the_identity_under_a_mac_that_its_target_can_check() {
    let desk = Desk::new();
    let mrenclave = desk.sign("plain", "plain", "--product-id 258 --svn 772");
    let output = desk.output("plain", &["report"]);
    let [key, body, mac] = output.split(' ').collect::<Vec<_>>()[..] else { panic!("{output}") };
    let body = hex::decode(body).unwrap();
    assert_eq!(hex::encode(&body[64..96]), mrenclave);
    assert_eq!((body[48], &body[256..260], &body[320..]), (0b101, &[2, 1, 4, 3][..], &[7; 64][..]));
    if installed("openssl") {
        let cmac = format!("openssl mac -cipher AES-128-CBC -macopt hexkey:{key} CMAC");
        assert_eq!(desk.tool(&cmac).fed(&body).succeeded().trim(), mac.to_uppercase());
    }
}

#[test]
fn bad_operands_fault_as_on_hardware() {
    let desk = Desk::new();
    desk.sign("plain", "plain", "");
    assert_eq!(desk.output("plain", &["operands", "none"]), "ZF=0");
    assert_eq!(desk.output("plain", &["operands", "keyname"]), "ZF=1");
    for flaw in [
        "reserved",
        "request-unaligned",
        "key-unaligned",
        "key-outside",
        "key-read-only",
        "target-unaligned",
        "data-unaligned",
        "report-unaligned",
        "report-read-only",
    ] {
        desk.run("plain", &["operands", flaw]).ran().ended(1, &["ENCLU", "operand"]);
    }
}

#[test]
fn only_an_enclave_that_asks_for_a_key_needs_the_machines_file() {
    let desk = Desk::new();
    desk.sign("plain", "plain", "");
    desk.output("plain", &["nothing"]);
    assert!(!desk.path("machine.json").exists());

    desk.write("machine.json", "damaged");
    desk.output("plain", &["nothing"]);
    desk.run("plain", &["report"]).ran().ended(1, &["machine.json", "restore it"]);

    let mut at_home = desk.run("plain", &["report"]);
    at_home.env_remove("SAMOVAR_MACHINE").env_remove("XDG_DATA_HOME").env("HOME", desk.path(""));
    at_home.ran().succeeded();
    assert!(desk.path(".local/share/samovar/machine.json").is_file());
}

#[test]
fn data_sealed_to_the_signer_opens_in_a_newer_release_and_not_the_reverse() {
    let desk = Desk::new();
    desk.samovar("key new signing -o key.pem").ran().succeeded();
    desk.sign("keeper", "old", "--key key.pem --svn 1");
    desk.sign("keeper", "new", "--key key.pem --svn 2 --threads 2");
    desk.sign("keeper", "public", "--svn 2");
    let seal = |image, to| desk.output(image, &["", "seal", to, "tea"]);
    let unseal =
        |image, policy, to, sealed: String| desk.run(image, &[policy, "unseal", to, &sealed]).ran();

    assert_eq!(unseal("new", "", "signer", seal("old", "signer")).succeeded(), "tea\n");
    assert_eq!(unseal("old", "", "image", seal("old", "image")).succeeded(), "tea\n");
    unseal("old", "", "signer", seal("new", "signer")).ended(1, &["sealed by security version 2"]);
    unseal("new", "", "image", seal("old", "image")).ended(1, &["another machine's, enclave's"]);
    unseal("old", "allow-debug = true", "image", seal("old", "image")).ended(1, &["policy's"]);
    unseal("old", "", "image", seal("old", "image") + "00").ended(1, &["altered"]);
    desk.run("public", &["", "seal", "signer", "tea"]).ran().ended(1, &["signing key is public"]);
}
