//! The deployer's orders and commands, as the original's frames.

use std::net::{SocketAddr, SocketAddrV4, ToSocketAddrs};

use samovar_command::{Error, Result};
use samovar_events_node::legacy::{Module, exchange};
use samovar_events_protocol::legacy::{self, Fault, command, entry, join};
use samovar_events_protocol::manage::{Command, Reply};
use samovar_events_protocol::node::{Order, Outcome};
use samovar_events_protocol::{Cipher, Endpoint, Key, Keys, Names, Role, Sealer};
use samovar_service::random;

use crate::{Deployer, Instance, State, unreachable};

/// The connection that the deployer sets up anew for each of its own events.
const DIRECT: u16 = u16::MAX;

/// A new instance's number, its key, and what its stamp holds.
pub fn identity(state: &State, node: &str) -> (u32, Option<Keys>, [u8; 32]) {
    let number = 1 + state
        .modules
        .values()
        .filter(|it| it.node == node)
        .map(|it| it.number)
        .max()
        .unwrap_or(0);
    let (key, mut stamp) = (Key::from(random()), [0; 32]);
    stamp[..18].copy_from_slice(&[&key.0[..], &short(number).to_be_bytes()].concat());
    (number, Some([key.clone(), key]), stamp)
}

fn short(number: u32) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}

fn resolve(address: &str) -> Result<SocketAddrV4> {
    let mut all = address.to_socket_addrs().into_iter().flatten();
    let found = all.find_map(|it| if let SocketAddr::V4(it) = it { Some(it) } else { None });
    let found = found.filter(|it| it.ip().is_loopback());
    found.ok_or_else(|| {
        Error::usage(format!(
            "the legacy protocol is for this machine only; replace {address} by 127.0.0.1"
        ))
    })
}

fn send(deployer: &Deployer, node: &str, frame: &[u8]) -> Result<(u8, Vec<u8>)> {
    let [address, _] = deployer.addresses(node)?;
    exchange(resolve(&address)?.into(), frame).map_err(|cause| unreachable(node, &address, &cause))
}

fn accepted(node: &str, (code, payload): (u8, Vec<u8>)) -> Result<Vec<u8>> {
    let refused = || {
        Error::failed(format!("the node {node} answered with the result code {code}; see its log"))
    };
    (code == 0).then_some(payload).ok_or_else(refused)
}

fn ask(deployer: &Deployer, node: &str, code: u8, payload: &[u8]) -> Result<Vec<u8>> {
    let frame = legacy::frame(code, payload)
        .ok_or_else(|| Error::usage("it is too long for a legacy frame; give less"))?;
    accepted(node, send(deployer, node, &frame)?)
}

/// The original has no way to ask for a module's endpoints, so its program is also run here.
pub fn load(deployer: &Deployer, node: &str, program: &[u8]) -> Result<Names> {
    let len = u32::try_from(program.len()).map_err(Error::usage)?;
    accepted(
        node,
        send(deployer, node, &[&[command::LOAD][..], &len.to_be_bytes(), program].concat())?,
    )?;
    Ok(Module::start(program).map_err(Error::failed)?.names.clone())
}

/// A module that is there refuses an empty key in its own way.
pub fn is_alive(deployer: &Deployer, instance: &Instance) -> Result<bool> {
    let frame = legacy::frame(
        command::CALL_ENTRYPOINT,
        &join(&[short(instance.number), entry::SET_KEY], &[]),
    );
    Ok(send(deployer, &instance.node, &frame.unwrap_or_default())?.0 == Fault::IllegalPayload as u8)
}

