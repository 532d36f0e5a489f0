//! A model of an out-of-order core, with the sizes of an Ice Lake server's.
//!
//! It follows which instruction waits for which, so it tells loads that overlap from loads that do
//! not, and finds the loads that the store-bypass mitigation holds up. Times are in cycles. The
//! constants that are not sizes or latencies of that core are fitted to the published random reads,
//! scans, histograms and hash tables.

use std::collections::{HashMap, VecDeque};

use samovar_host::cost::Memory;
use samovar_image::code::{Mnemonic, Operation, RegisterSet, is_atomic};

use super::Executed;
use super::locality::{LINE, Touch};

const CYCLES_PER_NS: f64 = 2.9;
/// The instructions that start in a cycle, and that are in flight at once.
const WIDTH: f64 = 4.5;
const IN_FLIGHT: usize = 352;
const STORES_IN_FLIGHT: usize = 72;
/// The jumps whose lines can be on their way at once. A jump thus takes this many times as long as
/// each of the profile's overlapping reads.
const OVERLAP: usize = 9;
/// Writing such a line back keeps its place busy for this share of the time again.
const WRITE_BACK: f64 = 0.7;
const WRONG_GUESS: f64 = 16.0;
const FENCE: f64 = 4.0;
const ATOMIC: f64 = 13.0;
/// From a store's address being known until the mitigation lets later loads go.
const ADDRESS_DELAY: f64 = 3.0;

/// Each cache: its bytes, the latency of a load, and the time for each line of a sweep.
const CACHES: [(f64, f64, f64); 3] =
    [(49_152.0, L1, 0.0), (1_310_720.0, 14.0, 2.0), (25_165_824.0, 70.0, 6.5)];
const L1: f64 = 5.0;
const SWEEP_FROM_MEMORY: f64 = 14.3;
pub(super) const SWEEP_FROM_MEMORY_NS: f64 = SWEEP_FROM_MEMORY / CYCLES_PER_NS;
/// What the TLB covers. The caches alone decide the latency below this.
const TLB_REACH: f64 = 8_388_608.0;

/// Fewer instructions than this say nothing about time.
const SHORTEST: usize = 100;

/// Where an excerpt is replayed.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub is_mitigated: bool,
    pub is_enclave: bool,
    /// Every footprint is multiplied by this.
    pub footprint_times: f64,
}

impl Setting {
    pub const NATIVE: Self = Self { is_mitigated: false, is_enclave: false, footprint_times: 1.0 };
    pub const MITIGATED: Self = Self { is_mitigated: true, ..Self::NATIVE };
}

/// How many instructions only fill the pipeline, and show which lines are in use.
pub(super) fn warm_up(length: usize) -> usize {
    length / 4
}

/// The time from the end of the warm-up to the end of the excerpt, if that is long enough.
pub(super) fn nanoseconds(
    run: &[Executed],
    touches: &[[Touch; 2]],
    mistakes: &[bool],
    memory: &Memory,
    setting: Setting,
) -> Option<f64> {
    if run.len() < SHORTEST {
        return None;
    }
    let (mut core, mut warm) = (Core::new(memory, setting), 0.0);
    for (index, executed) in run.iter().enumerate() {
        if index == warm_up(run.len()) {
            warm = core.settled();
        }
        core.execute(executed, touches[index], mistakes[index]);
    }
    let least = (run.len() - warm_up(run.len())) as f64 / WIDTH;
    Some((core.settled() - warm).max(least) / CYCLES_PER_NS)
}

/// The times at which each part of the core is next ready.
struct Core<'a> {
    memory: &'a Memory,
    setting: Setting,
    front: f64,
    registers: [f64; RegisterSet::BITS as usize],
    /// When the latest instructions retire, and when the latest stores are written.
    retired: VecDeque<f64>,
    written: VecDeque<f64>,
    store_addresses: f64,
    divider: f64,
    sweeper: f64,
    fetches: [f64; OVERLAP],
    /// When each line arrives.
    lines: HashMap<u64, f64>,
    /// The latency of each jump whose line has not been written to.
    clean: HashMap<u64, f64>,
    /// When the data of the last store to each address is ready.
    stored: HashMap<u64, f64>,
}

