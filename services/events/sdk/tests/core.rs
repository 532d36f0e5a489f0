//! Instances with no node: the original's weaknesses, and an update's commit point.

use std::collections::BTreeSet;

use samovar_events_sdk::protocol::manage::{Channel, Command, Counting, FREEZE, Phase, Reply};
use samovar_events_sdk::protocol::{
    Backlog, Cipher, End, Endpoint, Header, Keys, Purpose, Role, Sealer, Side, Wire, decode, encode,
};
use samovar_events_sdk::{Core, Interface, Module, Platform};

/// Keeps what it takes, and sends what it is called with.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Relay(Vec<u8>);

impl Module for Relay {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("take", |it, event, _| it.0.extend(event))],
        outputs: &["give"],
        entries: &[("send", |it, event, out| {
            out.send("give", event);
            it.0.clone()
        })],
        ..Interface::NONE
    };
}

const SEND: Endpoint = Endpoint { role: Role::Entry, index: 0 };
const CIPHERS: [Cipher; 2] = [Cipher::Aes, Cipher::Spongent];

#[derive(Default)]
struct Frames(Vec<Vec<u8>>);

impl Wire for Frames {
    fn send(&mut self, frame: &[u8]) {
        self.0.push(frame.into());
    }
}

impl Platform for Frames {}

/// With its deployer's side of the channel.
struct Instance {
    core: Core<Relay>,
    channel: Channel,
    counter: u64,
}

fn keys(seed: u8) -> Keys {
    [[seed; 16].into(), [!seed; 16].into()]
}

impl Instance {
    fn new(seed: u8) -> Self {
        let mut core = Core::new(Box::default());
        core.set_keys(&keys(seed));
        Self { core, channel: Channel::new(&keys(seed)), counter: 0 }
    }

    fn sealed(&mut self, command: &Command) -> Vec<u8> {
        self.counter += 1;
        self.channel.seal(Side::From, self.counter, command)
    }

    fn manage(&mut self, frame: &[u8]) -> Option<Vec<u8>> {
        self.core.manage(0, frame, &mut Frames::default())
    }

    fn obey(&mut self, command: Command) -> Result<Reply, String> {
        let frame = self.sealed(&command);
        let reply = self.manage(&frame).unwrap();
        decode(&self.channel.open(Side::To, &reply).unwrap().1).unwrap().0
    }

    fn connected(mut self, connection: u16, role: Role, cipher: Cipher) -> Self {
        let endpoint = Endpoint { role, index: 0 };
        assert!(
            self.obey(Command::Connect {
                connection,
                endpoint,
                cipher,
                keys: keys(9),
                counting: Counting::Afresh,
                longest: usize::MAX,
                mark: 0
            })
            .is_ok()
        );
        self
    }

    /// Gives what it has taken.
    fn send(&mut self, event: &[u8]) -> Vec<u8> {
        let Ok(Reply::Bytes(taken)) =
            self.obey(Command::Run { endpoint: SEND, bytes: event.to_vec().into() })
        else {
            panic!()
        };
        taken.to_vec()
    }

    fn poll(&mut self, now: u64) -> Vec<Vec<u8>> {
        let mut frames = Frames::default();
        self.core.poll(now, &mut frames);
        frames.0
    }

    fn receive(&mut self, frame: &[u8]) -> bool {
        self.core.receive(0, frame, &mut Frames::default())
    }
}

fn pair(cipher: Cipher) -> [Instance; 2] {
    [
        Instance::new(1).connected(7, Role::Output, cipher),
        Instance::new(2).connected(7, Role::Input, cipher),
    ]
}

fn events(frames: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    frames.into_iter().filter(|it| Header::of(it).unwrap().purpose == Purpose::Event).collect()
}

fn all_differ(frames: &[Vec<u8>]) -> bool {
    frames.len() > 1
        && BTreeSet::from_iter(frames.iter().map(|it| &it[Header::LEN..][..8])).len()
            == frames.len()
}

#[test]
fn weakness_1_equal_events_share_no_keystream() {
    for cipher in CIPHERS {
        let [mut sender, _] = pair(cipher);
        (0..50).for_each(|_| _ = sender.send(&[0; 8]));
        assert!(all_differ(&events(sender.poll(0))));
    }
}

#[test]
fn weakness_2_nor_do_equal_commands_and_replies() {
    let (mut instance, mut frames) = (Instance::new(1), Vec::new());
    for _ in 0..20 {
        frames.push(instance.sealed(&Command::Run { endpoint: SEND, bytes: vec![0; 8].into() }));
        let describe = instance.sealed(&Command::Describe);
        frames.extend(instance.manage(&describe));
    }
    assert!(all_differ(&frames));
}

#[test]
fn weakness_3_nothing_is_sealed_for_a_stranger() {
    let (mut instance, mut stranger) = (Instance::new(1), Instance::new(2));
    let own = instance.sealed(&Command::Describe);
    let reply = instance.manage(&own).unwrap();
    instance.core.set_keys(&keys(2));
    stranger.counter = 5;
    for frame in
        [stranger.sealed(&Command::Describe), reply, own[..own.len() - 1].into(), Vec::new()]
    {
        assert!(instance.manage(&frame).is_none());
    }
}

