//! Attested handshakes in memory, and every check of a policy.

mod support;

use std::sync::Arc;
use std::time::Duration;

use rcgen::{CertificateParams, CustomExtension, PublicKeyData};
use rustls::client::Resumption;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::server::{ResolvesServerCert, ServerSessionMemoryCache};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConnection, Connection, Error, HandshakeKind, ProtocolVersion,
    ServerConfig, ServerConnection,
};
use samovar_trust::attest::tls::{self, Clock, Verifier, extensions};
use samovar_trust::attest::{Check, Digest, EcdsaKey, Policy, TcbStatus};
use support::{Change, NOW, Setup};

fn client(policy: Policy, own: Option<&Setup>, clock: &Clock) -> Connection {
    let credentials = own.map(|it| it.credentials() as _);
    let config = tls::client_config(Verifier::new(policy).unwrap(), credentials, clock);
    ClientConnection::new(config.into(), "enclave".try_into().unwrap()).unwrap().into()
}

fn server(credentials: Arc<dyn ResolvesServerCert>, clients: Option<Policy>) -> Connection {
    let clients = clients.map(|policy| Verifier::new(policy).unwrap());
    let config = tls::server_config(credentials, clients, &Clock::at(NOW));
    ServerConnection::new(config.into()).unwrap().into()
}

/// The server's certificates, as the client saw them.
fn handshake(
    client: Connection,
    server: Connection,
) -> Result<Vec<CertificateDer<'static>>, Error> {
    let mut ends = [client, server];
    while ends.iter().any(|it| it.is_handshaking()) {
        let mut bytes = Vec::new();
        assert_ne!(ends[0].write_tls(&mut bytes).unwrap(), 0);
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            ends[1].read_tls(&mut rest).unwrap();
            ends[1].process_new_packets()?;
        }
        ends.reverse();
    }
    let client = ends.iter().find(|it| matches!(it, Connection::Client(_))).unwrap();
    Ok(client.peer_certificates().unwrap().to_vec())
}

/// The client, once neither end has more to say, session tickets included.
fn settle(mut client: Connection, mut server: Connection) -> Result<Connection, Error> {
    fn pass(from: &mut Connection, to: &mut Connection) -> Result<(), Error> {
        let mut bytes = Vec::new();
        from.write_tls(&mut bytes).unwrap();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            to.read_tls(&mut rest).unwrap();
            to.process_new_packets()?;
        }
        Ok(())
    }
    while client.wants_write() || server.wants_write() {
        pass(&mut client, &mut server)?;
        pass(&mut server, &mut client)?;
    }
    assert!(!client.is_handshaking() && !server.is_handshaking());
    Ok(client)
}

fn failed_check<T>(outcome: Result<T, Error>) -> Option<Check> {
    outcome.err().map(|error| tls::refusal_in(&error).unwrap_or_else(|| panic!("{error}")).check)
}

#[test]
fn each_check_refuses_servers_and_clients_alike() {
    let (good, clock) = (Setup::new(), Clock::at(NOW));
    let usual = good.enclave().policy_for_peers();
    let strict = Policy {
        mrsigner: Some(Digest([2; 32])),
        product_id: Some(3),
        min_svn: 4,
        ..usual.clone()
    };
    let lax =
        Policy { allow_debug: true, allow_tcb: [TcbStatus::OutOfDate].into(), ..usual.clone() };
    let real_only = Policy { allow_simulated: false, ..usual.clone() };
    let recent = |nth: u32| Policy {
        min_tcb_evaluation: samovar_trust::attest::TCB_EVALUATION_FLOOR + nth - 1,
        ..usual.clone()
    };
    let peers: [(Change, &Policy, Option<Check>); 14] = [
        (|it| it.machine += 1, &strict, None),
        (|it| it.identity.svn += 1, &strict, None),
        (|it| it.identity.mrenclave.0[0] ^= 1, &usual, Some(Check::Mrenclave)),
        (|it| it.identity.mrsigner.0[0] ^= 1, &strict, Some(Check::Mrsigner)),
        (|it| it.identity.product_id += 1, &strict, Some(Check::ProductId)),
        (|it| it.identity.svn -= 1, &strict, Some(Check::Svn)),
        (|it| it.policy.allow_debug = true, &usual, Some(Check::Settings)),
        (|it| it.manifest = b"other", &usual, Some(Check::Settings)),
        (|it| it.identity.debug = true, &usual, Some(Check::Debug)),
        (|it| it.cpu_svn = 1, &usual, Some(Check::Tcb)),
        (|it| (it.cpu_svn, it.identity.debug) = (1, true), &lax, None),
        (|_| {}, &real_only, Some(Check::Simulated)),
        (|_| {}, &recent(1), None),
        (|_| {}, &recent(2), Some(Check::TcbEvaluation)),
    ];
    for (change, policy, expected) in peers {
        let peer = good.with(change);
        let one_way =
            handshake(client(policy.clone(), None, &clock), server(peer.credentials(), None));
        let judge = server(good.credentials(), Some(policy.clone()));
        let mutual = handshake(client(usual.clone(), Some(&peer), &clock), judge);
        assert_eq!([one_way, mutual].map(failed_check), [expected; 2]);
    }
    let anonymous =
        handshake(client(usual.clone(), None, &clock), server(good.credentials(), Some(usual)));
    assert_eq!(anonymous, Err(Error::NoCertificatesPresented));
    assert!(Verifier::new(good.policy).is_err(), "it names no enclave");
}

