//! Memory that lasts as long as the process, so that no address into it can dangle.

use std::io;
use std::ops::Range;
use std::ptr;

use samovar_image::PAGE;

use super::check;

const LARGE: usize = 16 << 20;
const MOST_HELPERS: usize = 4;

/// A range of addresses that is never unmapped. Rust holds no reference into it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mapping {
    base: u64,
    len: u64,
}

impl Mapping {
    /// Reserves `len` bytes, a power of two, aligned to their own size and with no access.
    pub fn reserve(len: u64) -> io::Result<Self> {
        assert!(len.is_power_of_two() && len >= PAGE);
        let padded = len.checked_mul(2).and_then(|len| usize::try_from(len).ok());
        let padded = padded.ok_or(io::ErrorKind::OutOfMemory)?;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping, wherever the kernel likes.
        let start = unsafe { libc::mmap(ptr::null_mut(), padded, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { base: (start as u64).next_multiple_of(len), len })
    }

    /// Like [`reserve`](Self::reserve), but readable and writable.
    pub fn data(len: u64) -> io::Result<Self> {
        let mapping = Self::reserve(len)?;
        mapping.protect(&(0..len), libc::PROT_READ | libc::PROT_WRITE)?;
        Ok(mapping)
    }

    pub fn base(&self) -> u64 {
        self.base
    }

    pub fn addresses(&self) -> Range<u64> {
        self.base..self.base + self.len
    }

    pub fn protect(&self, range: &Range<u64>, access: i32) -> io::Result<()> {
        let (start, len) = self.span(range);
        // SAFETY: the pages are this mapping's own.
        check(unsafe { libc::mprotect(start, len, access) })
    }

    /// Makes `range` writable, fills its start with `bytes`, and backs all of it with ordinary
    /// pages at once. Enclave memory has no huge pages and no first-touch faults.
    pub fn commit(&self, range: &Range<u64>, bytes: &[u8]) -> io::Result<()> {
        let (start, len) = self.span(range);
        assert!(bytes.len() <= len);
        self.protect(range, libc::PROT_READ | libc::PROT_WRITE)?;
        // SAFETY: the pages are this mapping's own. It fails only where the kernel has no huge pages.
        unsafe { libc::madvise(start, len, libc::MADV_NOHUGEPAGE) };
        // The kernel takes a third of a second to clear a gigabyte, so other cores help.
        let cores = if len > LARGE {
            std::thread::available_parallelism().map_or(1, usize::from)
        } else {
            1
        };
        let each = (len.div_ceil(cores.min(MOST_HELPERS)) as u64).next_multiple_of(PAGE);
        std::thread::scope(|scope| {
            let mut rest = range.clone();
            while rest.end - rest.start > each {
                let part = rest.end - each..rest.end;
                if std::thread::Builder::new()
                    .spawn_scoped(scope, move || self.populate(&part))
                    .is_err()
                {
                    break;
                }
                rest.end -= each;
            }
            self.populate(&rest);
        });
        // SAFETY: the pages are this mapping's own, writable, and hold `bytes`.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), start.cast(), bytes.len()) };
        Ok(())
    }

    /// For writable pages that hold nothing yet.
    fn populate(&self, range: &Range<u64>) {
        let (start, len) = self.span(range);
        // SAFETY: the pages are this mapping's own, and writable.
        unsafe {
            if libc::madvise(start, len, libc::MADV_POPULATE_WRITE) != 0 {
                // Before Linux 5.14.
                start.cast::<u8>().write_bytes(0, len);
            }
        }
    }

    fn span(&self, range: &Range<u64>) -> (*mut libc::c_void, usize) {
        assert!(range.start <= range.end && range.end <= self.len);
        let len = usize::try_from(range.end - range.start).expect("it was mapped");
        ((self.base + range.start) as *mut _, len)
    }
}