pub fn order(deployer: &Deployer, node: &str, order: &Order) -> Result<Outcome> {
    match order {
        Order::Route { connection, to, address, .. } => {
            let other = resolve(address.as_ref().unwrap_or(&deployer.addresses(node)?[1]))?;
            let place = [
                &[address.is_none().into()][..],
                &other.port().to_be_bytes(),
                &other.ip().octets(),
            ]
            .concat();
            ask(
                deployer,
                node,
                command::ADD_CONNECTION,
                &join(&[*connection, short(*to)], &place),
            )?;
        }
        Order::Periodic { instance, calls } => calls.iter().try_for_each(|(entry, period)| {
            ask(
                deployer,
                node,
                command::REGISTER_ENTRYPOINT,
                &join(&[short(*instance), *entry], &period.to_be_bytes()),
            )
            .map(drop)
        })?,
        Order::Reset => _ = ask(deployer, node, command::RESET, &[])?,
        // The original has nothing for the rest.
        _ => {}
    }
    Ok(Outcome::Done)
}

pub fn command(deployer: &mut Deployer, instance: &Instance, command: Command) -> Result<Reply> {
    let (node, number) = (&instance.node, short(instance.number));
    match command {
        Command::Connect { connection, endpoint, cipher, keys, .. } => {
            set_key(deployer, instance, connection, endpoint, cipher, &keys[0])?
        }
        Command::Disable => manage(deployer, instance, entry::DISABLE, &[], None)?,
        Command::Run { endpoint, bytes } if endpoint.role == Role::Entry => {
            let result = ask(
                deployer,
                node,
                command::CALL_ENTRYPOINT,
                &join(&[number, endpoint.number()], &bytes),
            )?;
            return Ok(Reply::Bytes(result.into()));
        }
        Command::Run { endpoint, bytes } => {
            let key = Key::from(random());
            set_key(deployer, instance, DIRECT, endpoint, Cipher::Aes, &key)?;
            let sealer = Sealer::new(Cipher::Aes, &key);
            let payload = join(&[number, DIRECT], &legacy::seal(&sealer, &[0, 0], &bytes));
            if endpoint.role == Role::Handler {
                let response = legacy::open(
                    &sealer,
                    &[0, 1],
                    &ask(deployer, node, command::REMOTE_REQUEST, &payload)?,
                );
                return response
                    .map(Reply::Bytes)
                    .map_err(|_| Error::failed("the response is not authentic; check the node"));
            }
            ask(deployer, node, command::REMOTE_OUTPUT, &payload)?;
        }
        Command::Disconnect { .. } => {
            return Err(Error::usage(
                "the legacy protocol cannot drop one connection; run `reset`",
            ));
        }
        _ => {}
    }
    Ok(Reply::Done)
}

fn set_key(
    deployer: &mut Deployer,
    instance: &Instance,
    connection: u16,
    endpoint: Endpoint,
    cipher: Cipher,
    key: &Key,
) -> Result<()> {
    let about = [&[cipher as u8][..], &join(&[connection, endpoint.number()], &[])].concat();
    manage(deployer, instance, entry::SET_KEY, &about, Some(key))
}

/// What is sealed is `key`, or else the counter.
fn manage(
    deployer: &mut Deployer,
    instance: &Instance,
    entry: u16,
    about: &[u8],
    key: Option<&Key>,
) -> Result<()> {
    let mut instance = deployer.instance(&instance.name)?;
    let counter = instance.legacy_counter.to_be_bytes();
    let used_up = || {
        Error::failed(format!("the legacy counter of {} is used up; run `reset`", instance.name))
    };
    let next = instance.legacy_counter.checked_add(1).ok_or_else(used_up)?;
    let keys =
        instance.keys.as_ref().ok_or_else(|| Error::usage("its key is lost; run `reset`"))?;
    let associated = [about, &counter].concat();
    let sealed = legacy::seal(
        &Sealer::new(Cipher::Aes, &keys[0]),
        &associated,
        key.map_or(&counter[..], |it| &*it.0),
    );
    ask(
        deployer,
        &instance.node,
        command::CALL_ENTRYPOINT,
        &join(&[short(instance.number), entry], &[associated, sealed].concat()),
    )?;
    instance.legacy_counter = next;
    deployer.remember(&instance)
}
