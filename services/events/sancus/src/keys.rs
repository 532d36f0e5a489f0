//! Sancus's keys: a node's gives each vendor's, and that gives each module's.

use std::ops::Range;

use samovar_spongent::Wrap128;
use zeroize::Zeroizing;

/// Where a module is. Its entry point is the start of its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Its code and constants.
    pub text: Range<u16>,
    /// What only it can read and write.
    pub data: Range<u16>,
}

impl Layout {
    /// The start and the end of its text, and then of its data, as they are measured.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { text, data } = self;
        [text.start, text.end, data.start, data.end].map(u16::to_le_bytes).concat()
    }

    /// What a module with this text is known by.
    pub fn identity(&self, text: &[u8]) -> Vec<u8> {
        [text, &self.to_bytes()].concat()
    }
}

/// The key that a node's owner gives to a vendor.
pub fn vendor_key(node_key: &[u8; 16], vendor: u16) -> Zeroizing<[u8; 16]> {
    of_vendor(&Wrap128::new(node_key), vendor)
}

pub(crate) fn of_vendor(node_key: &Wrap128, vendor: u16) -> Zeroizing<[u8; 16]> {
    node_key.mac(&vendor.to_le_bytes()).into()
}

/// The key of the module with this [identity](Layout::identity).
pub fn module_key(vendor_key: &[u8; 16], identity: &[u8]) -> Zeroizing<[u8; 16]> {
    Wrap128::new(vendor_key).mac(identity).into()
}

/// What one module expects of another's identity.
pub fn hash(identity: &[u8]) -> [u8; 16] {
    Wrap128::new(&[0; 16]).mac(identity)
}
