//! The one place where a user's bytes become text.
//!
//! Text is UTF-8 unless a byte-order mark says that it is UTF-16, and nothing is guessed. Bytes that
//! are not text become U+FFFD, so they do no harm in a title or a comment. A reader passes each
//! heading and value that it uses through [`legible`].

use std::io::Read;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

const BUFFER: usize = 8 << 10;

/// Decodes a stream into UTF-8, in constant memory. Its buffer is wiped, as the text may be a key.
pub fn reader(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build_with_buffer(bytes, Zeroizing::new(vec![0; BUFFER]))
        .expect("the buffer holds a character")
}

/// Decodes a whole file.
pub fn whole(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

/// Text that matters holds a NUL, or bytes that could not be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")]
pub struct Illegible;

/// Passes decoded text on, unless it shows that its file has another encoding or is damaged.
pub fn legible(text: &str) -> Result<&str, Illegible> {
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) { Err(Illegible) } else { Ok(text) }
}

/// A file is a container, which must be opened before its text can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Packed {
    /// It is a ZIP archive or a spreadsheet program's own file.
    #[error("it is a workbook or an archive; save the sheet as CSV")]
    Workbook,
    /// It was compressed by gzip.
    #[error("it is compressed; unpack it first")]
    Compressed,
}

/// Refuses a workbook or a compressed file, given its first bytes.
pub fn check_not_packed(start: &[u8]) -> Result<(), Packed> {
    match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(Packed::Workbook),
        [0x1f, 0x8b, ..] => Err(Packed::Compressed),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_nothing_else_does() {
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(unit).collect()
        };
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(whole(&utf16("\u{feff}Größe", unit)), "Größe");
            assert_eq!(legible(&whole(&utf16("size", unit))), Err(Illegible));
        }
        assert_eq!(whole("\u{feff}Größe".as_bytes()), "Größe");
        assert_eq!(legible(&whole(b"Gr\xf6\xdfe")), Err(Illegible));
        assert_eq!(whole(&[&[0xff; 4096][..], b"\xc3"].concat()), "\u{fffd}".repeat(4097));
        assert_eq!((whole(b""), whole(b"1")), (String::new(), "1".into()));
    }
}
