//! A file of records, with numbers in little-endian order:
//!
//! ```text
//! "samovar records 1\n"
//! length (4) | CRC-32 of the record (4) | CRC-32 of those eight bytes (4) | record      repeated
//! ```

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use samovar_abi::batch::{LARGEST_RECORD, RECORD_OVERHEAD};

const MAGIC: &[u8] = b"samovar records 1\n";
const HEADER: usize = 12;

/// A file of records, each with its length and a checksum.
pub struct RecordFile {
    writer: BufWriter<File>,
    /// Where each record starts, and then where the file ends.
    offsets: Vec<u64>,
    pub(super) is_dirty: bool,
}

fn header(len: u32, checksum: u32) -> [u8; HEADER] {
    let stated = [len, checksum].map(u32::to_le_bytes);
    let guard = crc32fast::hash(stated.as_flattened()).to_le_bytes();
    [stated[0], stated[1], guard].as_flattened().try_into().expect("three words")
}

/// Reads the next record, if it is whole.
fn read_record(mut from: impl Read, record: &mut Vec<u8>) -> io::Result<bool> {
    let mut read = || {
        let mut found = [0; HEADER];
        from.read_exact(&mut found)?;
        let [len, checksum] = [0, 1].map(|word| u32::from_le_bytes(found.as_chunks().0[word]));
        if found != header(len, checksum) || len as usize > LARGEST_RECORD + RECORD_OVERHEAD {
            return Ok(false);
        }
        record.resize(len as usize, 0);
        from.read_exact(record)?;
        Ok(crc32fast::hash(record) == checksum)
    };
    read().or_else(
        |it: io::Error| if it.kind() == ErrorKind::UnexpectedEof { Ok(false) } else { Err(it) },
    )
}

fn damaged(at: u64) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("it is damaged at byte {at}"))
}

impl RecordFile {
    /// An empty file, in place of any that is there.
    pub fn create(path: &Path) -> io::Result<Self> {
        File::create(path)?.write_all(MAGIC)?;
        Ok(Self { is_dirty: true, ..Self::open(path)?.0 })
    }

    /// A crash can leave the last records unfinished. They are moved to a file beside it, whose
    /// path is returned. Damage with a whole record after it is an error, and changes nothing.
    pub fn open(path: &Path) -> io::Result<(Self, Option<PathBuf>)> {
        Self::open_with(path, cut_tail)
    }

    /// Opens a file that was written whole, so that an unfinished record is damage too.
    pub(super) fn open_whole(path: &Path) -> io::Result<(Self, Option<PathBuf>)> {
        Self::open_with(path, |_, _, end| Err(damaged(end)))
    }

    fn open_with(
        path: &Path,
        cut_tail: fn(&File, &Path, u64) -> io::Result<PathBuf>,
    ) -> io::Result<(Self, Option<PathBuf>)> {
        let file = OpenOptions::new().read(true).append(true).open(path)?;
        let (mut reader, mut magic) = (BufReader::new(&file), Vec::new());
        reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            let cause = "it is not a file of records in format 1";
            return Err(io::Error::new(ErrorKind::InvalidData, cause));
        }
        let (mut end, mut record) = (MAGIC.len() as u64, Vec::new());
        let mut offsets = vec![end];
        while read_record(&mut reader, &mut record)? {
            end += (HEADER + record.len()) as u64;
            offsets.push(end);
        }
        let torn =
            (file.metadata()?.len() > end).then(|| cut_tail(&file, path, end)).transpose()?;
        // What the last process wrote may not have reached the disk, and is about to be believed.
        file.sync_data()?;
        Ok((Self { writer: BufWriter::new(file), offsets, is_dirty: false }, torn))
    }

    /// How many records the file holds.
    pub fn records(&self) -> u64 {
        self.offsets.len() as u64 - 1
    }

    pub(super) fn append(&mut self, record: &[u8]) -> io::Result<()> {
        let len = Some(record.len()).filter(|len| *len <= LARGEST_RECORD + RECORD_OVERHEAD);
        let len = len.and_then(|it| it.try_into().ok()).ok_or(ErrorKind::FileTooLarge)?;
        self.is_dirty = true;
        self.writer.write_all(&header(len, crc32fast::hash(record)))?;
        self.writer.write_all(record)?;
        self.offsets.push(self.offsets[self.offsets.len() - 1] + (HEADER + record.len()) as u64);
        Ok(())
    }

    /// Replaces `record` with the one at `index`, counted from 0.
    pub fn read(&mut self, index: u64, record: &mut Vec<u8>) -> io::Result<()> {
        self.writer.flush()?;
        let index = usize::try_from(index).map_err(io::Error::other)?;
        let (start, end) = (self.offsets[index], self.offsets[index + 1]);
        let mut stored = vec![0; usize::try_from(end - start).map_err(io::Error::other)?];
        self.writer.get_ref().read_exact_at(&mut stored, start)?;
        read_record(&stored[..], record)?.then_some(()).ok_or_else(|| damaged(start))
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_dirty) {
            self.writer.flush()?;
            self.writer.get_ref().sync_data()?;
        }
        Ok(())
    }
}

