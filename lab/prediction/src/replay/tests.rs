//! Loops of real machine code with made-up addresses, against the published figures.

use samovar_host::cost::{CostModel, Terms};
use samovar_host::observe::excerpts::{Excerpt, Recording, Step, Totals};

use crate::findings::Findings;

const HEAP: u64 = 1 << 40;
const MIB: u64 = 1 << 20;

/// `imul rcx, rdx`, `mov rsi, rcx`, `and rsi, rdi`, `add rax, [rbx + rsi*8]`, `dec r8`, `jnz`.
const READS: [&[u8]; 6] = [
    &[0x48, 0x0f, 0xaf, 0xca],
    &[0x48, 0x89, 0xce],
    &[0x48, 0x21, 0xfe],
    &[0x48, 0x03, 0x04, 0xf3],
    &[0x49, 0xff, 0xc8],
    &[0x75, 0x80],
];
/// `mov rax, [rax]`, `dec r8`, `jnz`.
const CHASE: [&[u8]; 3] = [&[0x48, 0x8b, 0x00], &[0x49, 0xff, 0xc8], &[0x75, 0x80]];
/// `mov eax, [rsi]`, `and eax, edi`, `inc dword [rbx + rax*4]`, `add rsi, 8`, `cmp rsi, rdx`, `jnz`.
const HISTOGRAM: [&[u8]; 6] = [
    &[0x8b, 0x06],
    &[0x21, 0xf8],
    &[0xff, 0x04, 0x83],
    &[0x48, 0x83, 0xc6, 0x08],
    &[0x48, 0x39, 0xd6],
    &[0x75, 0x80],
];

fn terms(profile: &str) -> Terms {
    *profile.parse::<CostModel>().unwrap().terms.unwrap()
}

/// `address` is given the number of the excerpt, of the loop's turn, and of the instruction.
fn replay(
    profile: &str,
    body: &[&[u8]],
    mut address: impl FnMut(u64, u64, u64) -> u64,
) -> Findings {
    let length = body.len() as u64;
    let mut excerpt = |number| {
        let mut step = |index| {
            let at = index % length;
            Step { at: 16 * at, addresses: [HEAP + address(number, index / length, at), 0] }
        };
        Excerpt {
            weight: 1,
            code: body
                .iter()
                .zip((0..).step_by(16))
                .map(|(code, at)| (at, code.to_vec()))
                .collect(),
            steps: (0..1200).map(&mut step).collect(),
            ends_in_long_move: false,
        }
    };
    let totals = Totals { heap: HEAP..2 * HEAP, ..Totals::default() };
    Findings::new(
        &[Recording { totals, excerpts: (0..60).map(&mut excerpt).collect() }],
        &terms(profile),
    )
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected).ln().abs() < tolerance, "{found}, and not {expected}");
}

#[test]
fn random_reads_cost_what_they_do_on_hardware_whether_or_not_they_overlap() {
    let mut random = fastrand::Rng::with_seed(1);
    for (power, hardware) in
        [(14, 1.0), (22, 1.006), (25, 1.493), (26, 1.384), (29, 2.048), (33, 2.896)]
    {
        for body in [&READS[..], &CHASE] {
            let found = replay("ice-lake", body, |_, _, _| random.u64(..1 << power));
            assert_near(found.memory.value, hardware, 0.08);
            assert_eq!((found.mitigation, found.faults.high), (1.0, 0.0));
        }
    }
}

#[test]
fn a_large_array_costs_nothing_if_little_of_it_is_in_use_at_a_time() {
    let mut random = fastrand::Rng::with_seed(2);
    let block = |excerpt| excerpt * 16 * MIB;
    let scan = replay("ice-lake", &READS, |excerpt, turn, _| block(excerpt) + 64 * turn);
    let blocked = replay("ice-lake", &READS, |excerpt, _, _| block(excerpt) + random.u64(..MIB));
    let few_pages =
        replay("ice-lake", &READS, |_, _, _| random.u64(..300) * MIB + random.u64(..4096));
    let mut ends = [0; 512];
    let partitioning = replay("ice-lake", &READS, |excerpt, _, instruction| {
        let buffer = random.u16(..512);
        ends[usize::from(buffer)] += if instruction == 3 { 8 } else { 0 };
        u64::from(buffer) * 2 * MIB + excerpt * 32_768 + ends[usize::from(buffer)]
    });
    for found in [scan, blocked, few_pages, partitioning] {
        assert_near(found.memory.value, 1.0, 0.03);
    }
}

#[test]
fn the_mitigation_holds_up_a_load_only_behind_a_store_whose_address_was_loaded() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut histogram = |body: &[&[u8]]| {
        replay("ice-lake", body, |excerpt, turn, instruction| match instruction {
            0 => (excerpt + 1) * 8 * MIB + 8 * turn,
            _ => 4 * random.u64(..1024),
        })
    };
    assert_near(histogram(&HISTOGRAM).mitigation, 3.3, 0.15);
    let mut known_early = HISTOGRAM;
    known_early[2] = &[0x01, 0x04, 0x8b]; // add [rbx + rcx*4], eax
    assert_near(histogram(&known_early).mitigation, 1.0, 0.2);
}

#[test]
fn only_data_that_outgrows_enclave_memory_pages() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut faults = |mib| replay("sgx1", &CHASE, |_, _, _| random.u64(..mib * MIB)).faults;
    assert_eq!(faults(64).high, 0.0);
    // Half of the reads fault, and the profile has each take 81 ns otherwise.
    assert_near(faults(186).value, 0.5 / 81.0, 0.15);
    let sweep = replay("sgx1", &READS, |excerpt, turn, _| excerpt * 16 * MIB + 64 * turn).faults;
    assert_near(sweep.value, 1.0 / (64.0 * 4.9), 0.15);
}