impl<'a> Core<'a> {
    fn new(memory: &'a Memory, setting: Setting) -> Self {
        Self {
            memory,
            setting,
            front: 0.0,
            registers: [0.0; _],
            retired: vec![0.0; IN_FLIGHT].into(),
            written: vec![0.0; STORES_IN_FLIGHT].into(),
            store_addresses: 0.0,
            divider: 0.0,
            sweeper: 0.0,
            fetches: [0.0; _],
            lines: HashMap::new(),
            clean: HashMap::new(),
            stored: HashMap::new(),
        }
    }

    /// When all the instructions so far have retired, and their stores are written.
    fn settled(&self) -> f64 {
        self.last_retired().max(self.written[STORES_IN_FLIGHT - 1])
    }

    fn last_retired(&self) -> f64 {
        self.retired[IN_FLIGHT - 1]
    }

    fn ready(&self, registers: RegisterSet) -> f64 {
        members(registers).map(|it| self.registers[it]).fold(self.front, f64::max)
    }

    fn execute(&mut self, executed: &Executed, touches: [Touch; 2], is_mistake: bool) {
        let operation = executed.operation;
        let stores = operation.accesses.iter().filter(|it| it.stores).count();
        let slots = if operation.is_vector() { 1.5 } else { 1.0 } + stores as f64;
        self.front = (self.front + slots / WIDTH).max(self.retired[0]);
        if stores > 0 {
            self.front = self.front.max(self.written[0]);
        }
        let mut inputs = self.ready(operation.reads);
        if is_atomic(&operation.instruction) {
            inputs = inputs.max(self.settled()) + ATOMIC;
        }
        let mut line_for_store = None;
        for ((access, address), touch) in
            operation.accesses.iter().zip(executed.addresses).zip(touches)
        {
            let known = self.ready(access.address_from);
            let is_held = self.setting.is_mitigated && access.loads && !operation.is_prefetch();
            let asked = if is_held { known.max(self.store_addresses) } else { known };
            let arrived = self.fetch(address / LINE, touch, asked);
            if access.loads && !operation.is_prefetch() {
                inputs =
                    inputs.max(self.stored.get(&address).map_or(arrived, |it| it.max(asked) + L1));
            }
            if access.stores {
                self.store_addresses = self.store_addresses.max(known + ADDRESS_DELAY);
                line_for_store = Some((address, arrived));
                if let Some(latency) = self.clean.remove(&(address / LINE)) {
                    self.occupy_fetch(0.0, latency * WRITE_BACK);
                }
            }
        }
        let done = self.compute(operation, inputs);
        members(operation.writes).for_each(|it| self.registers[it] = done);
        let retired = done.max(self.last_retired());
        if let Some((address, arrived)) = line_for_store {
            self.stored.insert(address, done);
            let written = (self.written[STORES_IN_FLIGHT - 1] + 0.5).max(retired).max(arrived);
            shift(&mut self.written, written);
        }
        shift(&mut self.retired, retired);
        if is_mistake {
            self.front = self.front.max(done + WRONG_GUESS);
        } else if is_atomic(&operation.instruction) || is_fence(operation) {
            self.front = retired + FENCE;
        }
    }

    /// When the result is ready, given when the inputs are.
    fn compute(&mut self, operation: &Operation, inputs: f64) -> f64 {
        let (latency, divides_for) = latency(operation);
        if divides_for == 0.0 {
            return inputs + latency;
        }
        // The divider is booked in the order of the program, though a core would reorder.
        self.divider = self.divider.max(self.front) + divides_for;
        inputs.max(self.divider - divides_for) + latency
    }

