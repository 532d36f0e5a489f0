//! Large buffers of secrets.

use std::ops::{Deref, DerefMut};

/// Bytes that are wiped when dropped. `Zeroizing` wipes a byte at a time, which is too slow for mail.
#[derive(Default)]
pub struct Wiped(Box<[u8]>);

impl Wiped {
    /// That many zeros.
    pub fn zeros(len: usize) -> Self {
        Self(vec![0; len].into())
    }
}

impl From<&[u8]> for Wiped {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl Deref for Wiped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Wiped {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for Wiped {
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(&*self.0);
    }
}
