//! Hand-overs in memory, with a host that splits, alters and misdirects.

mod support;

use std::io::Write;

use rustls::ServerConnection;
use samovar_trust::attest::tls::{self, Clock};
use samovar_trust::attest::{Approval, Check, TCB_EVALUATION_FLOOR, TcbStatus, UpgradeKey};
use samovar_trust::{DataKey, Error, Handover};
use support::{Change, NOW, Setup};

struct Upgrade {
    key: UpgradeKey,
    old: Setup,
    new: Setup,
}

impl Upgrade {
    /// To another image, with other settings, on another machine.
    fn new() -> Self {
        let key = UpgradeKey::generate().unwrap();
        let old = Setup::new().with(|it| {
            (it.policy.upgrade_key, it.policy.allow_debug) = (Some(key.public()), true);
        });
        let new =
            old.with(|it| (it.identity.mrenclave.0[0], it.manifest, it.machine) = (9, b"2", 9));
        Self { key, old, new }
    }

    fn approve(&self, from: &Setup, to: &Setup) -> Approval {
        self.key.approve(from.enclave().release(), to.enclave().release())
    }

    fn give(&self, from: &Setup, to: &Setup, key: &DataKey) -> Handover {
        Handover::give(&from.credentials(), &self.approve(from, to), key, &Clock::at(NOW)).unwrap()
    }

    fn take(&self, from: &Setup, to: &Setup) -> Handover {
        Handover::take(&to.credentials(), &self.approve(from, to), &Clock::at(NOW)).unwrap()
    }
}

/// Carries bytes in pieces of random size, each of which `tamper` sees first.
fn carry(
    giver: Handover,
    taker: Handover,
    mut tamper: impl FnMut(&mut [u8]),
) -> Result<Option<DataKey>, Error> {
    let (mut ends, mut random) = ([taker, giver], fastrand::Rng::with_seed(5));
    for _flight in 0..4 {
        let mut bytes = ends[0].outgoing();
        for piece in bytes.chunks_mut(random.usize(1..200)) {
            tamper(piece);
            ends[1].receive(piece)?;
        }
        ends.reverse();
    }
    let [taker, _] = ends;
    Ok(taker.into_key())
}