fn cut_tail(file: &File, path: &Path, end: u64) -> io::Result<PathBuf> {
    let mut tail =
        vec![0; usize::try_from(file.metadata()?.len() - end).map_err(io::Error::other)?];
    file.read_exact_at(&mut tail, end)?;
    let mut record = Vec::new();
    if (1..tail.len()).any(|at| read_record(&tail[at..], &mut record).unwrap_or(false)) {
        return Err(damaged(end));
    }
    let kept = path.with_extension("torn");
    OpenOptions::new().create(true).append(true).open(&kept)?.write_all(&tail)?;
    file.set_len(end)?;
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const RECORDS: [&[u8]; 3] = [b"first", b"", b"the third"];

    fn stored(folder: &Path) -> (PathBuf, Vec<u8>) {
        let path = folder.join("log");
        let mut file = RecordFile::create(&path).unwrap();
        RECORDS.iter().for_each(|record| file.append(record).unwrap());
        file.sync().unwrap();
        (path.clone(), fs::read(path).unwrap())
    }

    fn all(file: &mut RecordFile) -> Vec<Vec<u8>> {
        let mut record = Vec::new();
        (0..file.records())
            .map(|it| file.read(it, &mut record).map(|()| record.clone()).unwrap())
            .collect()
    }

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_records_and_can_grow_again() {
        let folder = tempfile::tempdir().unwrap();
        let (path, bytes) = stored(folder.path());
        for len in MAGIC.len()..=bytes.len() {
            fs::write(&path, &bytes[..len]).unwrap();
            let whole = [35, 47, 68].iter().filter(|end| **end <= len).count();
            let (mut file, _) = RecordFile::open(&path).unwrap();
            file.append(b"next").and_then(|()| file.sync()).unwrap();
            let (mut file, torn) = RecordFile::open(&path).unwrap();
            assert_eq!(
                (all(&mut file), torn),
                (
                    [&RECORDS[..whole], &[b"next"]].concat().iter().map(|it| it.to_vec()).collect(),
                    None
                )
            );
        }
    }

    #[test]
    fn damage_before_the_last_record_is_an_error_and_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (path, bytes) = stored(folder.path());
        for at in 0..47 {
            let mut altered = bytes.clone();
            altered[at] ^= 4;
            fs::write(&path, &altered).unwrap();
            assert_eq!(
                RecordFile::open(&path).err().map(|it| it.kind()),
                Some(ErrorKind::InvalidData)
            );
            assert_eq!(fs::read(&path).unwrap(), altered);
        }
    }

    #[test]
    fn format_1_opens() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(
            &path,
            b"samovar records 1\n\x03\x00\x00\x00\xc2\x41\x24\x35\x75\x3c\xea\xe1\x61bc",
        )
        .unwrap();
        assert_eq!(all(&mut RecordFile::open(&path).unwrap().0), [b"abc"]);
    }
}
