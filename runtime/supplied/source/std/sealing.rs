//! The keys and the cipher of the sealed folder.

use super::portable::files::{KeyName, Platform, TAG};
use super::portable::wire::{Answer, Request};
use crate::io::{self, ErrorKind};
use crate::os::fortanix_sgx::arch::{Align16, Align128, Align512, egetkey, ereport};

// These are in `source/cipher`, as `std` cannot depend on other crates.
unsafe extern "C" {
    fn samovar_seal(
        key: &[u8; 16],
        nonce: u64,
        context: *const u8,
        context_length: usize,
        record: *mut u8,
        length: usize,
    );
    fn samovar_open(
        key: &[u8; 16],
        nonce: u64,
        context: *const u8,
        context_length: usize,
        record: *mut u8,
        length: usize,
    ) -> bool;
}

/// The MRSIGNER of Samovar's built-in key, which is public.
const BUILT_IN_SIGNER: [u8; 32] = include!("built-in-signer");

// The offsets are those of REPORT and KEYREQUEST in Intel's manual.
const REPORT_CPUSVN: usize = 0;
const REPORT_FLAGS: usize = 48;
const REPORT_MRSIGNER: usize = 128;
const REPORT_ISVSVN: usize = 258;
const DEBUG_FLAG: u8 = 2;
const SEAL_KEY: u8 = 4;
const NEWER_CPUSVN: u32 = 32;
const NEWER_ISVSVN: u32 = 64;

pub struct Enclave;

pub struct Key(Align16<[u8; 16]>);

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: the reference is valid to write.
        unsafe { (&raw mut self.0.0).write_volatile([0; 16]) };
    }
}

fn report() -> [u8; 432] {
    ereport(&Align512([0; 512]), &Align128([0; 64])).0
}

impl Platform for Enclave {
    type Key = Key;

    fn ask(&self, request: Request<'_>) -> io::Result<Answer> {
        super::host::ask(request)
    }

    fn new_key_name(&self) -> io::Result<KeyName> {
        let (report, mut name) = (report(), [0; _]);
        name[..2].copy_from_slice(&report[REPORT_ISVSVN..][..2]);
        name[2..18].copy_from_slice(&report[REPORT_CPUSVN..][..16]);
        crate::sys::random::fill_bytes(&mut name[18..]);
        Ok(name)
    }

    fn key(&self, name: &KeyName, to_signer: bool) -> io::Result<Key> {
        let report = report();
        // A debug enclave has no secrets to lose, and `samovar cargo run` signs with the built-in key.
        if to_signer
            && report[REPORT_MRSIGNER..][..32] == BUILT_IN_SIGNER
            && report[REPORT_FLAGS] & DEBUG_FLAG == 0
        {
            let why = "the sealed folder is sealed to the signer, and anyone can sign with the built-in key; \
                       give `samovar sign` a --key of your own";
            return Err(io::Error::new(ErrorKind::PermissionDenied, why));
        }
        let mut request = Align512([0; 512]);
        request.0[0] = SEAL_KEY;
        request.0[2] = if to_signer { 2 } else { 1 };
        request.0[4..6].copy_from_slice(&name[..2]);
        request.0[8..24].copy_from_slice(&name[2..18]);
        // The key depends on every attribute flag, among them debugging, and on no bit of XFRM.
        request.0[24..32].fill(0xff);
        request.0[40..72].copy_from_slice(&name[18..]);
        // The host chooses the name in a header. Without this it could make the enclave derive a
        // key that the program uses for something else.
        request.0[40..48].copy_from_slice(b"folder-1");
        request.0[72..76].fill(0xff);
        egetkey(&request).map(Key).map_err(|code| {
            let why = match code {
                NEWER_ISVSVN => "a later security version of the program wrote the sealed folder; run that one",
                NEWER_CPUSVN => "the sealed folder was written under newer microcode, or on another machine; update this one",
                _ => "the CPU gives no key for the sealed folder; restore it from a backup",
            };
            io::Error::new(ErrorKind::InvalidData, why)
        })
    }

    fn seal(&self, key: &Key, nonce: u64, context: &[u8], record: &mut Vec<u8>) {
        let length = record.len();
        record.resize(length + TAG, 0);
        // SAFETY: the record has `length` bytes, and then room for the tag.
        unsafe {
            samovar_seal(
                &key.0.0,
                nonce,
                context.as_ptr(),
                context.len(),
                record.as_mut_ptr(),
                length,
            )
        }
    }

    fn open(&self, key: &Key, nonce: u64, context: &[u8], record: &mut Vec<u8>) -> bool {
        let Some(length) = record.len().checked_sub(TAG) else { return false };
        // SAFETY: the record has `length` bytes, and then the tag.
        let is_right = unsafe {
            samovar_open(
                &key.0.0,
                nonce,
                context.as_ptr(),
                context.len(),
                record.as_mut_ptr(),
                length,
            )
        };
        record.truncate(length);
        is_right
    }
}
