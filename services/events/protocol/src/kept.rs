//! The sealed state that a node stores for a module, so that it outlasts a crash.
//!
//! ```text
//! "SEVK" | format (1) | salt (32) | a `Snapshot` in postcard, under AES-128-GCM | tag (16)
//! ```
//!
//! The deployer draws the module's key, and gives it only to instances that it has attested. Each
//! copy is sealed under a key of its own, which HKDF derives from that key and the header.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::manage::Snapshot;
use crate::{Cipher, Key, Sealer, decode};

const MAGIC: &[u8] = b"SEVK\x01";
const SALT: usize = 32;

/// The name under which a node stores one module's sealed state.
pub type Locker = [u8; 16];

/// Returns the locker that goes with a module's key. It tells nothing of the key.
pub fn locker(key: &Key) -> Locker {
    *key.derive(&[b"locker"])
}

/// Seals an encoded [`Snapshot`]. `salt` must be random.
pub fn seal(key: &Key, salt: [u8; SALT], snapshot: &[u8]) -> Vec<u8> {
    let mut sealed = [MAGIC, &salt].concat();
    sealer(key, &sealed).seal(&[0; 12], &[], snapshot, &mut sealed);
    sealed
}

/// Returns the snapshot, if it was sealed under this key and has not been changed.
pub fn open(key: &Key, sealed: &[u8]) -> Option<Snapshot> {
    let (header, rest) = sealed.split_at_checked(MAGIC.len() + SALT)?;
    let text: Zeroizing<_> = sealer(key, header).open(&[0; 12], &[], rest)?;
    Some(decode(&text)?.0)
}

fn sealer(key: &Key, header: &[u8]) -> Sealer {
    Sealer::new(Cipher::Aes, &Key(key.derive(&[header])))
}
