//! Joins the modules on a board to their node. Each gets a connection, as a process would make.

use std::collections::VecDeque;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use samovar_client::{read_frame, write_frame};
use samovar_events_devices::{Board, Device, Error, Message, Options, SLOTS, Sender, slot_of};
use samovar_events_protocol::device::Kind;
use samovar_events_protocol::node::{Instance, LONGEST_FRAME, Placement, ToModule, ToNode};
use samovar_events_protocol::{decode, encode};

pub(super) struct Bridge {
    pub device: Device,
    slots: Slots,
}

#[derive(Clone, Default)]
struct Slots(Arc<[Mutex<Slot>; SLOTS as usize]>);

#[derive(Default)]
struct Slot {
    /// The programs that the board has yet to answer for. Until then it speaks of earlier tenants.
    loads: usize,
    tenant: Option<Tenant>,
}

struct Tenant {
    place: Place,
    placement: Placement,
    socket: Option<Arc<TcpStream>>,
    /// The board answers each request once, in order.
    tickets: VecDeque<u64>,
}

/// One instance's place on the board.
#[derive(Clone)]
struct Place {
    slots: Slots,
    slot: u8,
    sender: Sender,
    /// Why it has ended, once it has.
    end: Arc<OnceLock<String>>,
}

/// Dropping it unloads the module.
pub(super) struct Tenancy(Place);

impl Bridge {
    pub fn start(board: Board, options: &Options) -> Result<Self, Error> {
        let slots = Slots::default();
        let heard = slots.clone();
        Ok(Self { device: Device::start(board, options, move |it| heard.hear(&it))?, slots })
    }

    /// The slot must be free.
    pub fn load(
        &self,
        instance: Instance,
        placement: Placement,
        program: &[u8],
    ) -> Result<Tenancy, String> {
        let (slots, sender) = (self.slots.clone(), self.device.sender.clone());
        let place = Place { slots, slot: slot_of(instance), sender, end: Arc::default() };
        let mut slot = self.slots.lock(place.slot);
        if !place.sender.send(Kind::Load, place.slot, program) {
            return Err(
                "the program is too large for its board, or that has stopped; check its type"
                    .into(),
            );
        }
        slot.loads += 1;
        slot.tenant = Some(Tenant {
            place: place.clone(),
            placement,
            socket: None,
            tickets: VecDeque::new(),
        });
        Ok(Tenancy(place))
    }

    /// Frames between two modules on the board stay there.
    pub fn route(&self, from: Instance, connection: u16, to: Option<Instance>) {
        let order = Vec::from_iter(connection.to_be_bytes().into_iter().chain(to.map(slot_of)));
        self.device.sender.send(Kind::Route, slot_of(from), &order);
    }
}

impl Slots {
    fn lock(&self, slot: u8) -> MutexGuard<'_, Slot> {
        self.0[usize::from(slot)].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hear(&self, Message { kind, slot, bytes }: &Message) {
        let why = || String::from_utf8_lossy(bytes).into_owned();
        if *kind == Kind::Ready {
            return (0..SLOTS).map(|it| self.lock(it)).for_each(|mut slot| {
                slot.loads = 0;
                slot.end(why());
            });
        }
        let mut slot = self.lock(*slot);
        slot.loads = slot.loads.saturating_sub((*kind == Kind::Load).into());
        let Slot { loads: 0, tenant: Some(tenant) } = &mut *slot else { return };
        let message = match kind {
            Kind::Frame => Some(ToNode::Emit),
            Kind::Manage => tenant.tickets.pop_front().map(ToNode::Answer),
            Kind::Load if bytes.is_empty() => {
                return tenant.attach().unwrap_or_else(|cause| slot.end(cause.to_string()));
            }
            Kind::Load | Kind::End => return slot.end(why()),
            _ => None,
        };
        let socket = tenant.socket.clone();
        // The node may need the slot before it reads.
        drop(slot);
        if let Some((socket, message)) = socket.zip(message) {
            let _ = write_frame(&*socket, &encode(&message, bytes));
        }
    }
}

impl Slot {
    fn end(&mut self, why: String) {
        if let Some(Tenant { place, socket, .. }) = self.tenant.take() {
            place.end.get_or_init(|| why);
            socket.inspect(|it| _ = it.shutdown(Shutdown::Both));
        }
    }
}

impl Tenant {
    fn attach(&mut self) -> io::Result<()> {
        let socket = Arc::new(TcpStream::connect(&self.placement.node)?);
        socket.set_nodelay(true)?;
        write_frame(&*socket, &encode(&ToNode::Attach(self.placement.token), &[]))?;
        self.socket = Some(socket.clone());
        let place = self.place.clone();
        std::thread::Builder::new().spawn(move || place.pass_on(&socket)).map(drop)
    }
}

impl Place {
    /// Gives the board what the node sends, until either is done with this instance.
    fn pass_on(&self, socket: &TcpStream) -> Option<()> {
        let mut frame = Vec::new();
        loop {
            read_frame(socket, LONGEST_FRAME, &mut frame).ok()?;
            let mut slot = self.slots.lock(self.slot);
            let tenant = slot.tenant.as_mut().filter(|_| self.end.get().is_none())?;
            match decode(&frame)? {
                (ToModule::Frame, frame) => _ = self.sender.send(Kind::Frame, self.slot, frame),
                (ToModule::Tick(entry), _) => {
                    _ = self.sender.send(Kind::Tick, self.slot, &entry.to_le_bytes())
                }
                (ToModule::Manage(ticket), request) => {
                    // One that is too long gets the empty answer of any that is not understood.
                    let _ = self.sender.send(Kind::Manage, self.slot, request)
                        || self.sender.send(Kind::Manage, self.slot, &[]);
                    tenant.tickets.push_back(ticket);
                }
            }
        }
    }
}

impl Tenancy {
    /// Why it has ended, if it has.
    pub fn end(&self) -> Option<&str> {
        self.0.end.get().map(String::as_str)
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut slot = self.0.slots.lock(self.0.slot);
        if self.end().is_none() {
            slot.end(String::new());
            self.0.sender.send(Kind::End, self.0.slot, &[]);
        }
    }
}