fn failed_check<T>(outcome: Result<T, Error>) -> Check {
    match outcome.map(drop) {
        Err(Error::Refused(refusal)) => refusal.check,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_successor_gets_the_right_key_or_none() {
    let (upgrade, key) = (Upgrade::new(), DataKey::generate().unwrap());
    let (Upgrade { old, new, .. }, record) = (&upgrade, key.encrypt(b"", b"data").unwrap());
    let attempt = |flipped: usize| {
        let mut passed = 0;
        let outcome = carry(upgrade.give(old, new, &key), upgrade.take(old, new), |piece| {
            flipped
                .checked_sub(passed)
                .and_then(|at| piece.get_mut(at))
                .into_iter()
                .for_each(|it| *it ^= 4);
            passed += piece.len();
        });
        (outcome.ok().flatten().map(|key| key.decrypt(b"", &record).unwrap().to_vec()), passed)
    };
    let (data, total) = attempt(usize::MAX);
    assert_eq!(data.unwrap(), b"data");
    // In each end's certificates.
    assert_eq!([total / 4, total * 3 / 4].map(|at| attempt(at).0), [None, None]);
}

#[test]
fn each_end_refuses_a_peer_that_is_not_the_approved_one() {
    let (upgrade, key) = (Upgrade::new(), DataKey::generate().unwrap());
    let Upgrade { old, new, .. } = &upgrade;
    let impostors: [(Change, _); 4] = [
        (|it| it.identity.mrenclave.0[1] ^= 1, Check::Mrenclave),
        (|it| it.manifest = b"other", Check::Settings),
        (|it| it.identity.debug = true, Check::Debug),
        (|it| it.cpu_svn = 1, Check::Tcb),
    ];
    for (change, check) in impostors {
        let thief = upgrade.take(old, &new.with(change));
        assert_eq!(failed_check(carry(upgrade.give(old, new, &key), thief, |_| {})), check);
        let planter = upgrade.give(&old.with(change), new, &key);
        assert_eq!(failed_check(carry(planter, upgrade.take(old, new), |_| {})), check);
    }
}

#[test]
fn an_approval_adds_tcb_states_and_raises_the_floor_at_both_ends() {
    use TcbStatus::{OutOfDate, SWHardeningNeeded};
    let (upgrade, key, clock) = (Upgrade::new(), DataKey::generate().unwrap(), Clock::at(NOW));
    let behind: Change = |it| it.cpu_svn = 1;
    let tolerant: Change = |it| (it.cpu_svn, it.policy.allow_tcb) = (1, [OutOfDate].into());
    let (same, strict): (Change, Change) =
        (|_| {}, |it| it.policy.min_tcb_evaluation = TCB_EVALUATION_FLOOR + 1);
    // The simulator's collateral is from the evaluation of the floor.
    for (old, new, state, floor, expected) in [
        (behind, behind, OutOfDate, 1, None),
        (tolerant, tolerant, SWHardeningNeeded, 0, None),
        (behind, same, SWHardeningNeeded, 0, Some(Check::Tcb)),
        (same, behind, SWHardeningNeeded, 0, Some(Check::Tcb)),
        (same, same, OutOfDate, TCB_EVALUATION_FLOOR + 1, Some(Check::TcbEvaluation)),
        (strict, same, OutOfDate, 1, Some(Check::TcbEvaluation)),
        (same, strict, OutOfDate, 1, Some(Check::TcbEvaluation)),
    ] {
        let (old, new) = (upgrade.old.with(old), upgrade.new.with(new));
        let (from, to) = (old.enclave().release(), new.enclave().release());
        let approval = upgrade.key.approve_with_tcb(from, to, [state].into(), floor);
        let giver = Handover::give(&old.credentials(), &approval, &key, &clock).unwrap();
        let taker = Handover::take(&new.credentials(), &approval, &clock).unwrap();
        let outcome = carry(giver, taker, |_| {});
        match expected {
            Some(check) => assert_eq!(failed_check(outcome), check),
            None => assert!(outcome.unwrap().is_some()),
        }
    }
}

#[test]
fn an_approval_serves_one_direction_and_needs_the_policys_key() {
    let (upgrade, key, clock) = (Upgrade::new(), DataKey::generate().unwrap(), Clock::at(NOW));
    let Upgrade { old, new, .. } = &upgrade;
    for approval in [upgrade.approve(new, old), Upgrade::new().approve(old, new)] {
        let giver = Handover::give(&old.credentials(), &approval, &key, &clock);
        let taker = Handover::take(&new.credentials(), &approval, &clock);
        assert_eq!([giver, taker].map(failed_check), [Check::Approval; 2]);
    }
}

#[test]
fn a_reply_from_the_old_releases_service_port_is_not_taken_for_the_key() {
    let upgrade = Upgrade::new();
    let config = tls::server_config(upgrade.old.credentials(), None, &Clock::at(NOW));
    let mut service = ServerConnection::new(config.into()).unwrap();
    service.writer().write_all(&[b'x'; 64]).unwrap();
    let mut taker = upgrade.take(&upgrade.old, &upgrade.new);
    service.read_tls(&mut &taker.outgoing()[..]).unwrap();
    service.process_new_packets().unwrap();
    let mut reply = Vec::new();
    service.write_tls(&mut reply).unwrap();
    assert!(taker.receive(&reply).unwrap_err().to_string().contains("not there for a hand-over"));
}

#[test]
fn the_successor_writes_under_a_generation_that_no_earlier_approval_reaches() {
    let (upgrade, first, clock) = (Upgrade::new(), DataKey::generate().unwrap(), Clock::at(NOW));
    let Upgrade { old, new, .. } = &upgrade;
    let second = carry(upgrade.give(old, new, &first), upgrade.take(old, new), |_| {});
    let sealed = second.unwrap().unwrap().seal(&new.enclave()).unwrap();
    let second = DataKey::unseal(&new.enclave(), &sealed).unwrap();
    assert_eq!([second.generation(), DataKey::generation_of(&sealed)], [2, 2]);
    let [early, late] = [&first, &second].map(|key| key.encrypt(b"", b"data").unwrap());
    assert!(matches!(first.decrypt(b"", &late), Err(Error::Foreign)));

    let (from, to) = (new.enclave().release(), old.enclave().release());
    let give = |approval: &Approval| Handover::give(&new.credentials(), approval, &second, &clock);
    let mut stale = upgrade.key.approve(from, to);
    assert_eq!(failed_check(give(&stale)), Check::Approval);
    stale.generation = 2;
    assert_eq!(failed_check(give(&stale)), Check::Approval);
    let fresh = upgrade.key.approve_generation(from, to, 2, [].into(), 0).to_json();
    let fresh = Approval::from_json(&fresh).unwrap();
    let taker = Handover::take(&old.credentials(), &fresh, &clock).unwrap();
    let third = carry(give(&fresh).unwrap(), taker, |_| {}).unwrap().unwrap();
    assert!([early, late].iter().all(|it| *third.decrypt(b"", it).unwrap() == b"data"));
}

#[test]
fn peers_are_held_to_the_floor_whatever_the_policy_says() {
    let policy = Setup::new().enclave().policy_for_peers();
    assert_eq!(policy.min_tcb_evaluation, TCB_EVALUATION_FLOOR);
}
