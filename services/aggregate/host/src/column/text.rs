//! From a file's bytes to what the CSV reader takes, a piece at a time.

use std::io::{self, BufRead, BufReader, Read};

use samovar_command::{Cause, decoding};

/// Memory stays within a few times this, whatever the file holds.
const LONGEST_ROW: usize = 1 << 20;

/// UTF-8 in which every line, the last one too, ends with one LF.
pub struct Text<'a> {
    decoded: Box<dyn Read + 'a>,
    /// The last byte that was read.
    last: u8,
    /// How much more may be read before the next row must have ended.
    room: usize,
    is_exhausted: bool,
}

impl<'a> Text<'a> {
    pub fn new(bytes: impl Read + 'a) -> Result<Self, Cause> {
        let mut bytes = BufReader::with_capacity(64 << 10, bytes);
        decoding::check_not_packed(bytes.fill_buf()?)?;
        let decoded = Box::new(decoding::reader(bytes));
        Ok(Self { decoded, last: b'\n', room: LONGEST_ROW, is_exhausted: false })
    }

    pub fn begin_row(&mut self) {
        (self.room, self.is_exhausted) = (LONGEST_ROW, false);
    }

    /// Whether a read for this row has found nothing more, which a whole row never needs.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let too_long =
            || io::Error::other("a row is over 1 MiB; close its quote, or give a CSV file");
        loop {
            let mut len = self.decoded.read(buffer)?;
            if len == 0 {
                self.is_exhausted = matches!(self.last, b'\n' | b'\r');
                let Some(first) = buffer.first_mut().filter(|_| !self.is_exhausted) else {
                    return Ok(0);
                };
                (*first, len) = (b'\n', 1);
            }
            let mut kept = 0;
            for at in 0..len {
                let byte = buffer[at];
                // DOS marks the end of a file with SUB.
                if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') && byte != 0x1a
                {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            // Blank lines, of which there may be any number, take no room.
            if buffer[..kept].iter().any(|byte| *byte != b'\n') {
                self.room = self.room.checked_sub(kept).ok_or_else(too_long)?;
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
