//! This module runs an application's module with the protocol of the original Authentic Execution
//! framework. **That protocol is not secure**, so it is built as a separate program.
//!
//! Its node calls it over standard input, with a command frame whose payload is an entry's number
//! and its argument. It writes any outputs as commands, and then the result.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use samovar_events_protocol::legacy::{self, Fault, command, entry, join, split};
use samovar_events_protocol::{Cipher, Endpoint, Key, Names, Role, Sealer, encode};

use crate::module::sender;
use crate::{Application, Outputs};

struct Instance {
    application: Box<dyn Application>,
    names: Names,
    sealer: Sealer,
    counter: u16,
    connections: BTreeMap<u16, Connection>,
    emitted: Vec<u8>,
}

struct Connection {
    endpoint: Endpoint,
    sealer: Sealer,
    counter: u16,
    /// The counter of the next response.
    awaited: u16,
}

/// Takes so many counters, and gives the first. They never wrap: the key must be changed first.
fn advance(counter: &mut u16, by: u16) -> Result<[u8; 2], Fault> {
    let next = counter.checked_add(by).ok_or_else(|| {
        eprintln!("samovar: a legacy counter is used up; connect again, for a new key");
        Fault::CryptoError
    })?;
    Ok(std::mem::replace(counter, next).to_be_bytes())
}

impl Instance {
    fn call(&mut self, number: u16, argument: &[u8]) -> Result<Vec<u8>, Fault> {
        match number {
            entry::SET_KEY => self.set_key(argument).map(|()| Vec::new()),
            entry::DISABLE => {
                let (associated, sealed) =
                    argument.split_at_checked(2).ok_or(Fault::IllegalPayload)?;
                self.open_management(associated, sealed)?;
                self.connections.clear();
                Ok(Vec::new())
            }
            entry::HANDLE_INPUT => self.take(Role::Input, argument),
            entry::HANDLE_HANDLER => self.take(Role::Handler, argument),
            entry::HANDLE_RESPONSE => self.take(Role::Request, argument),
            _ => {
                let entry =
                    Endpoint::numbered(Role::Entry, number).filter(|it| self.names.has(*it));
                self.run(entry.ok_or(Fault::BadRequest)?, argument)
            }
        }
    }

    /// The associated data ends with the counter.
    fn open_management(&mut self, associated: &[u8], sealed: &[u8]) -> Result<Option<Key>, Fault> {
        associated
            .ends_with(&self.counter.to_be_bytes())
            .then_some(())
            .ok_or(Fault::IllegalPayload)?;
        let text = legacy::open(&self.sealer, associated, sealed)?;
        advance(&mut self.counter, 1)?;
        Ok(<[u8; 16]>::try_from(&text[..]).ok().map(Key::from))
    }

    fn set_key(&mut self, argument: &[u8]) -> Result<(), Fault> {
        let (associated, sealed) = argument.split_at_checked(7).ok_or(Fault::IllegalPayload)?;
        let key = self.open_management(associated, sealed)?.ok_or(Fault::IllegalPayload)?;
        let cipher = [Cipher::Aes, Cipher::Spongent]
            .get(usize::from(associated[0]))
            .ok_or(Fault::CryptoError)?;
        let ([number, endpoint], _) = split(&associated[1..])?;
        let endpoint = Role::ALL[..4].iter().find_map(|role| Endpoint::numbered(*role, endpoint));
        let endpoint = endpoint.filter(|it| self.names.has(*it)).ok_or(Fault::BadRequest)?;
        let sealer = Sealer::new(*cipher, &key);
        self.connections.insert(number, Connection { endpoint, sealer, counter: 0, awaited: 1 });
        Ok(())
    }

    fn take(&mut self, role: Role, argument: &[u8]) -> Result<Vec<u8>, Fault> {
        let ([number], sealed) = split(argument)?;
        let connection = self.connections.get_mut(&number).filter(|it| it.endpoint.role == role);
        let Connection { endpoint, sealer, counter, awaited } =
            connection.ok_or(Fault::BadRequest)?;
        // The original's modules refuse odd lengths, which Sancus hardware gets wrong.
        if matches!(sealer, Sealer::Spongent(_)) && sealed.len() % 2 == 1 {
            return Err(Fault::CryptoError);
        }
        let counter = if role == Role::Request { awaited } else { counter };
        let event = legacy::open(sealer, &counter.to_be_bytes(), sealed)?;
        advance(counter, if role == Role::Input { 1 } else { 2 })?;
        let (endpoint, responding) = (*endpoint, (*counter - 1).to_be_bytes());
        let response = self.run(endpoint, &event)?;
        let sealer = &self.connections[&number].sealer;
        Ok(if role == Role::Handler {
            legacy::seal(sealer, &responding, &response)
        } else {
            Vec::new()
        })
    }

    fn run(&mut self, endpoint: Endpoint, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut outputs = Outputs::default();
        let result = self.application.run(endpoint, bytes, &mut outputs);
        for (name, event) in outputs.0 {
            let endpoint = sender(&self.names, name, &event).map_err(|cause| {
                eprintln!("samovar: {cause}");
                Fault::InternalError
            })?;
            let (entry, by) = if endpoint.role == Role::Output {
                (entry::HANDLE_INPUT, 1)
            } else {
                (entry::HANDLE_HANDLER, 2)
            };
            for (&number, it) in
                self.connections.iter_mut().filter(|(_, it)| it.endpoint == endpoint)
            {
                let sealed = legacy::seal(&it.sealer, &advance(&mut it.counter, by)?, &event);
                let frame = legacy::frame(command::MODULE_OUTPUT, &join(&[entry, number], &sealed));
                self.emitted.extend(frame.ok_or(Fault::InternalError)?);
            }
        }
        Ok(result)
    }

    fn serve(mut self, mut input: impl Read, mut output: impl Write) -> io::Result<()> {
        let mut header = [0; 3];
        while input.read_exact(&mut header).is_ok() {
            let mut payload = vec![0; u16::from_be_bytes([header[1], header[2]]).into()];
            input.read_exact(&mut payload)?;
            let outcome =
                split(&payload).and_then(|([entry], argument)| self.call(entry, argument));
            output.write_all(
                &[std::mem::take(&mut self.emitted), legacy::result(outcome)].concat(),
            )?;
            output.flush()?;
        }
        Ok(())
    }
}

/// Runs the module that `make` gives for the stamp's name as a whole program. It first writes a
/// frame with the module's number and the [`Names`] of its endpoints.
pub fn main(make: impl FnOnce(&str) -> Option<Box<dyn Application>>) -> ExitCode {
    let run = || -> Result<(), samovar_service::Failure> {
        let stamp = crate::stamp()?;
        let application = make(stamp.name).ok_or("the legacy protocol has no such module")?;
        let (key, number) = stamp.key.split_first_chunk().ok_or("a stamp holds a key")?;
        let (names, sealer) = (application.names(), Sealer::new(Cipher::Aes, &Key::from(*key)));
        let mut output = io::stdout().lock();
        output.write_all(&legacy::result(Ok([&number[..2], &encode(&names, &[])].concat())))?;
        output.flush()?;
        let (connections, emitted) = Default::default();
        let instance = Instance { application, names, sealer, counter: 0, connections, emitted };
        Ok(instance.serve(io::stdin().lock(), output)?)
    };
    run()
        .inspect_err(|cause| eprintln!("samovar: {cause}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
