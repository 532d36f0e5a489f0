//! The SGXS format: the loading instructions in order, just as the CPU hashes them.

use std::io::{self, BufWriter, Write};

use sgx_isa::{PageType, SecinfoFlags};
use sgxs::sgxs::{
    Meas, MeasEAdd, MeasECreate, PageChunk, PageReader, SecinfoTruncated, SgxsRead, SgxsWrite,
};
use sha2::{Digest, Sha256};

use crate::settings::LARGEST_ENCLAVE;
use crate::{Content, Error, Layout, PAGE, Region};

/// How every SGXS file starts.
pub(crate) const MAGIC: &[u8; 8] = b"ECREATE\0";

const PAGE_LEN: usize = 4096;

impl Layout {
    /// MRENCLAVE.
    pub fn measure(&self) -> [u8; 32] {
        struct Hashing(Sha256);
        impl Write for Hashing {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.update(bytes);
                Ok(bytes.len())
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let mut hashing = Hashing(Sha256::new());
        self.stream(&mut hashing, PageChunk::Skipped).expect("hashing cannot fail");
        hashing.0.finalize().into()
    }

    /// Writes the SGXS file.
    pub fn write_sgxs(&self, out: impl Write) -> io::Result<()> {
        self.stream(out, PageChunk::Included)
    }

    fn stream(&self, out: impl Write, unmeasured: PageChunk) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let create = MeasECreate { ssaframesize: self.ssa_frame_size, size: self.size };
        out.write_meas(&Meas::ECreate(create)).map_err(io::Error::other)?;
        for region in &self.regions {
            let (bytes, chunk) = match &region.content {
                Content::Measured(bytes) => (&bytes[..], PageChunk::IncludedMeasured),
                Content::Unmeasured(bytes) => (&bytes[..], unmeasured),
                Content::Blank => (&[][..], PageChunk::Skipped),
            };
            let mut pages = bytes.chunks(PAGE_LEN);
            for offset in region.range.clone().step_by(PAGE_LEN) {
                let mut page = pages.next().unwrap_or_default();
                out.write_page(
                    (&mut page, [chunk; 16]),
                    offset,
                    SecinfoTruncated { flags: region.flags },
                )
                .map_err(io::Error::other)?;
            }
        }
        out.flush()
    }

    /// Reads an SGXS file, refusing what ECREATE, EADD or Linux's driver would refuse.
    pub fn read_sgxs(bytes: &[u8]) -> Result<Self, Error> {
        let mut records = Exact { rest: bytes, scratch: Vec::new() };
        let (info, mut pages) = PageReader::new(&mut records).map_err(unreadable)?;
        let MeasECreate { size, ssaframesize } = info.ecreate;
        if !size.is_power_of_two() || size > LARGEST_ENCLAVE || ssaframesize == 0 {
            return Err(damaged("its size is impossible"));
        }
        let mut layout = Self { size, ssa_frame_size: ssaframesize, regions: Vec::new() };
        while let Some((add, measured, page)) = pages.read_page().map_err(unreadable)? {
            let content = match measured.0 {
                u16::MAX => Content::Measured(page.to_vec()),
                0 if page == [0; PAGE_LEN] => Content::Blank,
                0 => Content::Unmeasured(page.to_vec()),
                _ => return Err(damaged("a page is measured only in part")),
            };
            layout.add_page(add, content)?;
        }
        Ok(layout)
    }

    fn add_page(&mut self, add: MeasEAdd, content: Content) -> Result<(), Error> {
        let (offset, flags) = (add.offset, add.secinfo.flags);
        let access = flags & (SecinfoFlags::R | SecinfoFlags::W | SecinfoFlags::X);
        let is_tcs = flags == PageType::Tcs.into();
        let write_only = access.contains(SecinfoFlags::W) && !access.contains(SecinfoFlags::R);
        if offset >= self.size || write_only || !(is_tcs || flags == access | PageType::Reg.into())
        {
            return Err(damaged("a page has an impossible place or type"));
        }
        if let Some(last) = self.regions.last_mut()
            && (last.range.end, last.flags) == (offset, flags)
            && !is_tcs
            && append(&mut last.content, &content)
        {
            last.range.end += PAGE;
        } else {
            self.regions.push(Region { range: offset..offset + PAGE, flags, content });
        }
        Ok(())
    }
}

/// Adds `page` to `region` if they are of one kind.
fn append(region: &mut Content, page: &Content) -> bool {
    match (region, page) {
        (Content::Measured(all), Content::Measured(page))
        | (Content::Unmeasured(all), Content::Unmeasured(page)) => all.extend(page),
        (Content::Blank, Content::Blank) => {}
        _ => return false,
    }
    true
}

fn damaged(cause: &str) -> Error {
    Error::DamagedImage(cause.to_owned())
}

fn unreadable<E>(_: E) -> Error {
    damaged("a record is cut short, altered or out of order")
}

/// Refuses a record with reserved bytes set. The `sgxs` crate drops those, and damage there would
/// pass unseen, though MRENCLAVE is then not the file's SHA-256.
struct Exact<'a> {
    rest: &'a [u8],
    scratch: Vec<u8>,
}

impl SgxsRead for Exact<'_> {
    fn read_meas(&mut self) -> sgxs::sgxs::Result<Option<Meas>> {
        let before = self.rest;
        let Some(record) = self.rest.read_meas()? else { return Ok(None) };
        self.scratch.clear();
        self.scratch.write_meas(&record)?;
        if !before.starts_with(&self.scratch) {
            return Err(io::Error::from(io::ErrorKind::InvalidData).into());
        }
        Ok(Some(record))
    }
}
