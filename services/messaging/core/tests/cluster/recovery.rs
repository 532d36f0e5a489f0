//! Profiles that go back in time, or are stolen.

use samovar_messaging_client::{Notice, Relation};
use samovar_messaging_protocol::Manifest;
use samovar_testbed::Faults;

use crate::{World, manifest};

fn friends(seed: u64) -> World {
    let mut world =
        World::new(seed, Faults::UNEVEN, Manifest { keep_epochs: 500, ..manifest() }, 2);
    world.befriend(0, 1);
    world
}

#[test]
fn whoever_goes_back_to_an_older_profile_heals_and_no_receipt_is_false() {
    let mut renewals = 0;
    for seed in 0..8 {
        let (mut world, mut random) = (friends(seed), fastrand::Rng::with_seed(seed));
        let mut copies = [0, 1].map(|it| vec![world.stored(it)]);
        for round in 0..10 {
            let (user, text) =
                (random.usize(..2), format!("{round} ").repeat(random.usize(1..200)));
            for user in (0..2).filter(|_| random.u8(..3) == 0).collect::<Vec<_>>() {
                world.restore(user, random.choice(&copies[user]).unwrap());
            }
            let id = world.send(user, 1 - user, &text);
            world.run(random.u32(..3));
            (0..2).for_each(|it| copies[it].push(world.stored(it)));
            assert!(
                world.run_until(200, |world| world.delivered(user).contains(&id)),
                "{seed} {round}"
            );
            assert_eq!(
                world.received(1 - user, user).iter().filter(|it| **it == text).count(),
                1,
                "{seed} {round}"
            );
            renewals += (0..2)
                .flat_map(|it| world.notices(it))
                .filter(|it| matches!(it, Notice::Renewed { .. }))
                .count();
        }
    }
    assert!(renewals > 8, "{renewals}");
}

#[test]
fn a_first_conversation_has_no_notice_of_a_new_session() {
    let mut world = friends(0);
    for round in 0..6 {
        world.send(round % 2, 1 - round % 2, "again");
        world.run(1);
    }
    world.run(4);
    assert!(
        !(0..2).flat_map(|it| world.notices(it)).any(|it| matches!(it, Notice::Renewed { .. }))
    );
}

#[test]
fn an_old_copy_retires_an_account_that_a_thief_has_gone_on_with() {
    let mut world = friends(0);
    let (own, alice) = (world.stored(0), world.address(0));
    for user in [0, 1, 0] {
        world.send(user, 1 - user, "with the thief");
        world.run(4);
    }
    let thiefs = world.stored(0);
    world.restore(0, &own);
    world.users[0].account.retire();
    assert!(
        world.run_until(9, |world| world.notices(1).contains(&Notice::Retired { from: alice }))
    );
    world.restore(0, &thiefs);
    world.send(0, 1, "still me");
    world.users[1].account.welcome(alice);
    world.run(9);
    assert_eq!(world.received(1, 0), ["with the thief"; 2]);
    assert_eq!(world.users[1].account.acquaintance(alice).unwrap().relation, Relation::Retired);
    assert!(world.users[1].account.send(alice, "secret").is_err());
}

#[test]
fn a_receipt_for_a_later_text_does_not_cover_one_that_had_expired() {
    let mut world = World::new(0, Faults::UNEVEN, manifest(), 2);
    world.befriend(0, 1);
    world.set_online(1..2, false);
    let expired = world.send(0, 1, "expired");
    world.run(30);
    world.send(0, 1, "later");
    let copy = world.stored(0);
    assert!(
        world.run_until(30, |world| world.notices(0).iter().any(|it| it.id() == Some(expired)))
    );
    world.set_online(0..1, false);
    world.run(55);
    world.set_online(0..2, true);
    assert!(world.run_until(20, |world| world.received(1, 0) == ["later"]));
    world.restore(0, &copy);
    world.send(1, 0, "with a receipt");
    assert!(world.run_until(200, |world| world.delivered(0).contains(&expired)));
    assert_eq!(world.received(1, 0), ["later", "expired"]);
}

#[test]
fn an_invitation_cannot_take_a_name_that_looks_like_anothers() {
    let mut world = World::new(0, Faults::UNEVEN, manifest(), 3);
    let [own, first, second] = [0, 1, 2].map(|it| world.address(it));
    for (user, name) in [(1, "Ana Cho"), (2, "ana\u{200b} cho")] {
        world.users[user].account.call_self(name).unwrap();
        world.users[user].account.welcome(own);
    }
    world.run(6);
    let account = &mut world.users[0].account;
    [first, second].into_iter().for_each(|it| account.welcome(it));
    assert_eq!(
        [first, second].map(|it| account.acquaintance(it).unwrap().name),
        [Some("Ana Cho".into()), None]
    );
}

#[test]
fn a_text_to_one_who_has_accepted_waits_for_the_session() {
    let mut world = World::new(0, Faults::UNEVEN, Manifest { keep_epochs: 500, ..manifest() }, 2);
    let [alice, bob] = [0, 1].map(|it| world.address(it));
    world.users[0].account.welcome(bob);
    world.run(5);
    world.users[1].account.call_self(&"🐎".repeat(64)).unwrap();
    world.users[1].account.welcome(alice);
    assert!(world.run_until(5, |world| !world.notices(0).is_empty()));
    world.set_online(1..2, false);
    let id = world.send(0, 1, "not in a sealed box");
    world.run(10);
    assert_eq!(world.users[0].account.acquaintance(bob).unwrap().unsent, [id]);
    world.set_online(1..2, true);
    assert!(world.run_until(30, |world| world.delivered(0) == [id]));
}
