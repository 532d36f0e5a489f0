//! The exchange with AESM, against a stand-in that has the simulator for its quoting enclave. It
//! reads and writes the wire format by hand, so that it shares no mistake with the client.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::thread;

use samovar_abi::attestation::{COLLATERAL, LARGEST_REPLY, QUOTE, QUOTE_TARGET};
use samovar_abi::{Function, HostError};
use samovar_attest::{Collateral, Digest, Identity, Policy, Quote, Time, verify};
use samovar_quoting::{Aesm, Attestation, Pccs, Quoter};
use samovar_sim_cpu::{Machine, quoting_enclave};
use sgx_isa::{Report, Targetinfo};
use tempfile::TempDir;

const MACHINE: Machine = Machine::new([1; 16], Machine::UP_TO_DATE);
const QUOTE_ROOM: usize = 9000;

fn varint(value: usize) -> Vec<u8> {
    let low = value.to_le_bytes()[0];
    if value < 128 { vec![low] } else { [vec![low | 128], varint(value >> 7)].concat() }
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: usize, value: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(value.len()), value].concat()
}

/// Each field's bytes, or its number as a varint.
fn fields(mut message: &[u8]) -> HashMap<usize, Vec<u8>> {
    fn next(message: &mut &[u8]) -> usize {
        let byte = usize::from(*message.split_off_first().unwrap());
        if byte < 128 { byte } else { byte & 127 | next(message) << 7 }
    }
    let mut fields = HashMap::new();
    while !message.is_empty() {
        let (key, value) = (next(&mut message), next(&mut message));
        let value =
            if key & 7 == 2 { message.split_off(..value).unwrap().to_vec() } else { varint(value) };
        fields.insert(key >> 3, value);
    }
    fields
}

/// EPID is algorithm 0, and ECDSA 2.
fn key_id(algorithm: u8) -> Vec<u8> {
    [&[0xee; 154][..], &[algorithm], &[0; 101]].concat()
}

fn faithful(request: &[u8]) -> Vec<u8> {
    let (kind, request) = fields(request).into_iter().next().unwrap();
    let request = fields(&request);
    let is = |field, value: Vec<u8>| request.get(&field) == Some(&value);
    let answer = match kind {
        21 => Some(number(2, 2)),
        22 if is(1, varint(512)) => Some(bytes(2, &[key_id(0), key_id(2)].concat())),
        15 if is(1, key_id(2)) && is(3, varint(0)) => Some(number(3, 32)),
        15 if is(1, key_id(2)) && is(3, varint(1)) && is(4, varint(32)) => {
            Some([bytes(2, quoting_enclave().as_ref()), bytes(4, &[0; 32])].concat())
        }
        16 if is(1, key_id(2)) => Some(number(2, QUOTE_ROOM)),
        17 if is(2, key_id(2)) && is(4, varint(QUOTE_ROOM)) => {
            let quote = MACHINE.quote(&Report::try_copy_from(&request[&1]).unwrap()).ok();
            quote.map(|quote| bytes(2, &[&quote[..], &[0; QUOTE_ROOM][quote.len()..]].concat()))
        }
        _ => None,
    };
    framed(&bytes(kind, &answer.map_or(number(1, 3), |answer| [number(1, 0), answer].concat())))
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&message.len().to_le_bytes()[..4], message].concat()
}

fn stand_in(answer: fn(&[u8]) -> Vec<u8>) -> (Aesm, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("aesm.socket");
    let listener = UnixListener::bind(&socket).unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut len = [0; 4];
            client.read_exact(&mut len).unwrap();
            let mut request = vec![0; u32::from_le_bytes(len) as usize];
            client.read_exact(&mut request).unwrap();
            client.write_all(&answer(&request)).unwrap();
        }
    });
    (Aesm { socket }, folder)
}

#[test]
fn an_enclaves_calls_get_a_quote_that_verifies() {
    let (aesm, folder) = stand_in(faithful);
    let no_pccs =
        Pccs { url: "unused:".into(), ca: Some(folder.path().into()), any_certificate: false };
    let host = Attestation::new(Box::new(aesm), no_pccs, |_| {});
    let ask = |function, request: &[u8]| {
        let mut reply = vec![0; LARGEST_REPLY];
        host.exchange(function, request, &mut reply).map(|len| reply[..len].to_vec())
    };
    let identity = Identity { mrenclave: Digest([7; 32]), svn: 3, ..Identity::default() };
    let target = Targetinfo::try_copy_from(&ask(QUOTE_TARGET, &[]).unwrap()).unwrap();
    let quote = ask(QUOTE, MACHINE.ereport(&identity.into(), &target, &[5; 64]).as_ref()).unwrap();
    let now = Time::now();
    let collateral = ask(COLLATERAL, &[&now.0.to_le_bytes(), &quote[..]].concat()).unwrap();
    let collateral = Collateral::from_json(str::from_utf8(&collateral).unwrap()).unwrap();
    let policy = Policy { allow_simulated: true, ..Policy::default() };
    let evidence = verify(&Quote::parse(&quote).unwrap(), &collateral, now, &policy).unwrap();
    assert_eq!((evidence.identity, evidence.data), (identity, Digest([5; 32])));

    for (function, request) in [(QUOTE, &[0; 432][..]), (QUOTE, &[0; 7]), (COLLATERAL, &[0; 7])] {
        assert_eq!(ask(function, request), Err(HostError::Failed));
    }
    assert_eq!(ask(Function(0xff), &[]), Err(HostError::Unknown));
    assert_eq!(host.exchange(QUOTE_TARGET, &[], &mut [0; 511]), Err(HostError::ReplyTooLong));
}

#[test]
fn a_failing_aesm_is_named_with_the_cause() {
    type Answer = fn(&[u8]) -> Vec<u8>;
    let failures: [(Answer, _); 5] = [
        (|_| framed(&bytes(21, &number(1, 30))), "error 30"),
        (|_| framed(&bytes(20, &number(1, 1))), "does not know the request"),
        (|_| framed(&[21, 22].map(|it| bytes(it, &number(1, 0))).concat()), "no ECDSA key"),
        (|_| framed(&[0xff; 20]), "decode"),
        (|_| vec![0xff; 6], "end of file"),
    ];
    for (answer, cause) in failures {
        let (aesm, folder) = stand_in(answer);
        let error = aesm.target().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        drop(folder);
        assert!(aesm.target().unwrap_err().to_string().contains("start aesmd"));
    }
}
