use samovar_messaging_client::{Account, Notice, Relation};
use samovar_messaging_protocol::Code;
use samovar_messaging_protocol::control::{Answer, Refusal, Request};
use samovar_messaging_protocol::routing::Mailbox;
use samovar_testbed::Faults;

use crate::{World, manifest, user};

fn friends(seed: u64) -> World {
    let mut world = World::new(seed, Faults::UNEVEN, manifest(), 3);
    world.befriend(0, 1);
    world
}

/// How many token and ID messages a user has had since its mail was last cleared.
fn by_channel(world: &World, user: usize) -> (usize, usize) {
    let shape = world.manifest.shape().unwrap();
    let mailboxes = world.users[user].mail.iter().map(|(_, it)| Mailbox::new(&shape, it).unwrap());
    mailboxes.fold((0, 0), |sum, it| {
        (sum.0 + it.token_slots().flatten().count(), sum.1 + it.id_slots().flatten().count())
    })
}

#[test]
fn contacts_get_long_texts_whole_in_order_and_by_token() {
    let mut world = friends(0);
    world.users[1].mail.clear();
    let texts = ["", &"žluťoučký 🐎\n".repeat(100), "\0", "last"];
    let ids = texts.map(|text| world.send(0, 1, text));
    assert!(world.run_until(20, |world| world.delivered(0) == ids));
    assert_eq!(world.received(1, 0), texts);
    assert!(matches!(by_channel(&world, 1), (10.., 0)));
    assert_eq!(world.users[1].mail.last().unwrap().0.online, 3);
    assert_eq!((world.notices(2), by_channel(&world, 2)), (&[][..], (0, 0)));
}

#[test]
fn a_stranger_is_heard_and_gets_nothing_back_until_it_is_accepted() {
    let mut world = World::new(0, Faults::UNEVEN, manifest(), 2);
    let (text, [alice, bob]) = ("long ".repeat(99), [0, 1].map(|it| world.address(it)));
    let id = world.send(0, 1, &text);
    world.run(10);
    assert_eq!(world.notices(0), [Notice::Sent { to: bob, id, text: text.clone() }]);
    world.users[0].account.welcome(bob);
    world.run(10);
    assert_eq!(world.received(1, 0), [text]);
    assert_eq!(world.notices(1)[1..], [Notice::Invited { from: alice }]);
    assert_eq!(by_channel(&world, 0), (0, 0));
    world.users[1].account.welcome(alice);
    world.run(3);
    assert_eq!(world.notices(0)[1..], [Notice::Accepted { from: bob }]);
}

#[test]
fn mail_waits_through_a_crash_and_catching_up_depends_only_on_the_time_away() {
    let mut world = friends(1);
    (world.users[1].wants_to_be_online, world.users[2].wants_to_be_online) = (false, false);
    world.run(2);
    let id = world.send(0, 1, &"while you were out ".repeat(30));
    world.run(6);
    world.users[0].wants_to_be_online = false;
    world.servers.clone().into_iter().for_each(|server| world.bed.restart(server));
    world.run(3);
    let stored: Vec<_> =
        world.bed.files(world.servers[2]).values().flatten().flatten().copied().collect();
    assert!(!stored.windows(16).any(|it| it == [0; 16]), "empty mailboxes are sealed too");
    for user in &mut world.users[1..] {
        (user.wants_to_be_online, user.mail) = (true, Vec::new());
    }
    world.run(3);
    assert_eq!(world.received(1, 0).len(), 1);
    let epochs = |user: usize| {
        world.users[user].mail.iter().map(|(mail, it)| (mail.epoch, it.len())).collect::<Vec<_>>()
    };
    assert!(epochs(1).len() > 10 && epochs(1) == epochs(2));
    world.users[0].wants_to_be_online = true;
    assert!(world.run_until(5, |world| world.delivered(0) == [id]));
}

#[test]
fn mail_expires_and_the_sender_learns_of_the_failure() {
    let mut world = friends(2);
    world.users[1].wants_to_be_online = false;
    world.run(2);
    let id = world.send(0, 1, "too early");
    assert!(world.run_until(60, |world| {
        world
            .notices(0)
            .iter()
            .any(|it| matches!(it, Notice::Failed { id: failed, .. } if *failed == id))
    }));
    world.run(55);
    assert!(world.bed.files(world.servers[2]).len() <= 3 + 50);
    world.users[1].wants_to_be_online = true;
    let later = world.send(0, 1, "later");
    assert!(world.run_until(20, |world| world.delivered(0) == [later]));
    assert_eq!(world.received(1, 0), ["later"]);
    assert!(world.notices(1).iter().any(|it| matches!(it, Notice::Missed { epochs: 50.. })));
}

