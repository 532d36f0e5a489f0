//! The reply to a line.

const CHECKSUM: &str = "ACK|checksum=";
const SIZE: &str = "|size=";
const TIME: &str = "|processing_time_ms=";
const STATUS: &str = "|status=";
const SUCCESS: &str = "SUCCESS";
const ERROR: &str = "ERROR: ";

/// What a server says that it received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The CRC-32 of the line's bytes, as zlib computes it.
    pub checksum: u32,
    /// How many bytes there were.
    pub size: usize,
}

impl Receipt {
    /// The receipt for a line, which is given without its end.
    #[inline]
    pub fn of(line: &[u8]) -> Self {
        Self { checksum: crc32fast::hash(line), size: line.len() }
    }
}

/// How a line fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status<'a> {
    /// It was processed.
    Success,
    /// It was not, for this reason.
    Error(&'a str),
}

/// `ACK|checksum=<crc32>|size=<bytes>|processing_time_ms=<ms>|status=<status>`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack<'a> {
    /// The checksum and the size.
    pub receipt: Receipt,
    /// Whole milliseconds, rounded down.
    pub processing_time_ms: u64,
    /// The status.
    pub status: Status<'a>,
}

impl<'a> Ack<'a> {
    /// Appends it, with its line feed.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        put_number(out, CHECKSUM, self.receipt.checksum.into());
        put_number(out, SIZE, self.receipt.size as u64);
        put_number(out, TIME, self.processing_time_ms);
        out.extend_from_slice(STATUS.as_bytes());
        match self.status {
            Status::Success => out.extend_from_slice(SUCCESS.as_bytes()),
            Status::Error(reason) => out.extend(ERROR.bytes().chain(reason.bytes())),
        }
        out.push(b'\n');
    }

    /// Reads a line that has no line feed.
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut rest = line.strip_suffix(b"\r").unwrap_or(line);
        let receipt = Receipt {
            checksum: number(&mut rest, CHECKSUM)?.try_into().ok()?,
            size: number(&mut rest, SIZE)?.try_into().ok()?,
        };
        let processing_time_ms = number(&mut rest, TIME)?;
        let status = match rest.strip_prefix(STATUS.as_bytes())? {
            status if status == SUCCESS.as_bytes() => Status::Success,
            status => Status::Error(str::from_utf8(status).ok()?.strip_prefix(ERROR)?),
        };
        Some(Self { receipt, processing_time_ms, status })
    }
}

/// Every copy here has a fixed length, as a short call of an enclave's `memcpy` takes some 30 ns.
#[inline(always)]
fn put_number(out: &mut Vec<u8>, label: &str, mut value: u64) {
    out.extend_from_slice(label.as_bytes());
    let start = out.len();
    out.extend_from_slice(&[0; u64::MAX.ilog10() as usize + 1]);
    out.truncate(start + value.max(1).ilog10() as usize + 1);
    for digit in out[start..].iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

/// Takes `label` and the digits after it from the front of `rest`.
fn number(rest: &mut &[u8], label: &str) -> Option<u64> {
    let field = rest.strip_prefix(label.as_bytes())?;
    let (mut value, mut length) = (0u64, 0);
    for digit in field.iter().take_while(|byte| byte.is_ascii_digit()) {
        value = value.checked_mul(10)?.checked_add((digit - b'0').into())?;
        length += 1;
    }
    *rest = &field[length..];
    (length > 0).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receipts_are_over_bytes() {
        let known: [(&[u8], _, _); 4] = [
            (b"123456789", 3_421_780_262, 9),
            (b"", 0, 0),
            ("é€".as_bytes(), 608_641_629, 5),
            (b"\xff", 0xff00_0000, 1),
        ];
        for (line, checksum, size) in known {
            assert_eq!(Receipt::of(line), Receipt { checksum, size });
        }
    }

    #[test]
    fn both_statuses_are_written_and_read() {
        for (status, text) in [(Status::Success, "SUCCESS"), (Status::Error("a|b"), "ERROR: a|b")] {
            let ack = Ack { receipt: Receipt::of(b"hello"), processing_time_ms: 12, status };
            let line = format!("ACK|checksum=907060870|size=5|processing_time_ms=12|status={text}");
            let mut written = Vec::new();
            ack.write(&mut written);
            assert_eq!(written, format!("{line}\n").as_bytes());
            assert_eq!(Ack::parse(line.as_bytes()), Some(ack));
            assert_eq!(Ack::parse(format!("{line}\r").as_bytes()), Some(ack));
        }
    }

    #[test]
    fn numbers_of_every_length_are_written() {
        for value in (0..20).map(|power| 10u64.pow(power)).flat_map(|it| [it - 1, it, u64::MAX]) {
            let mut written = Vec::new();
            put_number(&mut written, SIZE, value);
            assert_eq!(written, format!("|size={value}").as_bytes());
        }
    }

    #[test]
    fn anything_else_is_no_ack() {
        for line in [
            "",
            "ACK",
            "ACK|checksum=|size=5|processing_time_ms=0|status=SUCCESS",
            "ACK|checksum=4294967296|size=5|processing_time_ms=0|status=SUCCESS",
            "ACK|checksum=1|size=99999999999999999999|processing_time_ms=0|status=SUCCESS",
            "ACK|checksum=1|size=5|processing_time_ms=0|status=FINE",
        ] {
            assert_eq!(Ack::parse(line.as_bytes()), None, "{line}");
        }
    }
}
