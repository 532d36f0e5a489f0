//! EREPORT and EGETKEY: their operands, as the manual checks them. The keys are the
//! [`Machine`]'s, whose file is first opened when an enclave runs one of the two.

use std::cell::Cell;
use std::io::{self, Write};
use std::ops::Range;
use std::ptr;
use std::sync::{PoisonError, RwLock};

use libc::{REG_EFL, REG_RAX, REG_RBX, REG_RCX, REG_RDX};
use samovar_image::Image;
use samovar_sim_cpu::{KeyError, Machine, Secs};
use serde::{Deserialize, Serialize};
use sgx_isa::{Enclu, Keyrequest, Report, SecinfoFlags, Targetinfo};

use super::faults::Context;
use super::traps;

/// CF, PF, AF, ZF, SF and OF.
const STATUS_FLAGS: u64 = 0x8d5;
const ZERO_FLAG: u64 = 0x40;

/// Enclaves are never unloaded.
static LOADED: RwLock<Vec<Loaded>> = RwLock::new(Vec::new());

thread_local! {
    static RUN: Cell<Leaves> = const { Cell::new(Leaves { reports: 0, keys: 0 }) };
}

/// How often each of the two instructions ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaves {
    /// The EREPORTs.
    pub reports: u64,
    /// The EGETKEYs.
    pub keys: u64,
}

impl Leaves {
    /// Those of the calling thread, since it last asked.
    pub(crate) fn take() -> Self {
        RUN.take()
    }
}

impl std::ops::AddAssign for Leaves {
    fn add_assign(&mut self, other: Self) {
        self.reports += other.reports;
        self.keys += other.keys;
    }
}

struct Loaded {
    base: u64,
    secs: Secs,
    /// Addresses, and what the enclave may do there. A TCS allows nothing.
    pages: Vec<(Range<u64>, SecinfoFlags)>,
    trap_cpuid: bool,
}

/// Makes known an image that has been loaded at `base`.
pub(super) fn register(image: &Image, base: u64, trap_cpuid: bool) {
    let secs = Secs::new(image.signature().sigstruct(), image.signature().mrsigner());
    let regions = image.layout().regions.iter();
    let pages = regions.map(|it| (base + it.range.start..base + it.range.end, it.flags)).collect();
    let loaded = Loaded { base, secs, pages, trap_cpuid };
    LOADED.write().unwrap_or_else(PoisonError::into_inner).push(loaded);
}

/// Runs a leaf for the enclave at `base`. `None` is a fault. The signal handler interrupted enclave
/// code, which holds none of the host's locks, so this may lock and allocate.
pub(super) fn emulate(leaf: Enclu, base: u64, context: &mut Context) -> Option<()> {
    let loaded = LOADED.read().unwrap_or_else(PoisonError::into_inner);
    let enclave = loaded.iter().find(|it| it.base == base)?;
    // AES asks CPUID what the CPU has, and a fault inside this handler could end the process.
    let trapping = enclave.trap_cpuid && traps::set_cpuid_trapping(false);
    let outcome = match leaf {
        Enclu::EReport => enclave.ereport(context),
        Enclu::EGetkey => enclave.egetkey(context),
        _ => None,
    };
    let mut run = RUN.get();
    run +=
        Leaves { reports: (leaf == Enclu::EReport).into(), keys: (leaf == Enclu::EGetkey).into() };
    RUN.set(run);
    if trapping {
        traps::set_cpuid_trapping(true);
    }
    outcome
}

impl Loaded {
    fn ereport(&self, context: &Context) -> Option<()> {
        let target = self.read::<{ Targetinfo::UNPADDED_SIZE }>(context.get(REG_RBX), 512)?;
        let data = self.read(context.get(REG_RCX), 128)?;
        let output = self.operand(context.get(REG_RDX), 512, SecinfoFlags::W)?;
        let report = machine().ereport(&self.secs, &Targetinfo::try_copy_from(&target)?, &data);
        let report: &[u8] = report.as_ref();
        // SAFETY: a report is shorter than its alignment, so it ends in the writable page.
        unsafe { ptr::copy_nonoverlapping(report.as_ptr(), output, Report::UNPADDED_SIZE) };
        Some(())
    }

    fn egetkey(&self, context: &mut Context) -> Option<()> {
        let request = self.read::<{ Keyrequest::UNPADDED_SIZE }>(context.get(REG_RBX), 512)?;
        let output = self.operand(context.get(REG_RCX), 16, SecinfoFlags::W)?;
        let (code, zero) =
            match machine().egetkey(&self.secs, &Keyrequest::try_copy_from(&request)?) {
                Ok(key) => {
                    // SAFETY: a key is as long as its alignment, so it ends in the writable page.
                    unsafe { output.cast::<[u8; 16]>().write_volatile(key) };
                    (0, 0)
                }
                Err(KeyError::Code(code)) => (code as u64, ZERO_FLAG),
                Err(KeyError::Reserved) => return None,
            };
        context.set(REG_RAX, code);
        context.set(REG_EFL, context.get(REG_EFL) & !STATUS_FLAGS | zero);
        Some(())
    }

    fn read<const LEN: usize>(&self, address: u64, alignment: u64) -> Option<[u8; LEN]> {
        assert!(LEN as u64 <= alignment);
        let source = self.operand(address, alignment, SecinfoFlags::R)?;
        // SAFETY: being no longer than its alignment, it ends in the readable page.
        Some(unsafe { source.cast::<[u8; LEN]>().read_volatile() })
    }

    /// An operand must be aligned, and in one of the enclave's own pages that allows `access`.
    fn operand(&self, address: u64, alignment: u64, access: SecinfoFlags) -> Option<*mut u8> {
        let (_, flags) = self.pages.iter().find(|(range, _)| range.contains(&address))?;
        (address.is_multiple_of(alignment) && flags.contains(access)).then_some(address as *mut u8)
    }
}

/// Without its file there is no machine to go on with. That is no fault of the enclave's, so it is
/// not reported as one.
fn machine() -> &'static Machine {
    Machine::for_user().unwrap_or_else(|cause| {
        let _ = writeln!(io::stderr(), "samovar: {cause}");
        std::process::exit(1)
    })
}