#[test]
fn a_stolen_certificate_or_a_quoted_statement_certifies_no_other_key() {
    let (enclave, clock) = (Setup::new().enclave(), Clock::at(NOW));
    let client = || client(enclave.policy_for_peers(), None, &clock);
    let genuine = handshake(client(), server(Setup::new().credentials(), None)).unwrap();
    let key = EcdsaKey::generate().unwrap();
    let impostor = |leaf: CertificateDer<'static>| {
        let der = PrivatePkcs8KeyDer::from(key.to_pkcs8().unwrap().to_vec());
        let signer = tls::provider().key_provider.load_private_key(der.into()).unwrap();
        let shown = CertifiedKey::new(vec![leaf, genuine[1].clone()], signer);
        handshake(client(), server(Arc::new(SingleCertAndKey::from(shown)), None))
    };
    assert_eq!(impostor(genuine[0].clone()), Err(CertificateError::BadSignature.into()));

    let claims = extensions::claims(&key.subject_public_key_info());
    let evidence = extensions::encode_evidence(&enclave.quote(&claims).unwrap(), &claims);
    let mut forged = CertificateParams::default();
    forged.serial_number = Some(1.into());
    forged.custom_extensions =
        vec![CustomExtension::from_oid_content(&extensions::EVIDENCE.map(u64::from), evidence)];
    let forged = forged.self_signed(&key).unwrap().into();
    assert_eq!(failed_check(impostor(forged)), Some(Check::KeyBinding));
}

#[test]
fn refreshing_outlasts_the_collateral_and_keeps_the_pinned_certificate() {
    let (credentials, clock) = (Setup::new().credentials(), Clock::at(NOW));
    let connect = || {
        let policy = Setup::new().enclave().policy_for_peers();
        handshake(client(policy, None, &clock), server(credentials.clone(), None))
    };
    let before = connect().unwrap();
    clock.set(NOW.plus(Duration::from_hours(31 * 24)));
    assert_eq!(failed_check(connect()), Some(Check::Collateral));
    assert!(credentials.refresh(clock.now()).unwrap() > clock.now());
    assert_eq!([&before[0], &connect().unwrap()[0]], [credentials.certificate(); 2]);
}

#[test]
fn a_revoked_platform_gets_no_credentials() {
    let revoked = Setup::new().with(|it| it.cpu_svn = 0).enclave();
    let error = samovar_trust::Credentials::new(&revoked, &[], NOW).unwrap_err();
    assert!(error.to_string().contains("Revoked"), "{error}");
}

#[test]
fn neither_end_resumes_a_session_even_if_the_other_would() {
    let (setup, clock) = (Setup::new(), Clock::at(NOW));
    let second_handshake = |client_would: bool, server_would: bool| {
        let verifier = Verifier::new(setup.enclave().policy_for_peers()).unwrap();
        let mut client = tls::client_config(verifier, None, &clock);
        let mut server = tls::server_config(setup.credentials(), None, &clock);
        if client_would {
            client.resumption = Resumption::default();
        }
        if server_would {
            server.session_storage = ServerSessionMemoryCache::new(256);
            server.send_tls13_tickets = 2;
        }
        let (client, server) = (Arc::new(client), Arc::new(server));
        let [_, second] = [(); 2].map(|()| {
            let client = ClientConnection::new(client.clone(), "enclave".try_into().unwrap());
            let server = ServerConnection::new(server.clone());
            settle(client.unwrap().into(), server.unwrap().into()).unwrap().handshake_kind()
        });
        second.unwrap()
    };
    assert_eq!(second_handshake(true, true), HandshakeKind::Resumed);
    for (client_would, server_would) in [(false, false), (true, false), (false, true)] {
        assert_eq!(second_handshake(client_would, server_would), HandshakeKind::Full);
    }
}

#[test]
fn the_client_checks_a_server_that_speaks_only_tls_1_2() {
    let clock = Clock::at(NOW);
    let connect = |peer: Setup| {
        let config = ServerConfig::builder_with_provider(tls::provider())
            .with_protocol_versions(&[&rustls::version::TLS12])
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(peer.credentials());
        let client = client(Setup::new().enclave().policy_for_peers(), None, &clock);
        settle(client, ServerConnection::new(config.into()).unwrap().into())
    };
    assert_eq!(connect(Setup::new()).unwrap().protocol_version(), Some(ProtocolVersion::TLSv1_2));
    let other = Setup::new().with(|it| it.identity.mrenclave.0[0] ^= 1);
    assert_eq!(failed_check(connect(other)), Some(Check::Mrenclave));
}
