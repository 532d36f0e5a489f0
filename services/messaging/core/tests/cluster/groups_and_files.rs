use samovar_messaging_client::{Notice, Recipient};
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::routing::Limits;
use samovar_testbed::Faults;

use crate::{World, manifest};

#[test]
fn eight_who_were_strangers_each_get_every_text_of_their_group_with_a_receipt() {
    let token = Limits { send: 2, receive: 8 };
    let mut world =
        World::new(0, Faults::UNEVEN, Manifest { token, keep_epochs: 500, ..manifest() }, 9);
    let others: Vec<_> = (1..9).map(|it| world.address(it)).collect();
    assert!(world.users[0].account.make_group("too many", &others).is_err());
    let group = world.users[0].account.make_group("Desk ✍", &others[..7]).unwrap();
    for user in 1..8 {
        assert!(world.run_until(90, |world| world.users[user].account.join(group, None).is_ok()));
    }
    let ids = [0, 5].map(|it| {
        world.users[it].account.send(Recipient::Group(group), &format!("from {it}")).unwrap()
    });
    assert!(world.run_until(400, |world| world.delivered(0) == [ids[0]; 7]
        && world.delivered(5) == [ids[1]; 7]));
    for (user, writer) in (0..8).flat_map(|it| [(it, 0), (it, 5)]).filter(|it| it.0 != it.1) {
        assert_eq!(world.received(user, writer), [format!("from {writer}")]);
    }
    assert!(world.notices(3).iter().all(|it| !matches!(it, Notice::Received { group: None, .. })));
    assert!(world.notices(8).is_empty() && world.users[8].account.join(group, None).is_err());
}

#[test]
fn a_file_lets_texts_pass_waits_for_its_recipient_and_goes_again_after_a_restore() {
    let mut world = World::new(0, Faults::UNEVEN, Manifest { keep_epochs: 5000, ..manifest() }, 3);
    world.befriend(0, 1);
    let [bob, stranger] = [1, 2].map(|it| world.address(it));
    assert!(world.users[0].account.send_file(stranger, "a", vec![1]).is_err());
    assert!(world.users[0].account.send_file(bob, "a", vec![1; (1 << 20) + 1]).is_err());
    let before = world.stored(1);
    let [large, empty] = [30_000, 0]
        .map(|len| world.users[0].account.send_file(bob, "a.pdf", vec![7; len]).unwrap());
    world.run(20);
    let text = world.send(0, 1, "meanwhile");
    assert!(world.run_until(20, |world| world.delivered(0) == [text]));
    world.set_online(1..2, false);
    world.run(150);
    assert!((2048..9000).contains(&world.users[0].account.transfers().next().unwrap().done));
    world.restore(1, &before);
    assert!(
        world.run_until(500, |world| [large, empty]
            .iter()
            .all(|it| world.delivered(0).contains(it)))
    );
    let sizes = world
        .notices(1)
        .iter()
        .filter_map(|it| if let Notice::File { bytes, .. } = it { Some(*bytes) } else { None });
    assert_eq!(sizes.sum::<u32>(), 30_000);
}