#[test]
fn weakness_4_an_old_frame_is_never_new_again() {
    let at =
        |count: u64| decode::<Backlog>(&encode(&(count, Vec::<u8>::new(), count), &[])).unwrap().0;
    for count in [0, 1 << 16, 1 << 32] {
        let (mut sender, mut wire) =
            (End::new(7, Side::From, Cipher::Aes, &keys(9), at(0)), Frames::default());
        sender.push(b"old");
        sender.poll(0, &mut wire);
        let (mut receiver, old) =
            (End::new(7, Side::To, Cipher::Aes, &keys(9), at(count)), wire.0[0].clone());
        receiver.receive(0, Header::of(&old).unwrap(), &old, &mut wire);
        assert_eq!(receiver.deliver(0).is_some(), count == 0);
    }
}

#[test]
fn weakness_5_lost_and_overtaken_frames_only_delay() {
    for seed in 0..20 {
        let (mut random, mut ends) =
            (fastrand::Rng::with_seed(seed), pair(CIPHERS[usize::from(seed < 2)]));
        let (all, mut under_way) = (Vec::from_iter(0..=255), Vec::new());
        for (step, now) in (0..600).zip((0..).step_by(20_000_000)) {
            all.get(step).inspect(|it| _ = ends[0].send(&[**it]));
            for (from, end) in ends.iter_mut().enumerate() {
                let copies = end
                    .poll(now)
                    .into_iter()
                    .flat_map(|it| vec![(1 - from, it); random.usize(..3)]);
                under_way.extend(copies);
            }
            random.shuffle(&mut under_way);
            under_way
                .extract_if(.., |_| random.bool())
                .for_each(|(to, frame)| assert!(ends[to].receive(&frame)));
        }
        assert_eq!(ends[1].send(&[]), all, "seed {seed}");
    }
}

#[test]
fn weakness_6_a_command_that_skipped_ahead_is_obeyed_once() {
    let [mut sender, _] = pair(Cipher::Aes);
    let run = Command::Run { endpoint: SEND, bytes: vec![1].into() };
    let skipped = sender.sealed(&run);
    sender.counter += 100;
    let ahead = sender.sealed(&run);
    assert_eq!(sender.manage(&ahead).unwrap(), sender.manage(&ahead).unwrap());
    assert!(
        sender.obey(Command::Status).is_ok()
            && sender.manage(&ahead).or(sender.manage(&skipped)).is_none()
    );
    assert_eq!(events(sender.poll(0)).len(), 1);
}

#[test]
fn weakness_8_a_node_calls_only_what_was_made_periodic() {
    let [mut sender, _] = pair(Cipher::Aes);
    for (entries, calls) in [(vec![], 0), (vec![SEND], 1)] {
        assert!(sender.obey(Command::AllowPeriodic { entries }).is_ok());
        (0..10).for_each(|entry| sender.core.tick(entry));
        assert_eq!(events(sender.poll(0)).len(), calls);
    }
}

#[test]
fn weakness_10_connection_direction_and_purpose_are_authenticated_even_under_one_key() {
    for cipher in CIPHERS {
        let [mut sender, receiver] = pair(cipher);
        let mut receiver = receiver.connected(6, Role::Input, cipher);
        sender.send(b"x");
        let frame = events(sender.poll(0)).remove(0);
        let sealer = Sealer::new(cipher, &keys(9)[0]);
        for byte in 0..Header::LEN {
            let mut moved = frame.clone();
            moved[byte] ^= 1;
            assert!(
                !receiver.receive(&moved)
                    && Header::of(&moved).unwrap().open(&sealer, &moved).is_none()
            );
        }
        assert!(!sender.receive(&frame) && receiver.receive(&frame));
    }
}

#[test]
fn a_frozen_instance_runs_again_or_is_retired_and_never_both() {
    for is_retired in [false, true] {
        let [mut sender, mut old] = pair(Cipher::Aes);
        sender.send(b"x");
        let frame = events(sender.poll(0)).remove(0);
        assert!(old.obey(Command::Freeze { via: None }).is_ok() && !old.receive(&frame));
        assert!(!is_retired || old.obey(Command::Retire).is_ok());
        old.poll(FREEZE);
        assert_eq!(
            (old.obey(Command::Retire).is_ok(), old.obey(Command::Start).is_ok()),
            (is_retired, !is_retired)
        );
        assert_eq!(
            (old.core.phase() == Phase::Retired, old.receive(&frame)),
            (is_retired, !is_retired)
        );
    }
}

#[test]
fn an_instance_that_is_not_heard_stops_taking_more() {
    let [mut sender, _] = pair(Cipher::Aes);
    let run = || Command::Run { endpoint: SEND, bytes: vec![0; 60_000].into() };
    assert_eq!((0..100).filter(|_| sender.obey(run()).is_ok()).count(), 18);
}
