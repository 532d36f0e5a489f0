//! Numbers and strings of bytes, one after another. All of this crate's formats are made of them.

/// Fields that are being written.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    /// Adds 8 bytes, in little-endian order.
    pub fn number(mut self, number: u64) -> Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    /// Adds the length as a number, and then the bytes.
    pub fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        let mut writer = self.number(bytes.as_ref().len() as u64);
        writer.0.extend(bytes.as_ref());
        writer
    }
}

/// The fields that are yet to be read. Each method gives `None` if they end too early.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Takes a number.
    pub fn number(&mut self) -> Option<u64> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*number))
    }

    /// Takes a string of bytes.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    /// Takes a string of bytes that must be UTF-8.
    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}
