//! A node that speaks as the original's native event manager does.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result, print};
use samovar_events_protocol::legacy::{self, Fault, command, entry, join, split};
use samovar_launch::{Announce, Ready};

use super::module::Module;
use super::{exchange, read_payload};
use crate::LARGEST_PROGRAM;

const CALLERS: usize = 8;
const TICK: Duration = Duration::from_millis(5);

/// A result's code and payload.
type Answer = (u8, Vec<u8>);

#[derive(Default)]
struct Tables {
    modules: BTreeMap<u16, Module>,
    /// Each connection's module, and that one's node if it is another.
    routes: BTreeMap<u16, (u16, Option<SocketAddr>)>,
    /// By module and entry: the period, and when the next call is due.
    periodic: BTreeMap<[u16; 2], (Duration, Instant)>,
}

struct Node {
    tables: Mutex<Tables>,
    /// Each module's outputs, in order.
    outputs: Sender<(u16, Vec<u8>)>,
}

pub fn serve(address: SocketAddr, announce: Option<Announce>) -> Result<()> {
    if !address.ip().is_loopback() {
        return Err(Error::usage(
            "a legacy node runs anyone's code, so it listens on loopback only; use --listen 127.0.0.1:PORT",
        ));
    }
    super::warn();
    let listener = TcpListener::bind(address).map_err(|cause| {
        Error::failed(format!("cannot listen on {address} ({cause}); choose another port"))
    })?;
    let address = listener.local_addr().map_err(Error::failed)?;
    print(format_args!("{}{address}", crate::READY));
    if let Some(on) = announce {
        Ready { address: Some(address), admin: None }.announce(on);
    }
    let (outputs, emitted) = mpsc::channel();
    let node = Node { tables: Mutex::default(), outputs };
    thread::scope(|scope| {
        for _ in 0..CALLERS {
            scope
                .spawn(|| listener.incoming().flatten().for_each(|caller| _ = node.answer(caller)));
        }
        loop {
            if let Ok((from, output)) = emitted.recv_timeout(TICK) {
                let _ = node.forward(from, &output);
            }
            node.make_periodic_calls();
        }
    })
}

impl Node {
    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, mut caller: TcpStream) -> io::Result<()> {
        caller.set_read_timeout(Some(Duration::from_secs(10)))?;
        let mut code = [0];
        caller.read_exact(&mut code)?;
        let outcome = match code[0] {
            command::LOAD => {
                self.load(&mut caller).map(|()| Answer::default()).or(Err(Fault::InternalError))
            }
            code @ ..=command::REMOTE_REQUEST => self.obey(code, &read_payload(&caller)?),
            _ => Err(Fault::IllegalCommand),
        };
        let (result, payload) = outcome.unwrap_or_else(|fault| (fault as u8, Vec::new()));
        match code[0] {
            command::REMOTE_OUTPUT => Ok(()),
            _ => caller.write_all(&legacy::frame(result, &payload).unwrap_or_default()),
        }
    }

    fn load(&self, caller: &mut TcpStream) -> io::Result<()> {
        let (mut len, mut program) = ([0; 4], Vec::new());
        caller.read_exact(&mut len)?;
        caller
            .take((LARGEST_PROGRAM as u64).min(u32::from_be_bytes(len).into()))
            .read_to_end(&mut program)?;
        let module = Module::start(&program)?;
        self.tables().modules.insert(module.number, module);
        Ok(())
    }

    fn obey(&self, code: u8, payload: &[u8]) -> Result<Answer, Fault> {
        match (code, split(payload)) {
            (command::RESET, _) => *self.tables() = Tables::default(),
            (command::CALL_ENTRYPOINT, Ok(([module, entry], argument))) => {
                return self.call(module, entry, argument);
            }
            (command::REMOTE_OUTPUT, Ok(([module, _], _))) => {
                return self.call(module, entry::HANDLE_INPUT, &payload[2..]);
            }
            (command::REMOTE_REQUEST, Ok(([module, _], _))) => {
                return self.call(module, entry::HANDLE_HANDLER, &payload[2..]);
            }
            (
                command::ADD_CONNECTION,
                Ok(([connection, module], &[is_local, high, low, a, b, c, d])),
            ) => {
                let node = (is_local == 0)
                    .then_some(SocketAddr::from(([a, b, c, d], u16::from_be_bytes([high, low]))));
                node.is_none_or(|it| it.ip().is_loopback())
                    .then_some(())
                    .ok_or(Fault::BadRequest)?;
                self.tables().routes.insert(connection, (module, node));
            }
            (command::REGISTER_ENTRYPOINT, Ok((call, &[a, b, c, d]))) => {
                let period =
                    Duration::from_millis(u32::from_be_bytes([a, b, c, d]).into()).max(TICK);
                self.tables().periodic.insert(call, (period, Instant::now() + period));
            }
            (command::MODULE_OUTPUT, _) => return Err(Fault::IllegalCommand),
            _ => return Err(Fault::IllegalPayload),
        }
        Ok(Answer::default())
    }

    fn call(&self, number: u16, entry: u16, argument: &[u8]) -> Result<Answer, Fault> {
        let mut tables = self.tables();
        let module = tables.modules.get_mut(&number).ok_or(Fault::InternalError)?;
        module.call(entry, argument, |output| _ = self.outputs.send((number, output))).map_err(
            |_| {
                tables.modules.remove(&number);
                Fault::InternalError
            },
        )
    }

    fn forward(&self, from: u16, output: &[u8]) -> Result<(), Fault> {
        let ([kind, connection], _) = split(output)?;
        let (module, node) = *self.tables().routes.get(&connection).ok_or(Fault::BadRequest)?;
        let is_request = kind == entry::HANDLE_HANDLER;
        let code = if is_request { command::REMOTE_REQUEST } else { command::REMOTE_OUTPUT };
        let payload = join(&[module], &output[2..]);
        let (result, response) = match node {
            Some(node) => legacy::frame(code, &payload)
                .and_then(|it| exchange(node, &it).ok())
                .ok_or(Fault::InternalError)?,
            None => self.obey(code, &payload)?,
        };
        if is_request && result == 0 {
            self.call(from, entry::HANDLE_RESPONSE, &join(&[connection], &response))?;
        }
        Ok(())
    }

    fn make_periodic_calls(&self) {
        let (now, mut due) = (Instant::now(), Vec::new());
        for (call, (period, at)) in self.tables().periodic.iter_mut().filter(|(_, it)| it.1 <= now)
        {
            *at = now + *period;
            due.push(*call);
        }
        due.into_iter().for_each(|[module, entry]| _ = self.call(module, entry, &[]));
    }
}
