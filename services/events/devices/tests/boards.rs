//! Real firmware and real modules on both boards, from the far end of the line.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use samovar_events_devices::sancus::{self, Source};
use samovar_events_devices::{Board, Device, Message, Options, Program, trustzone};
use samovar_events_protocol::device::{Kind, Proof, derive};
use samovar_events_protocol::handshake::Offer;
use samovar_events_protocol::manage::{Channel, Command, Counting, Reply, Request};
use samovar_events_protocol::{
    Cipher, Endpoint, Header, Key, Point, Purpose, Role, Sealer, Side, Stamp, decode, encode,
};
use samovar_sancus::{HERTZ, LED, Machine};

const VENDOR: u16 = 9;

/// Without the board a test is skipped, which CI does not allow.
fn has(board: Board) -> bool {
    let missing = board.check().err().map(|why| format!("a board ({why})"));
    missing.is_none_or(|what| samovar_test_support::needs(what, false))
}

/// Gives the module in slot 0 a message, and waits for the answer of that kind.
trait Line {
    fn board(&self) -> Board;
    fn ask(&mut self, kind: Kind, bytes: &[u8]) -> Vec<u8>;

    /// The channel, if the module proves that it has `key`.
    fn attest(&mut self, key: &Key) -> Option<Channel> {
        if self.board() == Board::TrustZone {
            let (offer, message) = Offer::new(Some(key), |bytes| bytes.fill(3));
            let answer = self.ask(Kind::Manage, &encode(&Request::Handshake(message), &[]));
            let answer = decode::<Result<Vec<u8>, String>>(&answer).unwrap().0.ok()?;
            return Some(Channel::new(&offer.finish(&answer)?.keys));
        }
        let answer = self.ask(Kind::Manage, &encode(&Request::Offer([3; 32]), &[]));
        let proof = decode::<Result<Proof, String>>(&answer).unwrap().0.ok()?;
        let (keys, tag) = derive(key, &[3; 32], &proof.nonce);
        (tag == proof.tag).then(|| Channel::with_cipher(self.board().cipher(), &keys))
    }

    fn command(
        &mut self,
        channel: &Channel,
        counter: u64,
        command: Command,
    ) -> Option<Result<Reply, String>> {
        let answer = self.ask(
            Kind::Manage,
            &encode(&Request::Sealed, &channel.seal(Side::From, counter, &command)),
        );
        Some(decode(&channel.open(Side::To, &answer)?.1)?.0)
    }
}

struct Running(Board, Device, Receiver<Message>);

impl Running {
    fn new(board: Board, normal_memory: Option<std::path::PathBuf>) -> Self {
        let ((said, heard), options) =
            (channel(), Options { node_key: board.test_key(), normal_memory });
        Self(board, Device::start(board, &options, move |it| _ = said.send(it)).unwrap(), heard)
    }

    /// Why not, if it does not run.
    fn load(&mut self, program: &[u8]) -> String {
        String::from_utf8(self.ask(Kind::Load, program)).unwrap()
    }
}

impl Line for Running {
    fn board(&self) -> Board {
        self.0
    }

    fn ask(&mut self, kind: Kind, bytes: &[u8]) -> Vec<u8> {
        assert!(self.1.sender.send(kind, 0, bytes));
        let mut heard =
            std::iter::repeat_with(|| self.2.recv_timeout(Duration::from_secs(120)).unwrap());
        heard
            .find(|it| it.kind != Kind::Frame)
            .inspect(|it| assert_eq!(it.kind, kind, "{it:?}"))
            .unwrap()
            .bytes
    }
}

/// The emulator with no thread, so that a test can take the processor over.
impl Line for Machine {
    fn board(&self) -> Board {
        Board::Sancus
    }

    fn ask(&mut self, kind: Kind, bytes: &[u8]) -> Vec<u8> {
        let (now, end) = (self.cycles() + HERTZ / 100, self.cycles() + 2 * HERTZ);
        self.run_until(now).unwrap();
        self.serial().receive(now);
        self.serial().send(now, &kind.message(0, bytes));
        self.run_until(end).unwrap();
        decode::<(u8, Vec<u8>)>(&self.serial().receive(end)).map(|it| it.0.1).unwrap_or_default()
    }
}

fn in_c(name: &str) -> Program {
    let vendor = Board::Sancus.vendor(&Board::Sancus.test_key(), VENDOR);
    sancus::build(Source::BuiltIn(name), &vendor, &[0]).unwrap().0
}

fn in_rust(name: &str, alter: impl FnOnce(&mut [u8])) -> Program {
    let mut elf = trustzone::built_in().unwrap();
    let at = position(&elf, &Stamp::BLANK).unwrap();
    Stamp { key: [1; 32], name }.write(&mut elf[at..]);
    alter(&mut elf);
    trustzone::program(&elf, &Board::TrustZone.vendor(&Board::TrustZone.test_key(), VENDOR))
        .unwrap()
}

fn position(all: &[u8], part: &[u8]) -> Option<usize> {
    memchr::memmem::find(all, part)
}

