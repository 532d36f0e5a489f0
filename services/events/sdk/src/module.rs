//! What a module's author writes.

use alloc::string::ToString;
use alloc::vec::Vec;

use samovar_events_protocol::{Endpoint, Names, OldState, Role, save_state};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

/// A function of module `M` that takes an event, or the response to a request.
pub type Take<M> = fn(&mut M, &[u8], &mut Outputs);

/// A function of module `M` that takes an argument and returns a result.
pub type Call<M> = fn(&mut M, &[u8], &mut Outputs) -> Vec<u8>;

/// The table of a module's endpoints, by name.
pub struct Interface<M: 'static> {
    /// The inputs, each of which takes the events of the outputs that are connected to it.
    pub inputs: &'static [(&'static str, Take<M>)],
    /// The names of the outputs, on which the module sends events with [`Outputs::send`].
    pub outputs: &'static [&'static str],
    /// The requests. The module sends on one as on an output, and its function takes the responses
    /// in order.
    pub requests: &'static [(&'static str, Take<M>)],
    /// The handlers, each of which answers the requests that are connected to it.
    pub handlers: &'static [(&'static str, Call<M>)],
    /// The entry points that the deployer calls. Once an entry is made periodic, the node can call
    /// it at will too.
    pub entries: &'static [(&'static str, Call<M>)],
    /// The names of inputs that together accept only one connection, such as those that drive a
    /// device.
    pub exclusive: &'static [&'static str],
}

impl<M> Interface<M> {
    /// An interface with no endpoints. Write `..Interface::NONE` to leave the other fields empty.
    pub const NONE: Self = Self {
        inputs: &[],
        outputs: &[],
        requests: &[],
        handlers: &[],
        entries: &[],
        exclusive: &[],
    };
}

/// A module of an application, and its state. The state starts as the default, and an update hands
/// it to the successor.
pub trait Module: Default + Serialize + DeserializeOwned + 'static {
    /// The module's endpoints.
    const INTERFACE: Interface<Self>;

    /// Makes the state from that of a predecessor whose fields have other names, another order or
    /// other types. Returning `None` calls the update off. It is not called for a state of the
    /// module's own shape.
    ///
    /// ```
    /// # use samovar_events_sdk::{Application, Interface, Module, OldState};
    /// # use serde::{Deserialize, Serialize};
    /// #[derive(Serialize, Deserialize)]
    /// struct Version1 {
    ///     count: u32,
    /// }
    ///
    /// #[derive(Default, Serialize, Deserialize)]
    /// struct Tally {
    ///     count: i64,
    /// }
    ///
    /// impl Module for Tally {
    ///     const INTERFACE: Interface<Self> = Interface::NONE;
    ///
    ///     fn upgrade(old: OldState) -> Option<Self> {
    ///         old.read().map(|Version1 { count }| Self { count: count.into() })
    ///     }
    /// }
    /// # let mut tally = Tally::default();
    /// # tally.take_over(&samovar_events_sdk::protocol::save_state(&Version1 { count: 3 })).unwrap();
    /// # assert_eq!(tally.count, 3);
    /// ```
    fn upgrade(old: OldState) -> Option<Self> {
        Self::restore(old.bytes())
    }

    /// The same as [`upgrade`](Self::upgrade), for a module that reads the old state's bytes itself.
    /// They are in `postcard`, unless a module in C wrote them. Nothing checks their shape.
    fn restore(_state: &[u8]) -> Option<Self> {
        None
    }
}

/// A collector for the events that a module sends during one call.
#[derive(Default)]
pub struct Outputs(pub(crate) Vec<(&'static str, Zeroizing<Vec<u8>>)>);

impl Outputs {
    /// Sends an event on each connection of the output or request of that name. A name that is
    /// not declared, or an event of over 65,515 bytes, ends the module with an error.
    pub fn send(&mut self, name: &'static str, event: &[u8]) {
        self.0.push((name, event.to_vec().into()));
    }

    /// Returns the events that were sent under this name, in order, for a test to check.
    pub fn sent(&self, name: &str) -> Vec<&[u8]> {
        self.0.iter().filter(|it| it.0 == name).map(|it| &it.1[..]).collect()
    }
}

/// The form of [`Module`] that can be used as a trait object. Every module implements it.
pub trait Application {
    /// Returns the names of the module's endpoints.
    fn names(&self) -> Names;
    /// Returns whether `endpoint` is one of the module's [exclusive](Interface::exclusive) inputs.
    fn is_exclusive(&self, endpoint: Endpoint) -> bool;
    /// Runs `endpoint` on `bytes` and returns its result, which is empty for all but handlers and
    /// entries. The module must have that endpoint.
    fn run(&mut self, endpoint: Endpoint, bytes: &[u8], out: &mut Outputs) -> Vec<u8>;
    /// Encodes the module's state for a successor.
    fn save(&self) -> Vec<u8>;
    /// Replaces the module's state with a predecessor's, or returns `None` if that state cannot be
    /// read.
    fn take_over(&mut self, state: &[u8]) -> Option<()>;
}

impl<M: Module> Application for M {
    fn names(&self) -> Names {
        fn of<T>(endpoints: &[(&str, T)]) -> Vec<alloc::string::String> {
            endpoints.iter().map(|it| it.0.to_string()).collect()
        }
        let Interface { inputs, outputs, requests, handlers, entries, .. } = M::INTERFACE;
        let outputs = outputs.iter().map(ToString::to_string).collect();
        Names([of(inputs), outputs, of(requests), of(handlers), of(entries)])
    }

    fn is_exclusive(&self, Endpoint { role, index }: Endpoint) -> bool {
        role == Role::Input && M::INTERFACE.exclusive.contains(&M::INTERFACE.inputs[index].0)
    }

    fn run(
        &mut self,
        Endpoint { role, index }: Endpoint,
        bytes: &[u8],
        out: &mut Outputs,
    ) -> Vec<u8> {
        match role {
            Role::Input => M::INTERFACE.inputs[index].1(self, bytes, out),
            Role::Request => M::INTERFACE.requests[index].1(self, bytes, out),
            Role::Handler => return M::INTERFACE.handlers[index].1(self, bytes, out),
            Role::Entry => return M::INTERFACE.entries[index].1(self, bytes, out),
            Role::Output => {}
        }
        Vec::new()
    }

    fn save(&self) -> Vec<u8> {
        save_state(self)
    }

    fn take_over(&mut self, state: &[u8]) -> Option<()> {
        let old = OldState::new(state);
        old.read().or_else(|| M::upgrade(old)).map(|module| *self = module)
    }
}

/// The output or the request that `event` was sent on, or what is wrong with it.
pub(crate) fn sender(
    names: &Names,
    name: &str,
    event: &[u8],
) -> Result<Endpoint, alloc::string::String> {
    let found = names.find(Role::Output, name).or_else(|| names.find(Role::Request, name));
    let found = found.ok_or_else(|| {
        alloc::format!("the module sent on {name:?}; declare that in its interface")
    })?;
    check_length(name, event).map(|()| found)
}

pub(crate) fn check_length(name: &str, event: &[u8]) -> Result<(), alloc::string::String> {
    match event.len() {
        ..=samovar_events_protocol::LONGEST_EVENT => Ok(()),
        len => Err(alloc::format!("the module sent {len} bytes on {name:?}; send at most 65,515")),
    }
}
