//! Long absences.

use samovar_messaging_client::Notice;
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::routing::{Backlog, Limits};
use samovar_testbed::Faults;

use crate::{World, manifest};

/// The server that has the accounts of the users with odd numbers.
const STORAGE: usize = 2;

/// What `init` makes.
fn usual() -> Manifest {
    let (token, id) = (Limits { send: 2, receive: 8 }, Limits { send: 1, receive: 24 });
    Manifest { format: 2, keep_epochs: 30 * 86_400, token, id, ..manifest() }
}

/// Users 1 and 3 are away. The first is a contact of user 0.
fn with_two_away(manifest: Manifest, faults: Faults) -> World {
    let mut world = World::new(0, faults, manifest, 4);
    world.befriend(0, 1);
    [1, 3].into_iter().for_each(|it| world.set_online(it..it + 1, false));
    world.run(2);
    world
}

fn come_back(world: &mut World) {
    world.users.iter_mut().for_each(|it| (it.wants_to_be_online, it.mail) = (true, Vec::new()));
    world.run(4);
}

#[test]
fn an_absence_takes_under_a_mebibyte_and_one_fetch_of_one_size_through_restarts() {
    let (mut world, mut texts, mut most) = (with_two_away(usual(), Faults::UNEVEN), Vec::new(), 0);
    for round in 0..9 {
        texts.push(format!("round {round} ").repeat(30));
        world.send(0, 1, &texts[round]);
        world.send(2, 1, &texts[round]);
        world.run_until(41, |world| {
            most = most.max(
                world.bed.files(world.servers[STORAGE]).values().flatten().map(Vec::len).sum(),
            );
            false
        });
        if round % 3 == 1 {
            world.bed.restart(world.servers[STORAGE]);
        }
    }
    assert!((1 << 20..2 << 20).contains(&most), "{most} bytes for two users");
    world.set_online(0..1, false);
    world.run(1);
    world.users[1..]
        .iter_mut()
        .for_each(|it| (it.wants_to_be_online, it.mail) = (true, Vec::new()));
    world.run(4);
    assert_eq!([world.received(1, 0), world.received(1, 2)], [&texts[..], &texts[..]]);
    let frames = |user: usize| {
        Vec::from_iter(world.users[user].mail.iter().map(|(mail, it)| (mail.epoch, it.len())))
    };
    let backlog = Backlog::of(&world.manifest.shape().unwrap());
    assert_eq!(frames(1).iter().filter(|it| it.0 == Mail::BACKLOG).count(), backlog.rows);
    assert!(frames(1) == frames(3) && frames(1).len() < backlog.rows + backlog.epochs + 8);
    world.set_online(1..4, false);
    world.run(1);
    world.set_online(0..1, true);
    assert!(world.run_until(3, |world| world.delivered(0).len() == texts.len()));
}

#[test]
fn a_host_sees_the_same_fold_and_the_same_fetch_whatever_waits() {
    let [idle, busy] = [0, 20].map(|texts| {
        let mut world = with_two_away(usual(), Faults::NONE);
        world.run_until(60, |world| world.count(0..1, "epochs") == 40);
        world.bed.observed(world.servers[STORAGE]).actions.clear();
        (0..texts).for_each(|it| _ = world.send(2 * (it % 2), 1, "waiting"));
        world.run(90);
        come_back(&mut world);
        assert_eq!(world.received(1, 0).len() + world.received(1, 2).len(), texts);
        world.bed.observed(world.servers[STORAGE]).actions.clone()
    });
    // A login has signatures and tags, whose lengths vary by chance. It alone begins with kilobytes.
    let [idle, busy] = [idle, busy].map(|all| {
        let mut is_login = std::collections::BTreeMap::new();
        let mut is_of_login =
            |action: &str| match action.strip_prefix("Send ").and_then(|it| it.split_once(' ')) {
                Some((to, len)) => {
                    *is_login.entry(to.to_owned()).or_insert(len.parse::<u32>().unwrap() > 8000)
                }
                None => false,
            };
        Vec::from_iter(all.into_iter().filter(|it| !is_of_login(it)))
    });
    let sent = idle
        .iter()
        .filter(|it| it.starts_with("Send"))
        .map(|it| it.rsplit(' ').next().unwrap().parse::<u32>().unwrap());
    assert!(
        sent.filter(|it| *it > 16_000).sum::<u32>() > 2 * 112 * 8000,
        "the rows are among them"
    );
    assert!(idle.iter().any(|it| it.starts_with("Append backlog-")));
    assert!(idle == busy, "{:?}", idle.iter().zip(&busy).find(|it| it.0 != it.1));
}

#[test]
fn folded_mail_expires_and_a_damaged_backlog_is_reported() {
    let mut world = with_two_away(Manifest { keep_epochs: 150, ..usual() }, Faults::UNEVEN);
    for (text, seconds) in [("too old", 160), ("kept", 70)] {
        world.send(2, 1, text);
        world.run(seconds);
    }
    come_back(&mut world);
    assert_eq!(world.received(1, 2), ["kept"]);

    world.set_online(1..2, false);
    world.run(2);
    world.send(0, 1, "damaged at first");
    world.run(110);
    let files = world.bed.files(world.servers[STORAGE]);
    files
        .iter_mut()
        .filter(|it| it.0.starts_with("backlog-"))
        .for_each(|(_, records)| records[0][200] ^= 1);
    come_back(&mut world);
    assert!(world.notices(1).iter().any(|it| matches!(it, Notice::Damaged { .. })));
    assert!(world.run_until(5, |world| world.received(1, 0) == ["damaged at first"]));
}

#[test]
fn twenty_strangers_at_once_all_arrive_and_cannot_tell_whether_anyone_was_there() {
    for is_there in [true, false] {
        let mut world = World::new(1, Faults::UNEVEN, usual(), 21);
        world.set_online(0..1, is_there);
        world.run(3);
        (1..21).for_each(|it| _ = world.send(it, 0, &format!("tip {it} ").repeat(30)));
        world.run(8);
        let is_empty = |mailbox: &[u8]| mailbox[..32 * 257].iter().all(|it| *it == 0);
        assert!(world.users[1..].iter().all(|it| it.mail.iter().all(|it| is_empty(&it.1))));
        world.set_online(1..21, false);
        world.run(if is_there { 1 } else { 60 });
        world.set_online(0..1, true);
        world.run(3);
        for stranger in 1..21 {
            assert_eq!(world.received(0, stranger), [format!("tip {stranger} ").repeat(30)]);
            assert!(matches!(world.notices(stranger), [Notice::Sent { .. }]));
        }
    }
}

#[test]
fn a_flood_from_strangers_is_reported_and_displaces_no_contact() {
    let mut world = with_two_away(Manifest { keep_epochs: 1000, ..manifest() }, Faults::UNEVEN);
    world.send(2, 1, &"x".repeat(50_000));
    world.run(230);
    world.send(0, 1, "after the flood");
    world.run(110);
    world.set_online(0..1, false);
    world.set_online(1..2, true);
    world.run(3);
    assert!(world.notices(1).contains(&Notice::Overflowed));
    assert_eq!(world.received(1, 0), ["after the flood"]);
}
