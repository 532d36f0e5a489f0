//! `samovar verify` on a quote from hardware, and on the simulator's.

use super::desk::{Desk, assert_refused_by};
use crate::support::Run;
use base64::prelude::{BASE64_STANDARD, Engine};
use samovar_attest::{
    BUILT_IN_SIGNER, Check, Collateral, Policy, Quote, TcbStatus, Time, check_collateral, verify,
};
use samovar_image::SigningKey;

const REAL: &str = "verify quote.bin --collateral collateral.json";
const THEN: &str = "--at 2025-07-04T10:28:44Z";
const ITS_TCB: &str = "--allow-tcb ConfigurationAndSWHardeningNeeded";

#[test]
fn the_real_quote_is_accepted_at_its_time_with_the_known_verdict() {
    let Some((desk, expected)) = Desk::with_real_quote() else { return };
    for unpinned in ["", "--allow-simulated"] {
        let ran = desk.samovar(&format!("{REAL} {THEN} {ITS_TCB} {unpinned}")).ran();
        assert_refused_by(ran.ended(1, &["--any-enclave"]), "mrenclave");
    }
    let ran = desk.samovar(&format!("{REAL} {THEN} {ITS_TCB} --any-enclave --json")).ran();
    let verdict = ran.ended(0, &["identity is unchecked", "settings are unchecked"]).json();
    for (ours, theirs) in [
        ("mrenclave", "mrenclave"),
        ("mrsigner", "mrsigner"),
        ("product_id", "isv_prod_id"),
        ("svn", "isv_svn"),
        ("debug", "debug"),
        ("report_data", "report_data"),
        ("tcb_status", "platform_tcb_status"),
        ("advisories", "advisory_ids"),
        ("tcb_evaluation", "tcb_evaluation_data_number"),
    ] {
        assert!(verdict[ours] == expected[theirs] && !verdict[ours].is_null(), "{ours}");
    }
    assert_eq!(verdict["simulated"], false);

    // The same from files as Windows saves them, with identity and settings pinned.
    let policy = format!(
        "mrenclave = {}\r\nallow-tcb = {}\r\nsettings-hash = {}\r\n",
        verdict["mrenclave"], verdict["tcb_status"], verdict["settings_hash"]
    );
    let utf16: Vec<_> =
        format!("\u{feff}{policy}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("policy.toml", utf16);
    desk.write("quote.bin", BASE64_STANDARD.encode(desk.read("quote.bin")) + "\r\n");
    let ran = desk.samovar(&format!("{REAL} {THEN} --policy policy.toml")).ran();
    assert!(ran.succeeded().contains("SGX hardware") && ran.stderr.is_empty(), "{ran:?}");
}

#[test]
fn each_refusal_of_the_real_quote_names_its_check() {
    let Some((desk, _)) = Desk::with_real_quote() else { return };
    let other = "ab".repeat(32);
    for (options, check) in [
        (format!("{ITS_TCB} --at 2025-07-19T10:01:18Z"), "collateral"),
        (format!("{ITS_TCB} --at 2025-06-19T10:56:10Z"), "collateral"),
        (format!("{THEN} --allow-tcb SWHardeningNeeded"), "tcb"),
        (format!("{THEN} {ITS_TCB} --min-tcb-evaluation 18"), "tcb-evaluation"),
        (format!("{THEN} {ITS_TCB} --mrenclave {other}"), "mrenclave"),
        (format!("{THEN} {ITS_TCB} --mrsigner {other}"), "mrsigner"),
        (format!("{THEN} {ITS_TCB} --product-id 1"), "product-id"),
        (format!("{THEN} {ITS_TCB} --min-svn 1"), "svn"),
        (format!("{THEN} {ITS_TCB} --settings-hash {other}"), "settings-hash"),
    ] {
        let ran = desk.samovar(&format!("{REAL} {options} --json")).ran();
        assert_refused_by(&ran, check);
        let verdict: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
        assert!(verdict["accepted"] == false && verdict["check"] == check, "{verdict}");
    }
    let quote = desk.read("quote.bin");
    let mut padded_within = [&quote[..], &[0]].concat();
    padded_within[432] += 1;
    for damaged in [&quote[..quote.len() - 1], &[&quote[..], &[0]].concat(), &padded_within, &[]] {
        desk.write("quote.bin", damaged);
        assert_refused_by(&desk.samovar(&format!("{REAL} {THEN} {ITS_TCB}")).ran(), "format");
    }
}

#[test]
fn the_real_quote_is_refused_with_any_byte_changed_and_at_any_other_length() {
    let Some((desk, expected)) = Desk::with_real_quote() else { return };
    let collateral = Collateral::from_json(str::from_utf8(&desk.read("collateral.json")).unwrap());
    let (collateral, then) =
        (collateral.unwrap(), Time(expected["verify_at_unix"].as_u64().unwrap()));
    let allow_tcb = [TcbStatus::ConfigurationAndSWHardeningNeeded].into();
    let policy =
        Policy { allow_tcb, allow_debug: true, allow_simulated: true, ..Policy::default() };
    let accepts = |bytes: &[u8]| {
        Quote::parse(bytes).and_then(|quote| verify(&quote, &collateral, then, &policy)).is_ok()
    };
    let quote = desk.read("quote.bin");
    assert!(accepts(&quote));
    for at in 0..quote.len() {
        let mut altered = quote.clone();
        altered[at] ^= 1;
        assert!(!accepts(&altered) && !accepts(&quote[..at]), "byte {at}");
    }
}

#[test]
fn bad_input_to_verify_gets_one_line() {
    let desk = Desk::new();
    desk.write("empty", "");
    desk.write("words", "not = what it should be\n");
    assert_eq!(SigningKey::built_in().signer().mrsigner(), BUILT_IN_SIGNER.0);
    for (options, expected) in [
        ("words --collateral missing".into(), "cannot read it"),
        ("words --collateral empty".into(), "it is empty"),
        ("words --collateral /dev/zero".into(), "too large"),
        ("words --collateral words".into(), "samovar collateral fetch"),
        ("words --collateral words --policy words".into(), "line 1"),
        ("words --collateral words --at yesterday".into(), "RFC 3339"),
        ("words --collateral words --mrenclave abc".into(), "64 hexadecimal digits"),
        ("words --collateral words --allow-tcb Revoked".into(), "OutOfDate"),
        ("--connect nowhere".into(), "HOST:PORT"),
        (format!("words --collateral words --mrsigner {BUILT_IN_SIGNER}"), "built-in key"),
    ] {
        desk.samovar(&format!("verify {options}")).ran().refused(&[expected]);
    }
}

#[test]
fn a_simulated_quote_goes_through_the_same_checks_and_is_refused_by_default() {
    let desk = Desk::new();
    let mrenclave = desk.sign("keeper", "keeper", "--debug --product-id 7 --svn 3");
    desk.write("policy.toml", "min-svn = 1");
    desk.write("statement", "hello");
    desk.write("quote.hex", desk.output("keeper", &["min-svn = 1", "quote", "hello"]));
    let fetch = "collateral fetch quote.hex -o collateral.json --pccs unused:";
    desk.samovar(fetch).ran().succeeded();
    let settings = desk.samovar("policy hash policy.toml").ran().succeeded().to_owned();
    let verify = |options: &str| {
        let pins = format!(
            "--mrenclave {mrenclave} --product-id 7 --min-svn 3 --settings-hash {settings}"
        );
        desk.samovar(&format!("verify quote.hex --collateral collateral.json {pins} {options}"))
            .ran()
    };
    assert_refused_by(&verify("--allow-debug"), "simulated");
    assert_refused_by(&verify("--allow-simulated"), "debug");
    assert_refused_by(
        &verify("--allow-simulated --allow-debug --statement policy.toml"),
        "statement",
    );
    let ran = verify("--allow-simulated --allow-debug --statement statement --json");
    assert_eq!(ran.ended(0, &["proves nothing"]).json()["simulated"], true);

    // Putting Intel's root at the end of the chain does not make it real.
    let Some((real, _)) = Desk::with_real_quote() else { return };
    let simulated = hex::decode(desk.read("quote.hex")).unwrap();
    let root_at = |quote: &[u8]| quote.windows(10).rposition(|it| it == b"-----BEGIN").unwrap();
    let real_quote = real.read("quote.bin");
    let mut disguised =
        [&simulated[..root_at(&simulated)], &real_quote[root_at(&real_quote)..]].concat();
    for length_at in [432, 1048] {
        let length = (disguised.len() - length_at - 4).to_le_bytes();
        disguised[length_at..length_at + 4].copy_from_slice(&length[..4]);
    }
    for desk in [desk, real] {
        let collateral =
            Collateral::from_json(str::from_utf8(&desk.read("collateral.json")).unwrap());
        let (collateral, quote) = (collateral.unwrap(), Quote::parse(&disguised).unwrap());
        let refusal = check_collateral(&quote, &collateral, collateral.validity().start);
        assert_eq!(refusal.unwrap_err().check, Check::Signature);
    }
}
