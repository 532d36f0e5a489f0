//! An enclave's pages, whether planned from an ELF or read from a file.

use std::ops::Range;

use sgx_isa::{PageType, SecinfoFlags, Tcs};

use crate::Error;

/// The size of an enclave page.
pub const PAGE: u64 = 4096;

/// Everything that goes into MRENCLAVE. A heap takes no room here, however large.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The size of the enclave's address range, a power of two.
    pub size: u64,
    /// Pages in which the CPU saves one thread's state.
    pub ssa_frame_size: u32,
    /// The pages, in order. Addresses between regions are not mapped.
    pub regions: Vec<Region>,
}

/// Neighbouring pages that are alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// Offsets from the enclave's base, in whole pages.
    pub range: Range<u64>,
    /// Permissions and page type.
    pub flags: SecinfoFlags,
    /// What the pages hold.
    pub content: Content,
}

/// What pages hold at load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Bytes that are part of MRENCLAVE.
    Measured(Vec<u8>),
    /// Bytes that are not.
    Unmeasured(Vec<u8>),
    /// Zeros that are not: heap, stacks and state-save areas.
    Blank,
}

/// One thread's places, as offsets from the enclave's base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    /// Its thread control structure.
    pub tcs: u64,
    /// The first instruction of every entry.
    pub entry: u64,
    /// Its thread-local page, which GS points to.
    pub locals: u64,
    /// Its stack, which ends where that page begins.
    pub stack: Range<u64>,
}

impl Content {
    /// The bytes, if there are any but zeros.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Measured(bytes) | Self::Unmeasured(bytes) => Some(bytes),
            Self::Blank => None,
        }
    }
}

impl Region {
    /// Whether this is a thread control structure, which no code may touch.
    pub fn is_tcs(&self) -> bool {
        self.flags.page_type() == PageType::Tcs as u8
    }
}

impl Layout {
    /// The region that holds `offset`.
    pub fn region_at(&self, offset: u64) -> Option<&Region> {
        let index = self.regions.partition_point(|region| region.range.end <= offset);
        self.regions.get(index).filter(|region| region.range.contains(&offset))
    }

    /// The bytes from `offset` to the end of its region.
    pub fn bytes_from(&self, offset: u64) -> Option<&[u8]> {
        let region = self.region_at(offset)?;
        region.content.bytes()?.get(usize::try_from(offset - region.range.start).ok()?..)
    }

    /// The bytes of `range`, if one region holds them.
    pub fn bytes(&self, range: &Range<u64>) -> Option<&[u8]> {
        self.bytes_from(range.start)?
            .get(..usize::try_from(range.end.checked_sub(range.start)?).ok()?)
    }

    /// Bytes of memory that loading commits.
    pub fn committed(&self) -> u64 {
        self.regions.iter().map(|region| region.range.end - region.range.start).sum()
    }

    /// The threads, main one first, each checked as EENTER would check it.
    pub(crate) fn threads(&self) -> Result<Vec<Thread>, Error> {
        let threads = self.regions.iter().filter(|region| region.is_tcs());
        let threads: Option<Vec<_>> = threads.map(|region| self.thread(region)).collect();
        threads
            .filter(|threads| !threads.is_empty())
            .ok_or_else(|| Error::DamagedImage("a thread's pages are missing".into()))
    }

    fn thread(&self, region: &Region) -> Option<Thread> {
        let tcs = Tcs::try_copy_from(region.content.bytes()?)?;
        let with = |offset, access| self.region_at(offset).filter(|it| it.flags.contains(access));
        let read_write = SecinfoFlags::R | SecinfoFlags::W;
        let saved_state = u64::from(self.ssa_frame_size) * PAGE;
        with(tcs.oentry, SecinfoFlags::X)?;
        with(tcs.ogsbasgx, read_write).filter(|_| tcs.ogsbasgx.is_multiple_of(PAGE))?;
        with(tcs.ossa, read_write)
            .filter(|it| tcs.nssa > 0 && it.range.end - tcs.ossa >= saved_state)?;
        let stack = with(tcs.ogsbasgx.checked_sub(1)?, read_write)?.range.start..tcs.ogsbasgx;
        Some(Thread { tcs: region.range.start, entry: tcs.oentry, locals: tcs.ogsbasgx, stack })
    }
}
