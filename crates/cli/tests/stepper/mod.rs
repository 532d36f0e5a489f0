//! Runs a shipped image one instruction at a time, by the processor's trap flag.
#![allow(unsafe_code, dead_code)]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr, slice};

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::{Function, Host, HostError};
use samovar_boundary_driver::Driver;
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Enclave, Outcome};
use samovar_image::Image;
use samovar_image::code::{Instruction, Operation, decode};

const TRAP_FLAG: i64 = 0x100;
const LONGEST_INSTRUCTION: usize = 15;

static STEPPING: AtomicBool = AtomicBool::new(false);
static STEPS: AtomicUsize = AtomicUsize::new(0);
/// The registers before each step, in the order of `REGISTERS`.
static STATES: [[AtomicU64; 17]; 1 << 21] = [const { [const { AtomicU64::new(0) }; 17] }; 1 << 21];

/// The instruction pointer, and then the general registers in the order of their encoding.
const REGISTERS: [i32; 17] = {
    use libc::*;
    [
        REG_RIP, REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8,
        REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

/// An instruction that ran, and the addresses that it touched.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub at: u64,
    pub instruction: Instruction,
    pub touched: [u64; 2],
}

/// An instruction of the image that ran.
#[derive(Debug, PartialEq)]
pub struct Executed {
    pub instruction: Instruction,
    pub function: String,
    pub times: usize,
}

/// Runs one batch of `iterations`, and returns what the enclave executed in it, by offset.
pub fn trace(image: Image, args: &[&str], iterations: u64) -> BTreeMap<u64, Executed> {
    let (image, steps) = steps_in(image, args, vec![iterations]);
    let (symbols, mut all) = (image.symbols().unwrap(), BTreeMap::new());
    for step in steps {
        // An enclave is aligned to its size.
        let offset = step.at % image.layout().size;
        let describe = || {
            let instruction = decode(code_at(step.at), offset).next().unwrap();
            Executed { instruction, function: symbols.function(offset).unwrap(), times: 0 }
        };
        all.entry(offset).or_insert_with(describe).times += 1;
    }
    all
}

/// Runs batches of so many iterations, and returns the enclave's steps in all of them.
pub fn steps_in(image: Image, args: &[&str], batches: Vec<u64>) -> (Arc<Image>, Vec<Step>) {
    let enclave = Enclave::load(image, Backend::Sim, CostModel::none()).unwrap();
    let image = enclave.image();
    take_over_traps();
    let host = move || {
        Box::new(Stepper { driver: Driver::default(), batches: batches.clone() }) as Box<dyn Host>
    };
    let args: Vec<_> = ["program"].iter().chain(args).map(OsString::from).collect();
    let outcome = enclave.with_functions(Box::new(host)).run(&args).unwrap();
    assert!(matches!(outcome, Outcome::Success), "{args:?}: {outcome:?}");
    (image, take_steps(|at| !is_hosts(at)))
}

/// The steps of some code of the test's own.
#[inline(never)]
pub fn steps_of(work: &mut dyn FnMut()) -> Vec<Step> {
    take_over_traps();
    set_stepping(true);
    work();
    STEPPING.store(false, SeqCst);
    take_steps(|_| true)
}

fn set_stepping(on: bool) {
    STEPPING.store(on, SeqCst);
    // SAFETY: `on_trap` handles it.
    unsafe { libc::raise(libc::SIGTRAP) };
}

fn take_steps(is_wanted: fn(u64) -> bool) -> Vec<Step> {
    let mut operations = BTreeMap::new();
    let step = |state: &[AtomicU64; 17]| {
        let [at, registers @ ..] = state.each_ref().map(|it| it.load(SeqCst));
        let decoded = || is_wanted(at).then(|| Operation::decode(code_at(at), at).unwrap());
        let operation = operations.entry(at).or_insert_with(decoded).as_ref()?;
        Some(Step {
            at,
            instruction: operation.instruction,
            touched: operation.addresses(&registers),
        })
    };
    STATES[..STEPS.swap(0, SeqCst)].iter().filter_map(step).collect()
}

fn code_at(address: u64) -> &'static [u8] {
    // SAFETY: code that has run is never unloaded, and more pages follow it.
    unsafe { slice::from_raw_parts(address as *const u8, LONGEST_INSTRUCTION) }
}

/// Whether the address is in the test program or one of its libraries.
fn is_hosts(address: u64) -> bool {
    // SAFETY: the address is only looked up, and zeros are a valid `Dl_info`.
    unsafe { libc::dladdr(address as *const _, &mut mem::zeroed()) != 0 }
}

/// Asks for the batches, and steps from the BEGIN of each to its END.
struct Stepper {
    driver: Driver,
    batches: Vec<u64>,
}

impl Host for Stepper {
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        if ![BEGIN, END].contains(&function) {
            return self.driver.call(function, argument);
        }
        let iterations = self.batches.pop_if(|_| function == BEGIN).unwrap_or(0);
        set_stepping(iterations > 0);
        Ok(iterations)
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
        for (kept, register) in STATES[STEPS.fetch_add(1, SeqCst)].iter().zip(REGISTERS) {
            kept.store(registers[register.cast_unsigned() as usize].cast_unsigned(), SeqCst);
        }
        registers[libc::REG_EFL as usize] |= TRAP_FLAG;
    } else {
        registers[libc::REG_EFL as usize] &= !TRAP_FLAG;
    }
}
