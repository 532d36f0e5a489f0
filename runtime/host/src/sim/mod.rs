//! The simulator: the image's own machine code, run directly on ordinary memory.
#![allow(unsafe_code)]

mod debugger;
mod enter;
mod faults;
mod leaves;
mod patch;
mod sampler;
mod traps;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use samovar_image::{Image, Region, Thread};
use samovar_quoting::{Quoter, Simulated};
use sgx_isa::SecinfoFlags;

pub(crate) use enter::imitate_round_trip;
pub use leaves::Leaves;
pub(crate) use sampler::{Next, Probe, Repeated, sampled};

use crate::os::{self, Mapping};
use crate::{Error, Fault, FaultKind, Gate, PanicSink, Platform, Registers};

pub(crate) struct Simulator {
    memory: Mapping,
    /// Offsets of the pages that hold data.
    writable: Vec<Range<u64>>,
    threads: Vec<Tcs>,
    trap_cpuid: bool,
}

/// On a cache line of its own, as every entry writes to it.
#[repr(align(128))]
struct Tcs {
    places: Thread,
    busy: AtomicBool,
}

impl Simulator {
    pub fn load(image: &Image) -> Result<Self, Error> {
        let layout = image.layout();
        os::check_memory(layout.committed())?;
        let memory = Mapping::reserve(layout.size).map_err(Error::os("map the enclave"))?;
        let patches = patch::patches(image);
        for region in &layout.regions {
            let mut bytes = region.content.bytes().unwrap_or_default().to_vec();
            patches.iter().for_each(|patch| patch.apply(region.range.start, &mut bytes));
            (memory.commit(&region.range, &bytes))
                .and_then(|()| memory.protect(&region.range, access(region)))
                .map_err(Error::os("commit the enclave's memory"))?;
        }
        faults::install_handlers();
        if let Err(cause) = traps::forbid_system_calls(memory.addresses()) {
            crate::warn(format_args!("SYSCALL in the enclave cannot be trapped here ({cause})"));
        }
        if let Some(elf) = image.elf().filter(|_| debugger::is_attached()) {
            debugger::announce(elf, memory.base());
        }
        let has_cpuid = image.survey().illegal.iter().any(|it| it.name == "CPUID");
        // Asking for no trap changes nothing, and fails where there can be none.
        let trap_cpuid = has_cpuid && traps::set_cpuid_trapping(false);
        if has_cpuid && !trap_cpuid {
            crate::warn(format_args!(
                "the image has CPUID, which faults on SGX and cannot be trapped here; `samovar inspect` says where"
            ));
        }
        leaves::register(image, memory.base(), trap_cpuid);
        let writable = layout.regions.iter().filter(|it| it.flags.contains(SecinfoFlags::W));
        let tcs = |places: &Thread| Tcs { places: places.clone(), busy: AtomicBool::new(false) };
        Ok(Self {
            memory,
            writable: writable.map(|region| region.range.clone()).collect(),
            threads: image.threads().iter().map(tcs).collect(),
            trap_cpuid,
        })
    }
}

/// A TCS has no permissions, so enclave code that touches one faults, as on hardware.
fn access(region: &Region) -> i32 {
    [
        (SecinfoFlags::R, libc::PROT_READ),
        (SecinfoFlags::W, libc::PROT_WRITE),
        (SecinfoFlags::X, libc::PROT_EXEC),
    ]
    .into_iter()
    .filter(|(flag, _)| region.flags.contains(*flag))
    .fold(libc::PROT_NONE, |all, (_, bit)| all | bit)
}

impl Platform for Simulator {
    fn base(&self) -> u64 {
        self.memory.base()
    }

    fn gate(&self, thread: usize) -> Result<Box<dyn Gate + '_>, Error> {
        faults::give_thread_a_handler_stack().map_err(Error::os("make a signal stack"))?;
        if self.trap_cpuid {
            traps::set_cpuid_trapping(true);
        }
        Ok(Box::new(SimGate { memory: self.memory, tcs: &self.threads[thread] }))
    }

    fn quoter(&self) -> Box<dyn Quoter> {
        Box::new(Simulated)
    }

    fn allows_rdtsc(&self) -> bool {
        true
    }

    fn written(&self, range: Range<u64>) -> Option<Range<u64>> {
        self.writable.iter().find(|it| it.start <= range.start && range.end <= it.end)?;
        // SAFETY: an aligned word in pages that stay readable for the life of the process.
        let is_written =
            |word: &u64| unsafe { ((self.base() + word * 8) as *const u64).read_volatile() } != 0;
        let mut words = range.start.div_ceil(8)..range.end / 8;
        let Some(first) = words.find(is_written) else { return Some(0..0) };
        Some(first * 8..words.rfind(is_written).unwrap_or(first) * 8 + 8)
    }

    fn is_transparent(&self) -> bool {
        true
    }

    fn peek(&self, offset: u64) -> Option<u64> {
        let range = self.writable.get(self.writable.partition_point(|it| it.end <= offset))?;
        (range.contains(&offset) && offset.is_multiple_of(8)).then(|| {
            // SAFETY: an aligned word in pages that stay readable for the life of the process.
            unsafe { ((self.base() + offset) as *const u64).read_volatile() }
        })
    }
}

struct SimGate<'a> {
    memory: Mapping,
    tcs: &'a Tcs,
}

impl Gate for SimGate<'_> {
    fn enter(
        &mut self,
        registers: Registers,
        panics: &mut dyn PanicSink,
    ) -> Result<Registers, Fault> {
        if self.tcs.busy.swap(true, Ordering::Acquire) {
            return Err(Fault { kind: FaultKind::BusyTcs, place: None });
        }
        // SAFETY: the image is loaded there, and this thread alone holds the TCS. After a fault
        // the TCS stays busy, as on hardware, where its one state-save area is then full.
        let exit = unsafe { enter::enter(&self.memory, &self.tcs.places, registers, panics) }?;
        self.tcs.busy.store(false, Ordering::Release);
        Ok(exit)
    }
}
