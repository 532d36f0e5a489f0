//! Runs a shipped image one instruction at a time, by the processor's trap flag.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr, slice};

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::{Function, Host, HostError};
use samovar_boundary_driver::Driver;
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Enclave, Outcome};
use samovar_image::Image;
use samovar_image::code::{Instruction, decode};

const TRAP_FLAG: i64 = 0x100;
const LONGEST_INSTRUCTION: usize = 15;

static STEPPING: AtomicBool = AtomicBool::new(false);
static STEPS: AtomicUsize = AtomicUsize::new(0);
static ADDRESSES: [AtomicU64; 1 << 21] = [const { AtomicU64::new(0) }; 1 << 21];

/// An instruction of the image that ran.
#[derive(Debug, PartialEq)]
pub struct Executed {
    pub instruction: Instruction,
    pub function: String,
    pub times: usize,
}

/// Runs one batch of `iterations`, and returns what the enclave executed in it, by offset.
pub fn trace(image: Image, args: &[&str], iterations: u64) -> BTreeMap<u64, Executed> {
    let enclave = Enclave::load(image, Backend::Sim, CostModel::none()).unwrap();
    let image = enclave.image();
    take_over_traps();
    let host = move || Box::new(Stepper { driver: Driver::default(), iterations }) as Box<dyn Host>;
    let args: Vec<_> = ["boundary"].iter().chain(args).map(OsString::from).collect();
    let outcome = enclave.with_functions(Box::new(host)).run(&args).unwrap();
    assert!(matches!(outcome, Outcome::Success), "{args:?}: {outcome:?}");

    let mut counts = BTreeMap::new();
    for address in &ADDRESSES[..STEPS.swap(0, SeqCst)] {
        *counts.entry(address.load(SeqCst)).or_insert(0) += 1;
    }
    let symbols = image.symbols().unwrap();
    let describe = |(address, times): (u64, usize)| {
        // An enclave is aligned to its size.
        let offset = address % image.layout().size;
        // SAFETY: the enclave is never unloaded, and more of its pages follow its code.
        let code = unsafe { slice::from_raw_parts(address as *const u8, LONGEST_INSTRUCTION) };
        let instruction = decode(code, offset).next().unwrap();
        (offset, Executed { instruction, function: symbols.function(offset).unwrap(), times })
    };
    counts.into_iter().filter(|(address, _)| !is_hosts(*address)).map(describe).collect()
}

/// Whether the address is in the test program or one of its libraries.
fn is_hosts(address: u64) -> bool {
    // SAFETY: the address is only looked up, and zeros are a valid `Dl_info`.
    unsafe { libc::dladdr(address as *const _, &mut mem::zeroed()) != 0 }
}

/// Asks for one batch, and steps from its BEGIN to its END.
struct Stepper {
    driver: Driver,
    iterations: u64,
}

impl Host for Stepper {
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        if ![BEGIN, END].contains(&function) {
            return self.driver.call(function, argument);
        }
        STEPPING.store(self.iterations > 0, SeqCst);
        // SAFETY: `on_trap` handles it.
        unsafe { libc::raise(libc::SIGTRAP) };
        Ok(mem::take(&mut self.iterations))
    }

    fn exchange(&mut self, to: Function, ask: &[u8], reply: &mut [u8]) -> Result<usize, HostError> {
        self.driver.exchange(to, ask, reply)
    }
}

fn take_over_traps() {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the SA_SIGINFO type.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_trap as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, ptr::null_mut()), 0);
    }
}

/// Notes the next instruction. The flag is set anew each time, as an enclave's exit clears it.
extern "C" fn on_trap(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes the context for the handler's sole use.
    let registers = unsafe { &mut (*context).uc_mcontext.gregs };
    if STEPPING.load(SeqCst) {
        let address = registers[libc::REG_RIP as usize].cast_unsigned();
        ADDRESSES[STEPS.fetch_add(1, SeqCst)].store(address, SeqCst);
        registers[libc::REG_EFL as usize] |= TRAP_FLAG;
    } else {
        registers[libc::REG_EFL as usize] &= !TRAP_FLAG;
    }
}
