use std::io::{BufRead, BufReader, Write};

use samovar_attest::tls::rustls::pki_types::CertificateDer;
use samovar_attest::tls::rustls::pki_types::pem::PemObject;

use super::server::{Server, tls_config};
use crate::support::{Run, samovar};

/// Sends each line, and expects the reply beside it, if there is one.
fn converse(server: &Server, script: &[(&str, &str)]) {
    let mut tls = BufReader::new(server.tls(tls_config().into()));
    let lines: String = script.iter().map(|(line, _)| format!("{line}\r\n")).collect();
    tls.get_mut().write_all((lines + "quit\n").as_bytes()).unwrap();
    let replies: Vec<_> = tls.lines().map(Result::unwrap).collect();
    let expected = script.iter().map(|(_, reply)| *reply).filter(|reply| !reply.is_empty());
    assert_eq!(replies, ["READY"].into_iter().chain(expected).chain(["BYE"]).collect::<Vec<_>>());
}

#[test]
fn it_speaks_the_originals_protocol_and_private_clients_refuse_it() {
    const NO_TREE: &str = "ERROR|Binary aggregation tree not initialised";
    for on in ["native", "sim"] {
        let server = Server::start(&format!("--legacy --on={on}"));
        assert!(server.read("out").starts_with("TLS Server started on port "));
        assert!(server.read("err").contains("not private"));
        server.ask("add a 1").ended(1, &["refused", "legacy image"]);
        converse(
            &server,
            &[
                ("GET", NO_TREE),
                ("ADD|1", NO_TREE),
                ("  ", ""),
                ("sum|1", "ERROR|Unknown command: SUM"),
                ("INIT|4", "ERROR|INIT requires size and sigma"),
                (
                    "INIT|4.5|1",
                    "ERROR|Invalid numeric parameter in INIT: For input string: \"4.5\"",
                ),
                ("INIT|0|1", "ERROR|Tree size must be positive"),
                ("INIT|4|-1", "ERROR|Sigma must be non-negative"),
                (" init|1|0|extra ", "OK"),
                ("GET", "SUM|0.000000000000"),
                ("ADD|", "ERROR|ADD requires a value"),
                ("ADD|inf", "ERROR|Invalid numeric parameter in ADD: For input string: \"inf\""),
                ("ADD|-2.5", "SUM|-2.500000000000"),
                ("ADD|1", "ERROR|Binary aggregation tree capacity exceeded"),
                ("GET", "SUM|-2.500000000000"),
                (&"x".repeat(5000), "ERROR|Line longer than 4096 bytes"),
                ("INIT|2147483647|0", "OK"),
                ("ADD|1.0E3", "SUM|1000.000000000000"),
            ],
        );
        converse(
            &server,
            &[
                ("ADD|1", "SUM|1001.000000000000"),
                ("ADD|-Infinity", "SUM|-Infinity"),
                ("ADD|NaN", "SUM|NaN"),
                ("RESET", "OK"),
                ("GET", NO_TREE),
            ],
        );
    }
}

#[test]
fn only_the_legacy_image_shows_a_given_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder =
        |arguments: &str| samovar(arguments.split(' ')).current_dir(folder.path()).ran();
    in_folder("stream cert --keystore server.p12").succeeded();
    let option = format!("--keystore={}", folder.path().join("server.p12").display());
    let given = CertificateDer::from_pem_file(folder.path().join("server.crt")).unwrap();
    for on in ["native", "sim"] {
        let server = Server::start(&format!("--legacy --on={on} {option}"));
        let trust = samovar_stream_bench::client::Trust::certificates(vec![given.to_vec()]);
        let mut greeting = String::new();
        BufReader::new(server.tls(trust.config().unwrap())).read_line(&mut greeting).unwrap();
        assert_eq!(greeting, "READY\n");
    }
    in_folder(&format!("aggregate serve {option}")).refused(&["--legacy", "attested"]);
    assert!(!folder.path().join("aggregate-data").exists());
}
