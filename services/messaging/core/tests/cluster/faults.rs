use samovar_messaging_client::{Account, Notice};
use samovar_messaging_protocol::Port;
use samovar_messaging_protocol::routing::{Mailbox, Upload};
use samovar_testbed::Faults;

use crate::user::User;
use crate::{PLAIN, World, add_server, manifest};

fn friends(seed: u64) -> World {
    let mut world = World::new(
        seed,
        Faults::UNEVEN,
        samovar_messaging_protocol::Manifest { keep_epochs: 500, ..manifest() },
        2,
    );
    world.befriend(0, 1);
    world
}

fn talks(world: &mut World, text: &str) -> bool {
    let id = world.send(0, 1, text);
    world.run_until(40, |world| world.delivered(0).contains(&id))
        && world.received(1, 0).last() == Some(&text)
}

#[test]
fn every_text_arrives_once_and_in_order_through_crashes_and_a_hostile_network() {
    let (mut aborted, mut sessions) = (0, 0);
    for seed in 0..6 {
        let mut world = friends(seed);
        let chance = 0.001;
        world.bed.faults = Faults {
            reset: chance,
            drop: chance,
            repeat: chance,
            alter: chance,
            crash: chance / 2.0,
            ..Faults::UNEVEN
        };
        let texts: Vec<_> = (0..20).map(|number| format!("{number} ").repeat(number * 9)).collect();
        for text in &texts {
            world.send(0, 1, text);
            world.send(1, 0, text);
            world.run(3);
        }
        world.bed.faults = Faults::UNEVEN;
        assert!(
            world.run_until(300, |world| (0..2).all(|it| world.delivered(it).len() == 20)),
            "{seed}"
        );
        assert_eq!(
            [world.received(0, 1), world.received(1, 0)],
            [&texts[..], &texts[..]],
            "{seed}"
        );
        assert!(world.servers.clone().iter().all(|it| world.bed.observed(*it).failure.is_none()));
        aborted += world.count(0..3, "epochs_aborted");
        sessions += world.count(0..1, "sessions") - 1;
    }
    assert!(aborted > 10 && sessions > 5, "{aborted} {sessions}");
}

#[test]
fn a_partition_stops_every_server_and_heals_by_itself() {
    for server in 0..3 {
        let mut world = friends(0);
        world.bed.cut_off(world.servers[server], true);
        world.run(7);
        let epochs = world.count(0..3, "epochs");
        world.run(10);
        assert_eq!(world.count(0..3, "epochs"), epochs);
        assert!(world.servers.clone().iter().all(|it| !world.bed.observed(*it).is_ready));
        world.bed.cut_off(world.servers[server], false);
        assert!(talks(&mut world, "after"));
    }
}

#[test]
fn restored_files_bring_a_new_session_in_which_old_uploads_are_void() {
    let mut world = friends(0);
    let backups: Vec<_> =
        world.servers.clone().iter().map(|it| world.bed.files(*it).clone()).collect();
    world.users[0].uploads.clear();
    assert!(talks(&mut world, "before"));
    world.run(8);
    let recorded = world.users[0].uploads.clone();
    for (server, backup) in world.servers.clone().into_iter().zip(backups) {
        world.bed.crash(server);
        *world.bed.files(server) = backup;
        world.bed.restart(server);
    }
    // The epochs of the recording come again.
    world.users[0].uploads.clear();
    assert!(world.run_until(9, |world| !world.users[0].uploads.is_empty()));
    let again = world.users[0].uploads[0].clone();
    let earlier = recorded.iter().find(|it| it[..6] == again[..6]).unwrap();
    assert!(
        earlier[6..].iter().zip(&again[6..]).filter(|(a, b)| a == b).count() < again.len() / 16
    );
    let home = world.users[0].online.as_ref().unwrap().home;
    world.bed.send(home, earlier);
    assert!(world.run_until(1, |world| world.count(0..3, "frames_refused") == 1));
    assert!(talks(&mut world, "after"));
    assert!(world.notices(0).iter().any(|it| matches!(it, Notice::Rewound { .. })));
}

#[test]
fn a_second_instance_of_a_server_joins_only_in_a_new_session() {
    let mut world = friends(0);
    let twin = add_server(&mut world.bed, &world.manifest, 2, "twin:1", (PLAIN, &world.key));
    assert!(talks(&mut world, "beside a twin"));
    assert_eq!((world.bed.observed(twin).is_ready, world.count(0..1, "sessions")), (false, 1));
    world.bed.crash(world.servers[2]);
    assert!(world.run_until(5, |world| world.bed.observed(twin).is_ready));
    assert_eq!(world.count(0..1, "sessions"), 2);
}

