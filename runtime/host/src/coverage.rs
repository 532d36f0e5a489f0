//! Writing what an image that was built with `-Cinstrument-coverage` has counted.
//!
//! An enclave has no file to write to, so the simulator reads the counters from its memory. The file
//! is a raw profile of version 10, as `InstrProfData.inc` of LLVM 19 to 22 lays it out.

use std::path::PathBuf;
use std::{env, fs, io, process};

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use samovar_image::Image;

use crate::Platform;

const MAGIC: u64 = u64::from_be_bytes(*b"\xfflprofr\x81");
const VERSION: u64 = 10;
/// The size of the record of one function.
const RECORD: u64 = 64;
const LAST_KIND_OF_VALUE: u64 = 2;

/// Does nothing for an image that counts nothing.
pub(crate) fn write(image: &Image, platform: &dyn Platform) -> io::Result<()> {
    let Some(profile) = raw_profile(image, platform) else { return Ok(()) };
    let path = path(image);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, profile)
}

fn raw_profile(image: &Image, platform: &dyn Platform) -> Option<Vec<u8>> {
    let elf = ElfFile64::<LittleEndian>::parse(image.elf()?).ok()?;
    let [records, counters, names] =
        ["data", "cnts", "names"].map(|it| elf.section_by_name(&format!("__llvm_prf_{it}")));
    let (records, counters, names) = (records?, counters?, names?);
    let counted = (0..counters.size() / 8).map(|it| platform.peek(counters.address() + 8 * it));
    let Some(counted) = counted.collect::<Option<Vec<_>>>() else {
        crate::warn(format_args!(
            "hardware hides the counters of coverage; run the tests on `sim`"
        ));
        return None;
    };
    // The records point at their counters by distance. There are no build ids, bitmaps or tables.
    let distance = counters.address().wrapping_sub(records.address());
    let header = [
        MAGIC,
        VERSION,
        0,
        records.size() / RECORD,
        0,
        counted.len() as u64,
        0,
        0,
        0,
        names.size(),
        distance,
        0,
        names.address(),
        0,
        0,
        LAST_KIND_OF_VALUE,
    ];
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
    let mut profile =
        [&words(&header), records.data().ok()?, &words(&counted), names.data().ok()?].concat();
    profile.resize(profile.len().next_multiple_of(8), 0);
    Some(profile)
}

/// LLVM merges the runs that share a `%m`. Here each run gets a file of its own.
fn path(image: &Image) -> PathBuf {
    let pattern = env::var("LLVM_PROFILE_FILE").unwrap_or("default_%m.profraw".into());
    let mut parts = pattern.split('%');
    let start = parts.next().unwrap_or_default().to_owned();
    let expand = |path: String, part: &str| match part
        .trim_start_matches(|it: char| it.is_ascii_digit())
        .split_at_checked(1)
    {
        Some(("p", rest)) => format!("{path}{}{rest}", process::id()),
        Some(("m", rest)) => {
            format!("{path}{}_{}{rest}", hex::encode(&image.mrenclave()[..8]), process::id())
        }
        _ => format!("{path}%{part}"),
    };
    parts.fold(start, expand).into()
}
