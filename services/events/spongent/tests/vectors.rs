//! The answers of Sancus's own library, and that no secret steers a branch or an address.

use samovar_spongent::{Sliced, Sponge, Wrap, Wrap128};
use samovar_taint::Program;
use serde_json::Value;

fn bytes(vector: &Value, field: &str) -> Vec<u8> {
    hex::decode(vector[field].as_str().unwrap()).unwrap()
}

/// Returns how many vectors there are at this level.
fn check<const BYTES: usize, const KEY: usize>(all: &Value) -> usize {
    let of =
        |kind: &str| all[kind].as_array().unwrap().iter().filter(|it| it["security"] == 8 * KEY);
    let keyed = |it, field| Wrap::<Sliced<BYTES>, KEY>::new(&bytes(it, field).try_into().unwrap());
    for it in of("permutation") {
        let mut state = Sliced::<BYTES>::default();
        bytes(it, "input").into_iter().enumerate().for_each(|(at, byte)| state.mix(at, byte));
        state.permute();
        assert_eq!(Vec::from_iter((0..BYTES).map(|at| state.byte(at))), bytes(it, "output"));
    }
    for it in of("wrap") {
        let (wrap, associated, mut text) =
            (keyed(it, "key"), bytes(it, "ad"), bytes(it, "plaintext"));
        let tag = wrap.seal(&associated, &mut text);
        assert_eq!((&text, tag.to_vec()), (&bytes(it, "ciphertext"), bytes(it, "tag")), "{it}");
        assert!(bool::from(wrap.open(&associated, &mut text, &tag)));
        assert_eq!(text, bytes(it, "plaintext"));
    }
    for it in of("mac") {
        assert_eq!(keyed(it, "key").mac(&bytes(it, "message")).to_vec(), bytes(it, "tag"));
    }
    for it in of("vendor_key") {
        assert_eq!(
            keyed(it, "node_key").mac(&bytes(it, "mac_input")).to_vec(),
            bytes(it, "vendor_key")
        );
    }
    ["permutation", "wrap", "mac", "vendor_key"].map(|kind| of(kind).count()).iter().sum()
}

#[test]
fn every_vector_is_matched() {
    let Some(path) = samovar_test_support::outside("spongewrap-vectors.json") else { return };
    let file = std::fs::read(path).unwrap();
    let all = serde_json::from_slice(&file).unwrap();
    assert_eq!(check::<22, 8>(&all) + check::<42, 16>(&all), 52);
}

#[test]
fn any_changed_bit_is_refused_and_gives_no_text() {
    let wrap = Wrap128::new(&[9; 16]);
    let mut text = *b"hello";
    let tag = wrap.seal(b"abc", &mut text);
    let whole = [&b"abc"[..], &text, &tag].concat();
    for bit in 0..8 * whole.len() {
        let mut changed = whole.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        let (associated, rest) = changed.split_at_mut(3);
        let (text, tag) = rest.split_last_chunk_mut().unwrap();
        assert!(!bool::from(wrap.open(associated, text, tag)) && *text == [0; 5]);
    }
}

#[test]
fn memcheck_reports_nothing_but_the_table_of_the_reference() {
    let Some(program) = Program::build("wrap-memcheck", env!("CARGO_TARGET_TMPDIR")) else {
        return;
    };
    assert_eq!(program.reports("sliced"), "");
    assert!(program.reports("reference").contains("uninitialised value"));
}