    /// When a line arrives that is asked for at the time `asked`.
    fn fetch(&mut self, line: u64, touch: Touch, asked: f64) -> f64 {
        let arrived = match touch {
            Touch::Cached => return self.lines.get(&line).map_or(0.0, |it| *it).max(asked + L1),
            Touch::Sweep(footprint) => {
                let fitting =
                    CACHES.iter().find(|it| footprint * self.setting.footprint_times <= it.0);
                let each = fitting.map_or(SWEEP_FROM_MEMORY, |it| it.2);
                self.sweeper = self.sweeper.max(self.front - SWEEP_FROM_MEMORY) + each;
                // Other work hides little of this, as the published histograms show.
                self.front += each;
                self.sweeper.max(asked + L1)
            }
            Touch::Jump { footprint, is_new_page } => {
                let latency =
                    self.latency_of_jump(footprint * self.setting.footprint_times, is_new_page);
                self.clean.insert(line, latency);
                self.occupy_fetch(asked, latency)
            }
        };
        self.lines.insert(line, arrived);
        arrived
    }

    /// Returns when the line is through.
    fn occupy_fetch(&mut self, asked: f64, latency: f64) -> f64 {
        let free = self.fetches.iter_mut().min_by(|one, other| one.total_cmp(other));
        let free = free.expect("there are several");
        *free = free.max(asked) + latency;
        *free
    }

    fn latency_of_jump(&self, footprint: f64, is_new_page: bool) -> f64 {
        let held = |cache: &(f64, f64, f64)| (cache.0 / footprint).min(1.0);
        let slower = CACHES.windows(2).map(|it| (1.0 - held(&it[0])) * (it[1].1 - it[0].1));
        let from_caches = L1 + slower.sum::<f64>();
        let reads = self.memory.at(footprint);
        let measured = reads.native_ns * CYCLES_PER_NS * OVERLAP as f64;
        let native = if footprint > TLB_REACH { from_caches.max(measured) } else { from_caches };
        match self.setting.is_enclave && is_new_page {
            true => native * (reads.enclave_ns / reads.native_ns).max(1.0),
            false => native,
        }
    }
}

fn members(set: RegisterSet) -> impl Iterator<Item = usize> {
    let without_lowest = |set: &RegisterSet| Some(set & (set - 1)).filter(|it| *it != 0);
    std::iter::successors(Some(set).filter(|it| *it != 0), without_lowest)
        .map(|it| it.trailing_zeros() as usize)
}

fn shift(queue: &mut VecDeque<f64>, latest: f64) {
    queue.pop_front();
    queue.push_back(latest);
}

fn is_fence(operation: &Operation) -> bool {
    matches!(
        operation.instruction.mnemonic(),
        Mnemonic::Lfence | Mnemonic::Mfence | Mnemonic::Pause
    )
}

/// The cycles until an instruction's result is ready, and for which it keeps the next slow one
/// waiting, as a division does.
fn latency(operation: &Operation) -> (f64, f64) {
    use Mnemonic::*;
    match operation.instruction.mnemonic() {
        Mov | Movzx | Movsx | Movsxd | Push | Pop | Vmovaps | Vmovapd | Vmovups | Vmovupd
        | Vmovdqa | Vmovdqu | Vmovsd | Vmovss | Vbroadcastsd | Vbroadcastss => (0.0, 0.0),
        Div | Idiv | Vdivsd | Vdivss | Vdivps => (14.0, 4.0),
        Vdivpd | Vsqrtsd | Vsqrtss | Vsqrtps | Vsqrtpd => (17.0, 7.0),
        Imul | Mul | Mulx | Popcnt | Lzcnt | Tzcnt | Bsf | Bsr | Pdep | Pext | Crc32 => (3.0, 0.0),
        Vpand | Vpandn | Vpor | Vpxor | Vandps | Vandpd | Vorps | Vorpd | Vxorps | Vxorpd
        | Vpaddb | Vpaddw | Vpaddd | Vpaddq | Vpsubb | Vpsubd | Vpsubq | Vpshufb | Vpshufd
        | Vpslld | Vpsllq | Vpsrld | Vpsrlq | Vpcmpeqb | Vpcmpeqd | Vpcmpeqq => (1.0, 0.0),
        _ if operation.instruction.is_string_instruction() => (12.0, 12.0),
        _ if operation.is_vector() => (4.0, 0.0),
        _ => (1.0, 0.0),
    }
}
