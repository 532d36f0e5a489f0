//! An operator who has the data key, as one has who approves an image that prints it.

use samovar_messaging_client::Notice;
use samovar_messaging_protocol::{Manifest, Role};
use samovar_testbed::Faults;

use crate::{PLAIN, World, add_server, manifest};

/// The server that has the account of user 1.
const STORAGE: usize = 2;
const ACCOUNTS: &str = "accounts-2";

/// User 1 is away, and has mail from its contact, user 0, and from the stranger 2.
fn with_waiting_mail() -> World {
    let mut world = World::new(0, Faults::UNEVEN, Manifest { format: 2, ..manifest() }, 3);
    world.befriend(0, 1);
    world.users[1].wants_to_be_online = false;
    world.run(2);
    world.send(0, 1, "from a contact");
    world.send(2, 1, "from a stranger");
    world.run(3);
    world
}

fn label(stored: &[u8], index: usize, file: &str) -> Vec<u8> {
    [&stored[..24], &(index as u64).to_le_bytes(), file.as_bytes()].concat()
}

impl World {
    fn decrypted(&mut self, file: &str) -> Vec<Vec<u8>> {
        let records = self.bed.files(self.servers[STORAGE])[file].iter().enumerate();
        let open = |(index, it): (usize, &Vec<u8>)| match &it[24..] {
            [255, len, both @ ..] => {
                let (head, rest) = both.split_at((*len).into());
                let label =
                    [&label(it, index, file)[..], &[255], &(rest.len() as u64).to_le_bytes()]
                        .concat();
                [&self.key.decrypt(&label, head).unwrap(), rest].concat()
            }
            whole => self.key.decrypt(&label(it, index, file), whole).unwrap().to_vec(),
        };
        records.map(open).collect()
    }

    /// Changes a file's last record under the data key, and starts its server on that.
    fn forge(&mut self, file: &str, change: impl FnOnce(&mut Vec<u8>)) {
        self.bed.crash(self.servers[STORAGE]);
        let mut records = self.decrypted(file);
        let (index, record) = (records.len() - 1, records.last_mut().unwrap());
        change(record);
        let stored = &mut self.bed.files(self.servers[STORAGE]).get_mut(file).unwrap()[index];
        let forged = self.key.encrypt(&label(stored, index, file), record).unwrap();
        stored.splice(24.., forged);
        self.bed.restart(self.servers[STORAGE]);
        self.run(1);
    }

    fn mail_files(&mut self) -> Vec<String> {
        let names = self.bed.files(self.servers[STORAGE]).keys();
        names.filter(|name| name.starts_with("mail-")).cloned().collect()
    }
}

#[test]
fn the_data_key_opens_no_secret_no_grant_and_no_mailbox() {
    let mut world = with_waiting_mail();
    let holds = |records: &[Vec<u8>], part: &[u8]| {
        records.concat().windows(part.len()).any(|it| it == part)
    };
    let secret = *world.users[1].account.keys().login.0;
    assert!(!holds(&world.decrypted(ACCOUNTS), &secret));
    assert!(world.decrypted("state-2").concat().len() < 200, "it has no room for grants");
    let files = world.mail_files();
    assert!(files.len() >= 3);
    // In the clear, an empty slot is a run of zeros, so its absence would show who got mail.
    assert!(files.iter().all(|file| !holds(&world.decrypted(file), &[0; 12])));

    world.bed.restart(world.servers[STORAGE]);
    world.users[1].wants_to_be_online = true;
    assert!(world.run_until(20, |world| world.received(1, 0) == ["from a contact"]));
    assert_eq!(world.received(1, 2), ["from a stranger"]);
    let shape = world.manifest.shape().unwrap();
    let stored = world.users[1].mail.iter().filter(|(mail, _)| !mail.is_live);
    let mailboxes: Vec<_> = stored.map(|(_, mailbox)| mailbox.clone()).collect();
    assert!(holds(&mailboxes, &[0; 12]), "the control");
    // The grant was lost with the instance, and is made again.
    world.run(10);
    world.users[1].mail.clear();
    world.send(0, 1, "by token");
    world.run(3);
    let by_token = |(_, bytes): &(_, Vec<u8>)| {
        let mailbox = samovar_messaging_protocol::routing::Mailbox::new(&shape, bytes).unwrap();
        mailbox.token_slots().flatten().count() > 0
    };
    assert!(world.users[1].mail.iter().any(by_token));
}

#[test]
fn the_data_key_cannot_put_another_key_behind_an_address() {
    let swap_key: fn(&mut Vec<u8>, u64) = |record, _| *record.last_mut().unwrap() ^= 1;
    let as_format_1: fn(&mut Vec<u8>, u64) = |record, tag| {
        *record = [&[1], &record[1..13], &tag.to_le_bytes(), &[1], &[7; 16]].concat();
    };
    for (change, failure) in [(swap_key, "did not sign"), (as_format_1, "not of this release")] {
        let mut world = with_waiting_mail();
        let tag = world.address(1).tag;
        world.forge(ACCOUNTS, |record| change(record, tag));
        let observed = world.bed.observed(world.servers[STORAGE]);
        assert!(observed.failure.as_ref().unwrap().contains(failure), "{:?}", observed.failure);
    }
}

#[test]
fn accounts_do_not_open_under_another_list_of_storage_servers() {
    let mut world = with_waiting_mail();
    world.bed.crash(world.servers[STORAGE]);
    let files = world.bed.files(world.servers[STORAGE]).clone();
    let mut other = world.manifest.clone();
    other.servers[..STORAGE]
        .iter_mut()
        .for_each(|it| it.roles = vec![Role::Ingestion, Role::Routing]);
    assert_ne!(
        other.shape().unwrap().storage_servers(),
        world.manifest.shape().unwrap().storage_servers()
    );
    let heir = add_server(&mut world.bed, &other, STORAGE, "heir:1", (PLAIN, &world.key));
    world.bed.crash(heir);
    *world.bed.files(heir) = files;
    world.bed.restart(heir);
    world.run(1);
    assert!(world.bed.observed(heir).failure.as_ref().unwrap().contains("did not sign"));
}

#[test]
fn mail_that_was_altered_or_cut_short_is_reported_and_ends_no_server() {
    for damage in 0..5 {
        let mut world = with_waiting_mail();
        let file = world.mail_files().pop().unwrap();
        let records = world.bed.files(world.servers[STORAGE]).get_mut(&file).unwrap();
        match damage {
            0 => records[0][90] ^= 1,
            1 => records[0].truncate(9),
            2 => records[0][500] ^= 1,
            3 => _ = records[0].pop(),
            _ => world.forge(&file, |record| *record.last_mut().unwrap() ^= 1),
        }
        world.users[1].wants_to_be_online = true;
        assert!(
            world.run_until(20, |world| world.notices(1).contains(&Notice::Damaged { epochs: 1 }))
        );
        assert!(world.run_until(20, |world| world.received(1, 0) == ["from a contact"]));
        assert_eq!(world.bed.observed(world.servers[STORAGE]).failure, None);
    }
}