fn run(role: Role, index: usize, bytes: &[u8]) -> Command {
    Command::Run { endpoint: Endpoint { role, index }, bytes: bytes.to_vec().into() }
}

/// `altered` runs, and differs from `program` in one byte of what is measured.
fn only_the_program_itself_is_attested(board: &mut Running, program: &Program, altered: &[u8]) {
    let mut other_vendor = program.bytes.clone();
    other_vendor[0] ^= 1;
    for other in [altered, &other_vendor] {
        assert_eq!(board.load(other), "");
        assert!(board.attest(&program.key).is_none());
    }
    assert_eq!(board.load(&program.bytes), "");
    let first = board.attest(&program.key).unwrap();
    assert!(matches!(board.command(&first, 2, Command::Describe), Some(Ok(Reply::Names(_)))));
    assert!(board.command(&first, 1, Command::Describe).is_none(), "a stale command is obeyed");
    assert!(board.attest(&program.key).is_none(), "a second deployer gets keys");

    // All that was said to one instance is said to the next.
    assert_eq!(board.load(&program.bytes), "");
    let second = board.attest(&program.key).unwrap();
    assert!(board.command(&first, 2, Command::Describe).is_none());
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..30 {
        let junk = Vec::from_iter(
            [1, 3, 0, 0, 0].into_iter().chain((0..random.u8(..40)).map(|it| it ^ 0xa5)),
        );
        assert!(board.1.sender.send(Kind::Frame, 0, &junk[random.usize(..5)..]));
        assert_eq!(board.ask(Kind::Manage, &junk), b"");
    }
    assert!(board.command(&second, 1, Command::Describe).is_some());
    assert_ne!(board.load(b"no program at all"), "");
}

#[test]
fn an_altered_module_fails_attestation_on_sancus() {
    if has(Board::Sancus) {
        let program = in_c("thermostat");
        let mut altered = program.bytes.clone();
        altered[position(&program.bytes, b"set_heating").unwrap()] ^= 1;
        only_the_program_itself_is_attested(
            &mut Running::new(Board::Sancus, None),
            &program,
            &altered,
        );
    }
}

#[test]
fn a_variable_in_a_section_of_its_own_is_refused() {
    if has(Board::Sancus) {
        let file = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        let sensor = include_str!("../firmware/sancus/modules/sensor.c")
            .replace("#include \"flag.h\"", include_str!("../firmware/sancus/modules/flag.h"))
            .replace("bool is_heated;", "bool is_heated __attribute__((section(\".noinit\")));");
        std::fs::write(&file, sensor).unwrap();
        let vendor = Board::Sancus.vendor(&Board::Sancus.test_key(), VENDOR);
        let built = sancus::build(Source::Files(&[file.path().into()], &[]), &vendor, &[0]);
        let why = built.err().unwrap().to_string();
        assert!(why.contains("\".noinit\" would not be loaded and measured"), "{why}");
    }
}

/// Each side's key on the connection to the LED.
const LED_KEYS: [[u8; 16]; 2] = [[0xa7; 16], [0xb8; 16]];

/// A board whose LED is lit, and its driver.
fn with_led_driver() -> (Machine, Program) {
    let mut machine = Machine::new(&Board::Sancus.test_key()[..].try_into().unwrap(), || [5, 6]);
    machine.program(0, &sancus::firmware().unwrap());
    machine.start();
    let driver = in_c("led_driver");
    assert_eq!(machine.ask(Kind::Load, &driver.bytes), b"");
    let channel = machine.attest(&driver.key).unwrap();
    let keys = LED_KEYS.map(Key::from);
    let endpoint = Endpoint { role: Role::Input, index: 2 };
    let connect = Command::Connect {
        connection: 1,
        endpoint,
        cipher: Cipher::Spongent,
        keys,
        counting: Counting::Afresh,
        longest: 32,
        mark: 0,
    };
    for (counter, command) in
        (1..).zip([connect, run(Role::Input, 0, &[]), run(Role::Input, 2, &[1, 0])])
    {
        assert!(machine.command(&channel, counter, command).unwrap().is_ok());
    }
    (machine, driver)
}

#[test]
fn only_the_next_event_from_the_other_end_switches_the_led() {
    if !has(Board::Sancus) {
        return;
    }
    let (mut machine, driver) = with_led_driver();
    let event = |from, key: [u8; 16], counter, flag| {
        let header = Header { purpose: Purpose::Event, from, connection: 1, counter };
        header.seal(&Sealer::new(Cipher::Spongent, &key.into()), &[flag, 0])
    };
    let off = event(Side::From, LED_KEYS[0], 0, 0);
    let mut forged = vec![
        event(Side::From, LED_KEYS[1], 0, 0),
        event(Side::To, LED_KEYS[1], 0, 0),
        event(Side::From, LED_KEYS[0], 1, 0),
    ];
    for at in [Header::LEN + 1, Header::LEN + 2, off.len() - 1] {
        forged.push(off.clone());
        forged.last_mut().unwrap()[at] ^= 1;
    }
    let mut is_lit_after = |frame: &[u8]| {
        machine.ask(Kind::Frame, frame);
        machine.is_lit()
    };
    assert!(forged.iter().all(|frame| is_lit_after(frame)));
    assert!(!is_lit_after(&off));
    assert!(is_lit_after(&event(Side::From, LED_KEYS[0], 1, 1)));
    assert!(is_lit_after(&off), "a replay is obeyed");

    // The registers that its code was free to use say nothing when it returns.
    let word = |at: usize| u16::from_le_bytes([driver.bytes[at], driver.bytes[at + 1]]);
    let now = machine.cycles();
    machine.serial().send(now, &Kind::Frame.message(0, &event(Side::From, LED_KEYS[0], 2, 0)));
    for is_inside in [true, false] {
        let arrives = (0..1_000_000).any(|_| {
            machine.step().unwrap();
            (word(2)..word(4)).contains(&machine.registers[0]) == is_inside
        });
        assert!(arrives);
    }
    assert_eq!([2, 11, 13, 14].map(|it| machine.registers[it]), [0; 4]);
}

