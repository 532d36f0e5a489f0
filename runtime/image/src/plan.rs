//! Laying an ELF out as pages, so that MRENCLAVE equals that of Fortanix's `ftxsgx-elf2sgxs`.
//!
//! ```text
//! segments | heap | for each thread: guard (unmapped), stack, locals, TCS, state-save area
//! ```

use std::ops::Range;

use sgx_isa::{PageType, SecinfoFlags, Tcs};

use crate::elf::{Elf, Segment};
use crate::settings::LARGEST_ENCLAVE;
use crate::{Content, Error, Layout, PAGE, Region, Settings, Size};

const STACK_GUARD: u64 = 0x10000;
const NOP: u8 = 0x90;

impl Layout {
    /// Lays out an ELF, with no signature.
    pub fn from_elf(elf: &[u8], settings: Settings) -> Result<Self, Error> {
        plan(&Elf::parse(elf)?, settings)
    }
}

fn plan(elf: &Elf, settings: Settings) -> Result<Layout, Error> {
    let settings = settings.checked()?;
    let program_end = elf.segments.iter().map(|segment| segment.range.end).max().unwrap_or(0);
    let heap = program_end.next_multiple_of(PAGE);
    let heap = heap..heap + settings.heap_size;
    let per_thread =
        STACK_GUARD + settings.stack_size + (2 + u64::from(settings.ssa_frame_size)) * PAGE;
    let end = heap.end + u64::from(settings.threads) * per_thread;
    if end > LARGEST_ENCLAVE {
        return Err(Error::Settings(format!(
            "the enclave would take {}, and no CPU holds over {}; lower heap-size, stack-size or threads",
            Size(end),
            Size(LARGEST_ENCLAVE)
        )));
    }

    let mut regions = program(elf, &heap, end, settings.debug)?;
    regions.push(data(heap.clone(), Content::Blank));
    let entry = elf.symbol("sgx_entry")?.start;
    for index in 0..u64::from(settings.threads) {
        regions.extend(thread(heap.end + index * per_thread, index > 0, entry, &settings));
    }
    Ok(Layout { size: end.next_power_of_two(), ssa_frame_size: settings.ssa_frame_size, regions })
}

/// The ELF's segments, with the values that `std` leaves to the signer filled in.
fn program(elf: &Elf, heap: &Range<u64>, end: u64, debug: bool) -> Result<Vec<Region>, Error> {
    // The Linux entry point, which only prints an error. Its system calls are illegal inside.
    let linux_only = elf.section(".text_no_sgx").ok();
    let mut regions = Vec::<Region>::new();
    for segment in &elf.segments {
        let region = segment_pages(segment, linux_only.as_ref())?;
        if regions.last().is_some_and(|last| last.range.end > region.range.start) {
            return Err(Error::DamagedElf("two segments share a page".into()));
        }
        // LVI can turn a loaded pointer into 0, so offset 0 must not be code.
        if region.range.start == 0 && region.flags.contains(SecinfoFlags::X) {
            return Err(Error::UnsupportedElf(
                "its first page is code; link it as rustc does".into(),
            ));
        }
        regions.extend(Some(region).filter(|region| !region.range.is_empty()));
    }

    fill(&mut regions, elf, "DEBUG", &[debug.into()])?;
    let mut set = |name, value: u64| fill(&mut regions, elf, name, &value.to_le_bytes());
    set("ENCLAVE_SIZE", end.next_power_of_two())?;
    set("CFGDATA_BASE", end)?;
    set("RELA", elf.relocations.0)?;
    set("RELACOUNT", elf.relocations.1)?;
    for (start, len, range) in [
        ("HEAP_BASE", "HEAP_SIZE", heap.clone()),
        ("TEXT_BASE", "TEXT_SIZE", elf.section(".text")?),
        ("EH_FRM_OFFSET", "EH_FRM_LEN", elf.section(".eh_frame")?),
        ("EH_FRM_HDR_OFFSET", "EH_FRM_HDR_LEN", elf.section(".eh_frame_hdr")?),
    ] {
        set(start, range.start)?;
        set(len, range.end - range.start)?;
    }
    Ok(regions)
}

fn segment_pages(segment: &Segment, remove: Option<&Range<u64>>) -> Result<Region, Error> {
    let Range { start, mut end } = segment.range;
    let base = start - start % PAGE;
    let at = |address: u64| index(address - base);
    let mut bytes = zeros(at(end.next_multiple_of(PAGE)))?;
    bytes[at(start)..][..segment.data.len()].copy_from_slice(segment.data);
    match remove.filter(|remove| start <= remove.start && remove.end <= end) {
        Some(remove) if remove.end == end => end = remove.start,
        Some(remove) => bytes[at(remove.start)..at(remove.end)].fill(NOP),
        None => {}
    }
    bytes.truncate(at(end));
    let end = end.next_multiple_of(PAGE);
    bytes.resize(at(end), 0);
    let flags = segment.access | PageType::Reg.into();
    Ok(Region { range: base..end, flags, content: Content::Measured(bytes) })
}

/// A small file can declare gigabytes. `vec!` leaves them untouched, but aborts if it is refused.
fn zeros(len: usize) -> Result<Vec<u8>, Error> {
    let mut trial = Vec::<u8>::new();
    trial.try_reserve_exact(len).map_err(|_| Error::Memory(Size(len as u64)))?;
    drop(std::hint::black_box(trial));
    Ok(vec![0; len])
}

fn fill(regions: &mut [Region], elf: &Elf, name: &str, value: &[u8]) -> Result<(), Error> {
    let symbol = elf.symbol(name)?;
    let place = regions.iter_mut().find_map(|Region { range, content, .. }| {
        let Content::Measured(bytes) = content else { return None };
        bytes
            .get_mut(index(symbol.start.checked_sub(range.start)?)..index(symbol.end - range.start))
    });
    let place = place.filter(|place| place.len() == value.len());
    place.ok_or_else(|| Error::DamagedElf(format!("{name} is misplaced")))?.copy_from_slice(value);
    Ok(())
}

fn thread(start: u64, secondary: bool, entry: u64, settings: &Settings) -> [Region; 4] {
    let stack = start + STACK_GUARD;
    let locals = stack + settings.stack_size;
    let (tcs, saved_state) = (locals + PAGE, locals + 2 * PAGE);

    // `std`'s entry code finds its stack, and learns if it is the main thread, from these words.
    let mut locals_page = [locals, secondary.into()].map(u64::to_le_bytes).concat();
    locals_page.resize(index(PAGE), 0);
    let control = Tcs {
        ossa: saved_state,
        nssa: 1,
        oentry: entry,
        ofsbasgx: locals,
        ogsbasgx: locals,
        fslimit: 0xfff,
        gslimit: 0xfff,
        ..Tcs::default()
    };
    [
        data(stack..locals, Content::Blank),
        data(locals..tcs, Content::Measured(locals_page)),
        Region {
            range: tcs..saved_state,
            flags: PageType::Tcs.into(),
            content: Content::Measured(AsRef::<[u8]>::as_ref(&control).to_vec()),
        },
        data(saved_state..saved_state + u64::from(settings.ssa_frame_size) * PAGE, Content::Blank),
    ]
}

fn data(range: Range<u64>, content: Content) -> Region {
    Region { range, flags: SecinfoFlags::R | SecinfoFlags::W | PageType::Reg.into(), content }
}

#[allow(clippy::cast_possible_truncation, reason = "SGX exists only on 64-bit machines")]
fn index(offset: u64) -> usize {
    offset as usize
}
