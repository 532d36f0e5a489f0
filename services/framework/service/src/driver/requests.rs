//! What storage has been asked, and has not answered.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Action, Event, Ticket};

#[derive(Default)]
pub(super) struct Requests {
    loads: BTreeMap<Ticket, Load>,
    written: Ticket,
    durable: Ticket,
}

struct Load {
    asked: Range<u64>,
    next: u64,
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.loads.is_empty() && self.durable == self.written
    }

    pub fn note(&mut self, action: &Action) {
        match *action {
            Action::Load { ticket, ref records, .. } => {
                self.loads.insert(ticket, Load { asked: records.clone(), next: records.start });
            }
            Action::Append { ticket, .. }
            | Action::Replace { ticket, .. }
            | Action::Remove { ticket, .. } => self.written = ticket,
            _ => {}
        }
    }

    /// Whether `event` is a next answer, which is then ticked off. A load must give each record
    /// that was asked for and that its end says exists.
    pub fn is_answered_by(&mut self, event: Event) -> bool {
        match event {
            Event::Loaded { ticket, index, .. } => {
                self.loads.get_mut(&ticket).is_some_and(|load| {
                    let is_next = index == load.next && index < load.asked.end;
                    load.next += u64::from(is_next);
                    is_next
                })
            }
            Event::LoadEnded { ticket, records } => (self.loads.remove(&ticket))
                .is_some_and(|load| load.next == records.min(load.asked.end).max(load.asked.start)),
            Event::Durable { ticket } if self.durable < ticket && ticket <= self.written => {
                self.durable = ticket;
                true
            }
            _ => false,
        }
    }
}