#[test]
fn unprotected_code_cannot_read_enter_unload_or_replace_the_real_led_driver() {
    if !has(Board::Sancus) {
        return;
    }
    let (mut machine, driver) = with_led_driver();
    machine.ask(Kind::End, &[]);
    assert!(
        String::from_utf8(machine.ask(Kind::Load, &in_c("sensor").bytes))
            .unwrap()
            .contains("LED's driver")
    );
    assert!(machine.is_lit());

    let word = |at: usize| u16::from_le_bytes([driver.bytes[at], driver.bytes[at + 1]]);
    let (entry, data_end) = (word(2), word(8));
    let key = u16::try_from(position(machine.memory(), &[0xa7; 16]).unwrap()).unwrap();
    assert_eq!(position(&machine.memory()[data_end.into()..], &[0xa7; 4]), None);
    let attempts = [
        (vec![0x4215, key], format!("may not read {key:#06x}")),
        (vec![0x4382, LED], format!("may not write {LED:#06x}")),
        (vec![0x4030, entry + 0x100], format!("may not jump to {:#06x}", entry + 0x100)),
        // It asks the module to go on within its own text.
        (vec![0x403f, entry + 0x100, 0x4030, entry], format!("may not write {entry:#06x}")),
    ];
    for (code, refusal) in attempts {
        machine.program(0x4400, &Vec::from_iter(code.iter().flat_map(|it| it.to_le_bytes())));
        machine.registers[0] = 0x4400;
        let fault = (0..20).find_map(|_| machine.step().err()).unwrap().to_string();
        assert!(fault.contains(&refusal) && machine.is_lit(), "{fault}");
    }
}

#[test]
fn an_altered_module_fails_attestation_on_trustzone_and_no_secret_is_in_the_normal_world() {
    if !has(Board::TrustZone) {
        return;
    }
    let (program, memory) = (in_rust("counter", |_| {}), tempfile::NamedTempFile::new().unwrap());
    let mut board = Running::new(Board::TrustZone, Some(memory.path().into()));
    let mut unsigned = program.bytes.clone();
    unsigned[position(&program.bytes, b"get_requests").unwrap()] ^= 1;
    let why = board.load(&unsigned);
    assert!(why.contains("check its signature"), "{why}");
    let altered = in_rust("counter", |elf| elf[position(elf, b"get_requests").unwrap()] ^= 1);
    only_the_program_itself_is_attested(&mut board, &program, &altered.bytes);
    // The ELF's headers count too, down to their padding.
    assert_eq!(board.load(&in_rust("counter", |elf| elf[12] ^= 1).bytes), "");
    assert!(board.attest(&program.key).is_none());

    assert_eq!(board.load(&program.bytes), "");
    let channel = board.attest(&program.key).unwrap();
    let (key, text, open) =
        (*b"connection's key", b"an event that is sealed", b"what was sent unsealed");
    let (endpoint, keys) = (Endpoint { role: Role::Output, index: 1 }, [key.into(), key.into()]);
    let connect = Command::Connect {
        connection: 1,
        endpoint,
        cipher: Cipher::Aes,
        keys,
        counting: Counting::Afresh,
        longest: 32,
        mark: 0,
    };
    board.1.probe(true);
    let commands = [Command::Probe { on: true }, connect, run(Role::Input, 1, text)];
    for (counter, command) in (1..).zip(commands) {
        assert!(board.command(&channel, counter, command).unwrap().is_ok());
    }
    board.ask(Kind::Manage, open);
    let marks = board.1.probe(false);
    let points = Vec::from_iter(marks.iter().take(3).map(|it| it.point));
    assert_eq!(points, [Point::Sealing, Point::Sealed, Point::Left]);
    assert!(marks.is_sorted_by_key(|it| it.nanoseconds));
    let (memory, node_key) = (std::fs::read(&memory).unwrap(), Board::TrustZone.test_key());
    assert!(position(&memory, open).is_some(), "this is not the normal world's memory");
    let vendor = Board::TrustZone.vendor(&node_key, VENDOR);
    for secret in [&key[..], text, &*program.key.0, &vendor.key, &node_key] {
        assert_eq!(position(&memory, secret), None);
    }
}
