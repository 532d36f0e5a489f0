//! A module in the secure world of OP-TEE. Its loader calls it with one message at a time, and it
//! gives back messages for the event manager.

mod abi;

use alloc::boxed::Box;
use alloc::vec::Vec;

pub use abi::Call;
use samovar_events_protocol::device::Kind;
use samovar_events_protocol::manage::{Probe, Request};
use samovar_events_protocol::{Header, Key, Point, Purpose, Wire, decode, encode, handshake};

use crate::{Application, Core, Module, Platform};

const MILLISECOND: u64 = 1_000_000;

/// Frames leave this much of a reply to the messages that end it. Their ends send them again.
const RESERVE: usize = 1024;

/// Makes the module that a stamp names.
pub type Make = fn(&str) -> Option<Box<dyn Application>>;

/// The [`Make`] of a program with one module.
pub fn only<M: Module>(_: &str) -> Option<Box<dyn Application>> {
    Some(Box::new(M::default()))
}

struct Instance {
    core: Core<dyn Application>,
    /// Milliseconds by the normal world's word, without their wrapping.
    milliseconds: u64,
    is_probed: bool,
}

struct Reply<'a> {
    room: &'a mut [u8],
    len: usize,
    is_probed: &'a mut bool,
}

/// Takes one call.
pub fn enter(call: &mut Call, make: Make) {
    abi::serve_from(call.services);
    let Instance { core, milliseconds, is_probed } =
        &mut **call.instance.get_or_insert_with(|| {
            let module = crate::stamp::read().and_then(|stamp| make(stamp.name));
            let core = Core::new(module.expect("the deployer stamps the name of a module"));
            Box::new(Instance { core, milliseconds: 0, is_probed: false })
        });
    *milliseconds = milliseconds
        .wrapping_add(u64::from(call.milliseconds).wrapping_sub(*milliseconds) & 0xffff_ffff);
    let (now, request) =
        (milliseconds.saturating_mul(MILLISECOND), &call.request[..call.request_length]);
    let reply = &mut Reply { room: &mut call.reply, len: 0, is_probed };
    match (Kind::numbered(call.kind), request) {
        (Some(Kind::Frame), _) => _ = core.receive(now, request, reply),
        (Some(Kind::Tick), &[low, high]) => core.tick(u16::from_le_bytes([low, high])),
        (Some(Kind::Manage), _) => {
            let answer = manage(core, &call.key.into(), now, request, reply);
            let fits = |it: &Vec<u8>| it.len() + RESERVE <= reply.room.len();
            reply.add(Kind::Manage, &answer.filter(fits).unwrap_or_default(), 0);
        }
        _ => {}
    }
    if let Some(at) = core.poll(now, reply) {
        let wait = u16::try_from(at.saturating_sub(now).div_ceil(MILLISECOND));
        reply.add(Kind::Wake, &wait.unwrap_or(u16::MAX).to_le_bytes(), 0);
    }
    if let Some(failure) = core.failure() {
        reply.add(Kind::End, failure.as_bytes(), 0);
    }
    call.reply_length = reply.len;
}

fn manage(
    core: &mut Core<dyn Application>,
    key: &Key,
    now: u64,
    request: &[u8],
    reply: &mut Reply,
) -> Option<Vec<u8>> {
    let answer: Result<Vec<u8>, &str> = match decode(request)? {
        (Request::Sealed, frame) => return core.manage(now, frame, reply),
        (Request::Offer(_), _) => return None,
        _ if core.is_claimed() => Err("it already has a deployer; deploy it again"),
        (Request::Handshake(offer), _) => handshake::answer(Some(key), abi::fill_random, &offer)
            .map(|(message, agreed)| {
                core.set_keys(&agreed.keys);
                message
            })
            .ok_or(handshake::OTHER_KEY),
    };
    Some(encode(&answer, &[]))
}

impl Reply<'_> {
    fn add(&mut self, kind: Kind, bytes: &[u8], reserve: usize) {
        let message = kind.message(0, bytes);
        if self.len + message.len() + reserve <= self.room.len() {
            self.room[self.len..][..message.len()].copy_from_slice(&message);
            self.len += message.len();
        }
    }
}

impl Wire for Reply<'_> {
    fn send(&mut self, frame: &[u8]) {
        self.add(Kind::Frame, frame, RESERVE);
    }

    fn passing(&mut self, point: Point, header: Header) {
        if *self.is_probed && header.purpose == Purpose::Event {
            let (ticks, point) = (abi::ticks().to_le_bytes(), (point as u32).to_le_bytes());
            self.add(Kind::Marks, &[&ticks[..], &point, &header.to_bytes()].concat(), RESERVE);
        }
    }
}

impl Platform for Reply<'_> {
    /// The event manager has the times, and the node puts them on its own clock.
    fn probe(&mut self, on: bool) -> Vec<Probe> {
        *self.is_probed = on;
        Vec::new()
    }
}
