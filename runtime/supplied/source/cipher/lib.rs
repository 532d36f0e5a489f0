//! AES-128-GCM for the sealed folder, as two C functions that `std` can call.
#![no_std]

use core::slice;

use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit, Nonce, Tag};

const TAG: usize = 16;

fn nonce(number: u64) -> Nonce<<Aes128Gcm as aes_gcm::AeadCore>::NonceSize> {
    let mut nonce = Nonce::default();
    nonce[..8].copy_from_slice(&number.to_le_bytes());
    nonce
}

/// Encrypts a record in place, and writes its tag after it.
///
/// # Safety
/// `context` must have `context_length` bytes, and `record` must have `length` and a tag's more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn samovar_seal(
    key: &[u8; 16],
    number: u64,
    context: *const u8,
    context_length: usize,
    record: *mut u8,
    length: usize,
) {
    // SAFETY: the caller's promise.
    let (context, record) = unsafe {
        (
            slice::from_raw_parts(context, context_length),
            slice::from_raw_parts_mut(record, length + TAG),
        )
    };
    let (record, room) = record.split_at_mut(length);
    let tag =
        Aes128Gcm::new(key.into()).encrypt_inout_detached(&nonce(number), context, record.into());
    room.copy_from_slice(&tag.expect("a record is short"));
}

/// Decrypts a record in place if the tag after it is right, and returns whether it was.
///
/// # Safety
/// As for [`samovar_seal`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn samovar_open(
    key: &[u8; 16],
    number: u64,
    context: *const u8,
    context_length: usize,
    record: *mut u8,
    length: usize,
) -> bool {
    // SAFETY: the caller's promise.
    let (context, record) = unsafe {
        (
            slice::from_raw_parts(context, context_length),
            slice::from_raw_parts_mut(record, length + TAG),
        )
    };
    let (record, tag) = record.split_at_mut(length);
    let cipher = Aes128Gcm::new(key.into());
    Tag::try_from(&*tag).is_ok_and(|tag| {
        cipher.decrypt_inout_detached(&nonce(number), context, record.into(), &tag).is_ok()
    })
}

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn __rust_abort() -> !;
    }
    __rust_abort()
}
