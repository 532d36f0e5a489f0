//! Whole clusters and their users, under the in-memory reactor.

mod backlogs;
mod compressor;
mod conversations;
mod faults;
mod groups_and_files;
mod operator;
mod recovery;
mod traffic;
mod user;

use std::ops::Range;
use std::time::Duration;

use samovar_attest::{Digest, Identity};
use samovar_messaging_client::{Address, Notice, Relation};
use samovar_messaging_core::{Adapter, Setup};
use samovar_messaging_protocol::{Manifest, Placement};
use samovar_sim_cpu::Machine;
use samovar_testbed::{Faults, Node, Testbed};
use samovar_trust::{Credentials, DataKey, Enclave};

use user::User;

/// The users look at their connections this often.
const TICK: Duration = Duration::from_millis(50);

struct World {
    bed: Testbed,
    manifest: Manifest,
    servers: Vec<Node>,
    users: Vec<User>,
    /// Every server's data key, which an operator can get by approving an image of its own.
    key: DataKey,
}

/// Three servers with different roles, an epoch of a second, and mail that is kept for 50.
fn manifest() -> Manifest {
    Manifest::from_toml(include_str!("../../../protocol/tests/manifest-1.toml")).unwrap()
}

const PLAIN: Adapter = |server, _| server;

fn add_server(
    bed: &mut Testbed,
    manifest: &Manifest,
    me: usize,
    listen: &str,
    (adapter, key): (Adapter, &DataKey),
) -> Node {
    let setup = Setup { key: key.clone(), ..setup(bed, manifest, me, listen) };
    bed.add(move || setup.service_within(adapter).unwrap())
}

fn setup(bed: &Testbed, manifest: &Manifest, me: usize, listen: &str) -> Setup {
    let identity = Identity { mrenclave: Digest([1; 32]), ..Identity::default() };
    let machine = Machine::new([1; 16], Machine::UP_TO_DATE);
    let enclave = Enclave::simulated(machine, identity, manifest.policy.clone(), &manifest.bound());
    let addresses = manifest.servers.iter().map(|it| it.address.clone()).collect();
    Setup {
        credentials: Credentials::new(&enclave, &[], samovar_attest::Time(bed.now().seconds()))
            .unwrap(),
        enclave,
        manifest: manifest.clone(),
        placement: Placement { me, listen: listen.into(), addresses, relays_at: None },
        key: DataKey::generate().unwrap(),
    }
}

#[test]
fn the_deployed_server_refuses_the_benchmarks_switch() {
    let manifest = Manifest { close_at_uploads: Some(1), ..manifest() };
    let setup = setup(&Testbed::new(0, Faults::NONE), &manifest, 0, "127.0.0.1:7700");
    let refusal = setup.service_within(PLAIN).err().unwrap().to_string();
    assert!(refusal.contains("close-at-uploads is only for"), "{refusal}");
}

impl World {
    /// A running cluster whose users are registered and online.
    fn new(seed: u64, faults: Faults, manifest: Manifest, users: usize) -> Self {
        Self::within(PLAIN, seed, faults, manifest, users)
    }

    fn within(
        adapter: Adapter,
        seed: u64,
        faults: Faults,
        manifest: Manifest,
        users: usize,
    ) -> Self {
        let (mut bed, key) = (Testbed::new(seed, faults), DataKey::generate().unwrap());
        let addresses = manifest.servers.iter().map(|it| it.address.clone()).enumerate();
        let servers: Vec<_> = addresses
            .map(|(me, it)| add_server(&mut bed, &manifest, me, &it, (adapter, &key)))
            .collect();
        assert!(
            bed.run_until(100 * TICK, |bed| servers.iter().all(|it| bed.observed(*it).is_ready))
        );
        let mut world = Self { bed, manifest, servers, users: Vec::new(), key };
        (0..users).for_each(|_| _ = world.register(None).unwrap());
        world
    }

    fn register(&mut self, code: Option<&str>) -> Option<usize> {
        let user = User::register(&mut self.bed, &self.manifest, self.users.len(), code)?;
        self.users.push(user);
        Some(self.users.len() - 1)
    }

    /// Runs for that many seconds, or until `done`, and returns whether it is.
    fn run_until(&mut self, seconds: u32, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        (0..20 * seconds).any(|_| {
            self.bed.run_for(TICK);
            self.users.iter_mut().for_each(|user| user.poll(&mut self.bed));
            done(self)
        })
    }

    fn run(&mut self, seconds: u32) {
        self.run_until(seconds, |_| false);
    }

    fn address(&self, user: usize) -> Address {
        self.users[user].account.address()
    }

    /// Makes two users contacts with each other's tokens.
    fn befriend(&mut self, one: usize, other: usize) {
        let pairs = [(one, self.address(other)), (other, self.address(one))];
        pairs.iter().for_each(|(user, address)| self.users[*user].account.welcome(*address));
        assert!(self.run_until(30, |world| {
            pairs.iter().all(|(user, address)| {
                let it = world.users[*user].account.acquaintance(*address).unwrap();
                it.relation == Relation::Contact && it.has_token
            })
        }));
        self.run(4);
    }

    fn set_online(&mut self, users: Range<usize>, is_online: bool) {
        self.users[users].iter_mut().for_each(|it| it.wants_to_be_online = is_online);
    }

    fn stored(&self, user: usize) -> Vec<u8> {
        serde_json::to_vec(&self.users[user].account).unwrap()
    }

    /// Has a user go on from what it once stored, with no notices.
    fn restore(&mut self, user: usize, stored: &[u8]) {
        self.set_online(user..user + 1, false);
        self.run(1);
        self.users[user].account = serde_json::from_slice(stored).unwrap();
        self.users[user].account.take_unread();
        self.set_online(user..user + 1, true);
    }

    fn send(&mut self, from: usize, to: usize, text: &str) -> u64 {
        let to = self.address(to);
        self.users[from].account.send(to, text).unwrap()
    }

    fn notices(&self, user: usize) -> &[Notice] {
        self.users[user].account.unread()
    }

    fn received(&self, user: usize, sender: usize) -> Vec<&str> {
        let texts = self.notices(user).iter().filter_map(|notice| match notice {
            Notice::Received { from, text, .. } if *from == self.address(sender) => Some(&**text),
            _ => None,
        });
        texts.collect()
    }

    fn delivered(&self, user: usize) -> Vec<u64> {
        self.notices(user)
            .iter()
            .filter(|it| matches!(it, Notice::Delivered { .. }))
            .filter_map(Notice::id)
            .collect()
    }

    fn count(&mut self, servers: Range<usize>, metric: &str) -> u64 {
        servers
            .map(|it| self.bed.observed(self.servers[it]).metrics.get(metric).copied().unwrap_or(0))
            .sum()
    }
}