#[test]
fn grants_are_renewed_and_a_removed_contacts_token_stops_at_storage() {
    let mut world = World::new(
        3,
        Faults::UNEVEN,
        samovar_messaging_protocol::Manifest { grant_epochs: 12, ..manifest() },
        2,
    );
    world.befriend(0, 1);
    world.run(26);
    let is_by_token = |world: &mut World| {
        world.users[1].mail.clear();
        world.send(0, 1, "again");
        world.run(2);
        by_channel(world, 1).0 > 0
    };
    assert!((0..3).any(|_| is_by_token(&mut world)));
    let alice = world.address(0);
    world.users[1].account.remove(alice);
    world.run(2);
    let before = world.received(1, 0).len();
    assert!(!(0..6).any(|_| is_by_token(&mut world)));
    assert_eq!(world.received(1, 0).len(), before);
    assert_eq!(world.users[1].account.acquaintance(alice).unwrap().relation, Relation::Removed);
}

#[test]
fn a_code_gives_the_priority_that_survives_a_flood() {
    let codes = vec![Code { hash: Code::hash_of("staff"), priority: 9 }];
    let mut world = World::new(
        4,
        Faults::UNEVEN,
        samovar_messaging_protocol::Manifest { codes, ..manifest() },
        9,
    );
    assert_eq!(world.register(Some("guess")), None);
    let staff = world.register(Some("staff")).unwrap();
    world.run(3);
    for round in 0..6 {
        (1..=staff).for_each(|user| _ = world.send(user, 0, &round.to_string()));
        world.run(1);
    }
    world.run(2);
    assert_eq!(world.received(0, staff), ["0", "1", "2", "3", "4", "5"]);
    assert!(
        (1..staff).map(|user| world.received(0, user).len()).sum::<usize>() < 6 * 8,
        "the flood was one"
    );
}

#[test]
fn a_login_needs_the_secret_and_a_full_server_says_so() {
    let mut world = World::new(
        5,
        Faults::NONE,
        samovar_messaging_protocol::Manifest { users: 2, ..manifest() },
        2,
    );
    assert_eq!(world.register(None), None);
    let secret = world.users[1].account.keys().login.clone();
    let request = Request::LogIn(vec![(world.address(0).user, secret)]);
    assert!(matches!(
        user::ask(&mut world.bed, &world.manifest, 0, &request),
        Some(Answer::Refused(Refusal::Unknown))
    ));
}

#[test]
fn an_account_goes_on_from_its_stored_form_at_any_point() {
    let mut world = friends(6);
    let text = "stored in between ".repeat(50);
    let id = world.send(0, 1, &text);
    for turn in 0..40 {
        let account = &mut world.users[turn % 2].account;
        *account =
            serde_json::from_slice::<Account>(&serde_json::to_vec(account).unwrap()).unwrap();
        world.run(1 + u32::from(turn % 3 == 0));
    }
    assert_eq!((world.received(1, 0), world.delivered(0)), (vec![&*text], vec![id]));
}

#[test]
fn receipts_find_their_way_past_a_revoked_token_and_a_full_window_is_not_waited_for() {
    let token = samovar_messaging_protocol::routing::Limits { send: 1, receive: 1 };
    let mut world = World::new(
        7,
        Faults::UNEVEN,
        samovar_messaging_protocol::Manifest { token, ..manifest() },
        2,
    );
    world.befriend(0, 1);
    let alice = world.address(0);
    world.users[1].account.remove(alice);
    world.run(3);
    world.users[1].account.welcome(alice);
    let id = world.send(1, 0, "again");
    assert!(world.run_until(45, |world| world.delivered(1) == [id]));

    world.users[0].wants_to_be_online = false;
    (0..70).for_each(|_| _ = world.send(1, 0, "x"));
    assert!(world.run_until(50, |world| !world.users[1].account.has_unsent()));
}
