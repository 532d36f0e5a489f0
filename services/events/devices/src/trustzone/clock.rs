//! Puts the guest's marks on this machine's clock; see `marks.c`.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use samovar_events_protocol::Header;
use samovar_events_protocol::device::Kind;
use samovar_events_protocol::manage::Probe;

use crate::Sender;
use crate::device::{clock, probe};

const PATIENCE: Duration = Duration::from_secs(5);

/// The guest is asked its time this often. The quickest answer is right to within half its delay.
const QUESTIONS: usize = 16;

const MARK: usize = 12 + Header::LEN;

/// `answers` has each answer of the guest's, with the time at which it came.
pub(super) fn fetch(
    sender: &Sender,
    answers: &Receiver<(u64, Vec<u8>)>,
    on: bool,
) -> Option<Vec<Probe>> {
    let (mut marks, mut times) = (Vec::new(), Vec::new());
    answers.try_iter().for_each(drop);
    for _ in 0..QUESTIONS {
        let asked = clock();
        sender.send(Kind::Marks, 0, if on { &[1] } else { &[] }).then_some(())?;
        let (answered, answer) = answers.recv_timeout(PATIENCE).ok()?;
        let (frequency, rest) = answer.split_first_chunk()?;
        let (ticks, rest) = rest.split_first_chunk()?;
        let [frequency, ticks] = [*frequency, *ticks].map(u64::from_le_bytes);
        times.push((answered.saturating_sub(asked), asked.midpoint(answered), ticks, frequency));
        marks.extend_from_slice(rest);
    }
    let (_, then, ticks_then, frequency) = times.into_iter().min()?;
    let read = |mark: &[u8; MARK]| {
        let (ticks, rest) = mark.split_first_chunk()?;
        let (point, header) = rest.split_first_chunk()?;
        let since = i128::from(u64::from_le_bytes(*ticks)) - i128::from(ticks_then);
        let at = i128::from(then) + (since * 1_000_000_000).checked_div(frequency.into())?;
        let Header { connection, counter, .. } = Header::of(header)?;
        probe(u32::from_le_bytes(*point), connection, counter, at.try_into().ok()?)
    };
    Some(marks.as_chunks().0.iter().filter_map(read).collect())
}
