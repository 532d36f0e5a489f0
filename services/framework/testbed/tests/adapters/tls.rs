use std::sync::Arc;

use samovar_attest::tls::Verifier;
use samovar_attest::{Digest, Identity, Policy};
use samovar_service::{Event, Kind, Reason, Service, Tls};
use samovar_sim_cpu::Machine;
use samovar_testbed::{Faults, Node, Testbed};
use samovar_trust::{Credentials, Enclave};

use crate::{A_WHILE, ADDRESS, KIND, Shared, service};

/// What came back, and why the connection closed.
type Seen = (Vec<u8>, Vec<Reason>);
type Peer = (Arc<Credentials>, Verifier);

fn peer(manifest: &[u8]) -> Peer {
    let identity = Identity { mrenclave: Digest([1; 32]), ..Identity::default() };
    let policy = Policy { allow_simulated: true, ..Policy::default() };
    let machine = Machine::new([1; 16], Machine::UP_TO_DATE);
    let enclave = Enclave::simulated(machine, identity, policy, manifest);
    let now = samovar_attest::Time(Testbed::START.seconds());
    (
        Credentials::new(&enclave, &[], now).unwrap(),
        Verifier::new(enclave.policy_for_peers()).unwrap(),
    )
}

fn attested<S: Service>(inner: S, kind: Kind, (credentials, verifier): &Peer) -> Tls<S> {
    Tls::attested(inner, kind, credentials, Some(verifier.clone()))
}

fn echo(bed: &mut Testbed, own: Peer) -> Node {
    bed.add(move || {
        let echo = service(|_, event, out| match event {
            Event::Started => out.listen(KIND, ADDRESS),
            Event::Opened { .. } => out.count("opened", 1),
            Event::Data { connection, bytes } => out.send(connection, bytes),
            Event::Closed { reason: Reason::Ended, .. } => out.count("ended", 1),
            _ => {}
        });
        attested(echo, KIND, &own)
    })
}

fn message() -> Vec<u8> {
    (0..100_000u32).map(|it| (it % 251) as u8).collect()
}

/// Sends the message in pieces of many sizes, and closes once it has come back.
fn caller(bed: &mut Testbed, kind: Kind, own: Peer) -> (Node, Shared<Seen>) {
    let seen = Shared::<Seen>::default();
    let shared = seen.clone();
    let node = bed.add(move || {
        let seen = shared.clone();
        let caller = service(move |_, event, out| match event {
            Event::Started => _ = out.connect(kind, ADDRESS),
            Event::Opened { connection } => {
                let (message, mut len) = (message(), 0);
                let mut rest = &message[..];
                while !rest.is_empty() {
                    len = 3 * len + 1;
                    out.send(connection, rest.split_off(..len.min(rest.len())).unwrap());
                }
            }
            Event::Data { connection, bytes } => {
                seen.borrow_mut().0.extend(bytes);
                if seen.borrow().0.len() == 100_000 {
                    out.close(connection);
                }
            }
            Event::Closed { reason, .. } => seen.borrow_mut().1.push(reason),
            _ => {}
        });
        attested(caller, kind, &own)
    });
    (node, seen)
}

#[test]
fn peers_attest_each_other_and_carry_data_however_it_is_split() {
    let peer = peer(b"one");
    for seed in 0..10 {
        let mut bed = Testbed::new(seed, Faults::UNEVEN);
        let server = echo(&mut bed, peer.clone());
        let (_, seen) = caller(&mut bed, KIND, peer.clone());
        bed.run_for(A_WHILE);
        assert_eq!(seen.take(), (message(), vec![Reason::Dismissed]));
        assert_eq!(bed.observed(server).metrics["ended"], 1);
    }
}

#[test]
fn what_arrives_through_a_hostile_network_is_a_prefix_of_what_was_sent() {
    let (peer, mut spoilt) = (peer(b"one"), 0);
    for seed in 0..30 {
        let faults =
            Faults { drop: 0.01, repeat: 0.01, alter: 0.01, reset: 0.01, ..Faults::UNEVEN };
        let mut bed = Testbed::new(seed, faults);
        echo(&mut bed, peer.clone());
        let (_, seen) = caller(&mut bed, KIND, peer.clone());
        bed.run_for(4 * A_WHILE);
        let (received, closings) = seen.take();
        assert!(message().starts_with(&received) && closings.len() <= 1, "{seed}");
        assert!(!closings.contains(&Reason::Ended));
        spoilt += usize::from(received.len() < 100_000);
    }
    assert!(spoilt > 5);
}

#[test]
fn a_peer_with_other_settings_or_of_another_kind_is_refused() {
    for (manifest, kind, cause) in
        [(b"two", KIND, "settings"), (b"one", Kind(6), "NoApplicationProtocol")]
    {
        let mut bed = Testbed::new(0, Faults::UNEVEN);
        let server = echo(&mut bed, peer(b"one"));
        let (client, seen) = caller(&mut bed, kind, peer(manifest));
        bed.run_for(A_WHILE);
        assert_eq!(seen.take(), (Vec::new(), vec![Reason::Refused]));
        assert!(bed.observed(client).log[0].contains(cause), "{:?}", bed.observed(client).log);
        assert_eq!(bed.observed(server).metrics.get("opened"), None);
    }
}

#[test]
fn a_stranger_who_talks_nonsense_or_nothing_is_closed_unseen() {
    let mut bed = Testbed::new(0, Faults::UNEVEN);
    let server = echo(&mut bed, peer(b"one"));
    let (rude, silent) = (bed.connect(ADDRESS), bed.connect(ADDRESS));
    bed.send(rude, b"GET / HTTP/1.1\r\n\r\n");
    bed.run_for(A_WHILE);
    assert_eq!([rude, silent].map(|it| bed.is_closed(it)), [true, false]);
    assert_eq!(bed.received(rude)[0], 21, "an alert");
    bed.run_for(2 * A_WHILE);
    assert!(bed.is_closed(silent));
    assert_eq!(bed.observed(server).metrics.get("opened"), None);
}
