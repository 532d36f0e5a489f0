//! What waits for a board's line, which may be far slower than the network.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use samovar_events_protocol::device::Kind;

use crate::Message;

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    messages: VecDeque<Message>,
    is_closed: bool,
}

/// The board, or its node, has stopped.
pub(crate) struct Closed;

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A frame or a periodic call is dropped if the same one waits, or `most` others do, as its
    /// sender repeats it. Anything else goes before those.
    pub fn push(&self, message: Message, most: usize) -> Result<(), Closed> {
        let mut state = Some(self.lock()).filter(|it| !it.is_closed).ok_or(Closed)?;
        let is_repeated = |it: &Message| matches!(it.kind, Kind::Frame | Kind::Tick);
        if !is_repeated(&message) {
            let at = state.messages.partition_point(|it| !is_repeated(it));
            state.messages.insert(at, message);
        } else if state.messages.len() < most && !state.messages.contains(&message) {
            state.messages.push_back(message);
        }
        self.changed.notify_one();
        Ok(())
    }

    /// Waits for no longer than `patience`: for a message if it `has_room` for one.
    pub fn pop(&self, has_room: bool, patience: Duration) -> Result<Option<Message>, Closed> {
        let is_idle = |it: &mut State| !it.is_closed && (!has_room || it.messages.is_empty());
        let waited = self.changed.wait_timeout_while(self.lock(), patience, is_idle);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if state.is_closed { Err(Closed) } else { Ok(state.messages.pop_front_if(|_| has_room)) }
    }

    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_go_first_and_frames_wait_once_and_within_bounds() {
        let (queue, message) =
            (Queue::default(), |kind, byte| Message { kind, slot: 0, bytes: vec![byte] });
        let (frames, commands) =
            ([1, 1, 2, 3, 4].map(|it| (Kind::Frame, it)), [(Kind::Manage, 5); 2]);
        for (kind, byte) in frames.into_iter().chain(commands).chain([(Kind::End, 6)]) {
            assert!(queue.push(message(kind, byte), 3).is_ok());
        }
        let left = std::iter::from_fn(|| queue.pop(true, Duration::ZERO).ok()?);
        assert_eq!(Vec::from_iter(left.map(|it| it.bytes[0])), [5, 5, 6, 1, 2, 3]);
    }
}
