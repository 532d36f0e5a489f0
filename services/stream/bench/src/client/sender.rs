//! One client's messages, and the check of their replies. It does no I/O.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use samovar_lab::latency::Latencies;
use samovar_stream_protocol::{Ack, Receipt, Status};

const LEAST_LETTERS: usize = 50;
const LETTER_COUNTS: usize = 200;
const LETTERS: [u8; LEAST_LETTERS + LETTER_COUNTS] = {
    let (mut letters, mut at) = ([0; _], 0);
    while at < letters.len() {
        letters[at] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"[at % 26];
        at += 1;
    }
    letters
};
/// No honest reply comes near this.
const LONGEST_REPLY: usize = 4096;

pub(super) struct Sender {
    name: String,
    quota: usize,
    sent: usize,
    /// In a paced run, when the latency of each message that may now go starts to count.
    due: Option<VecDeque<Instant>>,
    unanswered: VecDeque<(Receipt, Instant)>,
    /// Replies that are not yet checked.
    pub(super) inbox: Vec<u8>,
}

impl Sender {
    pub(super) fn new(name: String, quota: usize, paced: bool) -> Self {
        let due = paced.then(VecDeque::new);
        Self { name, quota, sent: 0, due, unanswered: VecDeque::new(), inbox: Vec::new() }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn sent(&self) -> usize {
        self.sent
    }

    pub(super) fn is_done(&self) -> bool {
        self.sent == self.quota && self.unanswered.is_empty()
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// Lets one more message of a paced run go.
    pub(super) fn release(&mut self, start: Instant) {
        self.due.get_or_insert_default().push_back(start);
    }

    /// Gives up on all that is left.
    pub(super) fn abandon(&mut self) {
        self.quota = self.sent;
        self.unanswered.clear();
    }

    /// Appends as many messages as may go, until `depth` are unanswered.
    pub(super) fn write(&mut self, depth: usize, now: Instant, date: Duration, out: &mut Vec<u8>) {
        let (mut number, mut milliseconds) = (itoa::Buffer::new(), itoa::Buffer::new());
        let milliseconds = milliseconds.format(date.as_millis());
        while self.sent < self.quota && self.unanswered.len() < depth {
            let Some(start) = self.due.as_mut().map_or(Some(now), VecDeque::pop_front) else {
                break;
            };
            self.sent += 1;
            let (from, number) = (out.len(), number.format(self.sent));
            for part in
                [&self.name, " - Message #", number, " - Timestamp=", milliseconds, ";Data="]
            {
                out.extend_from_slice(part.as_bytes());
            }
            out.extend_from_slice(&LETTERS[..LEAST_LETTERS + self.sent % LETTER_COUNTS]);
            self.unanswered.push_back((Receipt::of(&out[from..]), start));
            out.push(b'\n');
        }
    }

    /// Checks each whole reply in the inbox, and records the latency of those that are right.
    pub(super) fn check(&mut self, now: Instant, latencies: &mut Latencies) -> Result<(), String> {
        let mut from = 0;
        for end in memchr::memchr_iter(b'\n', &self.inbox) {
            let number = self.sent - self.unanswered.len() + 1;
            let (expected, start) =
                self.unanswered.pop_front().ok_or("the server answered what was never sent")?;
            judge(&self.inbox[from..end], expected)
                .map_err(|why| format!("the reply to message {number} {why}"))?;
            latencies.record(now.saturating_duration_since(start));
            from = end + 1;
        }
        self.inbox.drain(..from);
        match self.inbox.len() > LONGEST_REPLY {
            true => Err("a reply has no end".into()),
            false => Ok(()),
        }
    }
}

fn judge(reply: &[u8], expected: Receipt) -> Result<(), String> {
    match Ack::parse(reply) {
        None => Err(format!("is no ACK: \"{}\"", reply[..reply.len().min(80)].escape_ascii())),
        Some(Ack { status: Status::Error(why), .. }) => Err(format!("is an error: {why}")),
        Some(Ack { receipt, .. }) if receipt == expected => Ok(()),
        Some(Ack { receipt, .. }) => Err(format!(
            "has checksum {} and size {}, not {} and {}",
            receipt.checksum, receipt.size, expected.checksum, expected.size
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(sender: &mut Sender, depth: usize) -> Vec<String> {
        let mut out = Vec::new();
        sender.write(depth, Instant::now(), Duration::from_millis(1234), &mut out);
        String::from_utf8(out).unwrap().lines().map(String::from).collect()
    }

    fn answer(sender: &mut Sender, line: &str) {
        let receipt = Receipt::of(line.as_bytes());
        Ack { receipt, processing_time_ms: 0, status: Status::Success }.write(&mut sender.inbox);
    }

    #[test]
    fn messages_have_the_originals_form() {
        let lines = written(&mut Sender::new("Client-7".into(), 200, false), usize::MAX);
        let letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZABCDEFGHIJKLMNOPQRSTUVWX";
        assert_eq!(lines[0], format!("Client-7 - Message #1 - Timestamp=1234;Data={letters}Y"));
        assert_eq!(lines[199], format!("Client-7 - Message #200 - Timestamp=1234;Data={letters}"));
    }

    #[test]
    fn a_message_that_is_held_back_counts_from_when_it_was_due() {
        let (mut sender, start) = (Sender::new("A".into(), 2, true), Instant::now());
        let mut latencies = Latencies::default();
        assert!(written(&mut sender, 1).is_empty());
        (0..2).for_each(|_| sender.release(start));
        for seconds in [5, 6] {
            let [line] = &written(&mut sender, 1)[..] else { panic!("the depth is 1") };
            answer(&mut sender, line);
            sender.check(start + Duration::from_secs(seconds), &mut latencies).unwrap();
        }
        assert!(sender.is_done());
        assert_eq!(latencies.quantile(1.0).as_secs(), 6);
    }

    #[test]
    fn wrong_replies_are_named_and_not_counted() {
        let failure = |reply: &[u8]| {
            let (mut sender, mut latencies) = (Sender::new("A".into(), 2, false), <_>::default());
            let lines = written(&mut sender, 2);
            answer(&mut sender, &lines[0]);
            sender.inbox.extend(reply);
            let why = sender.check(Instant::now(), &mut latencies).unwrap_err();
            assert_eq!(latencies.count(), 1);
            why
        };
        let fields = "ACK|checksum=1|size=2|processing_time_ms=0|status=";
        assert!(failure(format!("{fields}SUCCESS\n").as_bytes()).contains("2 has checksum 1"));
        assert!(failure(format!("{fields}ERROR: full\n").as_bytes()).contains("an error: full"));
        assert!(failure(b"HTTP/1.1 400\r\n").contains("no ACK"));
        assert!(failure(&[b'x'; 5000]).contains("no end"));
    }
}