#[test]
fn a_server_of_another_manifest_is_not_let_in() {
    let mut world = friends(0);
    world.bed.crash(world.servers[2]);
    let other =
        samovar_messaging_protocol::Manifest { open_priority: Some(255), ..world.manifest.clone() };
    let impostor =
        add_server(&mut world.bed, &other, 2, &other.servers[2].address, (PLAIN, &world.key));
    world.run(3);
    assert_eq!((world.bed.observed(impostor).is_ready, world.count(0..1, "sessions")), (false, 1));
}

#[test]
fn a_confirmation_that_the_network_forges_is_refused() {
    let mut world = friends(0);
    (world.users[1].confirms, world.users[1].is_impersonated) = (false, true);
    assert_eq!(world.count(0..3, "frames_refused"), 0);
    world.run(3);
    assert!(world.count(0..3, "frames_refused") > 0);
}

#[test]
fn slow_and_malformed_clients_hold_up_nobody_and_a_slow_one_loses_nothing() {
    let (mut world, mut rng) = (friends(0), fastrand::Rng::with_seed(0));
    world.users[1].confirms = false;
    let before = world.count(0..1, "epochs");
    for _ in 0..20 {
        for port in [Port::Control, Port::Data, Port::Peers] {
            let client = world.bed.connect(&world.manifest.address(rng.usize(..3), port).unwrap());
            let mut frame: Vec<_> = (0..rng.u8(1..90)).map(|_| rng.u8(..5)).collect();
            frame.splice(..0, u32::try_from(frame.len() + rng.usize(..2)).unwrap().to_le_bytes());
            world.bed.send(client, &frame);
        }
        world.run(1);
    }
    assert_eq!(world.count(0..1, "epochs") - before, 20);
    assert!(world.count(0..3, "frames_refused") > 3);
    assert!(talks(&mut world, "by way of the disk"));
    assert!(!world.users[1].mail.last().unwrap().0.is_live);
}

#[test]
fn a_stranger_resends_what_an_aborted_epoch_took() {
    let mut world = World::new(0, Faults::UNEVEN, manifest(), 2);
    world.run(3);
    world.send(0, 1, "once");
    let uploads = world.users[0].uploads.len();
    world.run_until(2, |world| world.users[0].uploads.len() > uploads);
    world.bed.restart(world.servers[1]);
    world.run(6);
    assert_eq!((world.count(0..1, "epochs_aborted"), world.received(1, 0)), (1, vec!["once"]));
}

#[test]
fn whoever_gets_a_rolled_back_number_learns_nothing_of_its_first_holder() {
    let mut world = friends(0);
    let server = world.servers[2];
    world.users[1].wants_to_be_online = false;
    world.run(2);
    world.send(0, 1, "waiting");
    world.run(3);
    world.bed.crash(server);
    let real = std::mem::take(world.bed.files(server));
    world.bed.restart(server);
    world.run(2);
    let spy = User::register(&mut world.bed, &world.manifest, 1, None).unwrap();
    assert_eq!(spy.account.address().user, world.address(1).user);
    let keys = spy.account.keys().clone();
    let own = spy.account.address();
    world.users.push(spy);
    world.users[2].account = Account::new(keys, own.user, own.tag, 1);

    world.bed.crash(server);
    let mail = real.iter().filter(|(name, _)| name.starts_with("mail"));
    world.bed.files(server).extend(mail.map(|(name, records)| (name.clone(), records.clone())));
    world.bed.restart(server);
    // A sender that took the number on trust would show up beside the spy's notes to itself.
    let shape = world.manifest.shape().unwrap();
    world.users[2].script = Some(Box::new(move |_, mut bytes| {
        Upload::new(&shape, &mut bytes).unwrap().send_id(own.user, own.tag, 0, b"own").unwrap();
        bytes
    }));
    world.send(0, 1, "live");
    world.run(8);
    assert!(!world.users[0].account.has_unsent());
    let shape = world.manifest.shape().unwrap();
    assert!(world.users[2].mail.iter().filter(|(mail, _)| !mail.is_live).count() > 5);
    for (_, mailbox) in &world.users[2].mail {
        let mailbox = Mailbox::new(&shape, mailbox).unwrap();
        assert_eq!(mailbox.token_slots().chain(mailbox.id_slots().skip(1)).flatten().count(), 0);
    }

    world.bed.crash(server);
    world.bed.files(server).insert("state-2".into(), real["state-2"].clone());
    world.bed.restart(server);
    world.run(1);
    assert!(world.bed.observed(server).failure.as_ref().unwrap().contains("of other accounts"));
}
