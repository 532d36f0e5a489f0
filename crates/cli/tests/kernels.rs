//! The shipped images' oblivious kernels, and all that they call, hold no instruction whose time or
//! addresses could depend on a secret unseen by memcheck: no division, masked move or gather.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use samovar_host::Build;
use samovar_image::Symbols;
use samovar_image::code::{self, Instruction};
use samovar_payloads::PAYLOADS;

const KERNELS: [&str; 2] = ["samovar_oblivious::", "samovar_messaging_routing::steps::"];

/// The only functions that kernels may divide in. Each is given nothing but lengths.
const PUBLIC_DIVISIONS: [&str; 7] = [
    "samovar_oblivious::tiles::Tiles::new",
    "samovar_oblivious::simd::grid::Grid::of_tiles",
    "samovar_oblivious::simd::threads::portion",
    "samovar_messaging_routing::address::Addresses::new",
    "samovar_messaging_routing::address::Divisor::new",
    "samovar_messaging_routing::plan::Plan::piece",
    "samovar_messaging_routing::steps::share",
];

/// Calls are not followed into panics, messages, the allocator and the starting of threads.
const RUNTIME: [&str; 7] =
    ["panic", "_Unwind_", "_fail", "fmt", "__rust", "alloc::raw_vec", "std::"];

/// What must be found in an image, lest a kernel escape by being renamed or inlined.
const EXPECTED: [(&str, &[&str]); 2] = [
    (
        "oblivious",
        &[
            "::merge_group",
            "::steer_group",
            "::permute_group",
            "::lanes::",
            "::run_narrow",
            "::run_wide",
        ],
    ),
    (
        "messaging",
        &[
            "::tokens",
            "::ids",
            "::drop_unknown",
            "::apply_verdicts",
            "::fill_buckets",
            "::read_slots",
            "::serve",
        ],
    ),
];

/// The name of each function that `roots` lead to, with the suspect instructions in it.
fn survey(elf: &[u8], roots: &[&str]) -> BTreeMap<String, BTreeSet<String>> {
    let (file, symbols) = (object::File::parse(elf).unwrap(), Symbols::new(elf).unwrap());
    let text = file.section_by_name(".text").unwrap();
    let functions: HashMap<_, _> = (file.symbols().filter(|it| it.kind() == SymbolKind::Text))
        .filter_map(|it| Some((it.address(), text.data_range(it.address(), it.size()).ok()??)))
        .filter(|(_, bytes)| !bytes.is_empty())
        .collect();
    let table: HashMap<_, _> = (file.dynamic_relocations().unwrap())
        .filter(|(_, it)| it.target() == RelocationTarget::Absolute)
        .map(|(at, it)| (at, it.addend().cast_unsigned()))
        .collect();
    // A function that is called, or whose address is taken, at once or through that table.
    let callee = |instruction: &Instruction| {
        let target = match instruction.is_ip_rel_memory_operand() {
            true => instruction.ip_rel_memory_address(),
            false => instruction.near_branch_target(),
        };
        Some(*table.get(&target).unwrap_or(&target)).filter(|it| functions.contains_key(it))
    };
    let name = |start| symbols.function(start).unwrap();
    let is_root = |&start: &u64| {
        let name = name(start);
        roots.iter().any(|root| name.trim_start_matches('<').starts_with(root))
    };
    let mut waiting: Vec<_> = functions.keys().copied().filter(is_root).collect();
    let (mut seen, mut found) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    while let Some(start) = waiting.pop() {
        let name = name(start);
        if seen.insert(start) && !RUNTIME.iter().any(|part| name.contains(part)) {
            let suspects = found.entry(name).or_default();
            for instruction in code::decode(functions[&start], start) {
                waiting.extend(callee(&instruction));
                suspects.extend(suspect(&instruction));
            }
        }
    }
    found
}

fn suspect(instruction: &Instruction) -> Option<String> {
    let name = code::name(instruction);
    let named = ["DIV", "MASKMOV", "GATHER", "SCATTER"].iter().any(|part| name.contains(part));
    // AVX-512 can mask any load or store.
    let is_masked = instruction.has_op_mask()
        && [instruction.memory_base(), instruction.memory_index()] != [Default::default(); 2];
    named.then(|| name.clone()).or(is_masked.then(|| format!("MASKED {name}")))
}

#[test]
fn shipped_kernels_hold_no_division_masked_move_or_gather() {
    let mut known = Vec::new();
    for payload in PAYLOADS.all.iter().filter(|payload| payload.build == Build::Sgx) {
        let mut found = survey(payload.elf(), &KERNELS);
        for (image, parts) in EXPECTED.iter().filter(|(image, _)| *image == payload.name) {
            known.push(*image);
            for part in *parts {
                assert!(found.keys().any(|name| name.contains(part)), "{image} has no {part}");
            }
        }
        found.retain(|name, suspects| {
            suspects.retain(|it| it != "DIV" || !PUBLIC_DIVISIONS.contains(&name.as_str()));
            !suspects.is_empty()
        });
        assert!(found.is_empty(), "{}: {found:#?}", payload.name);
    }
    assert!(known.contains(&"oblivious"));
}

/// Compiled into this test and never run.
#[allow(unsafe_code)]
mod leaky {
    use std::arch::x86_64::*;

    #[inline(never)]
    pub fn divides_elsewhere(secret: u64, len: u64) -> u64 {
        super::remainder(secret, len) + 1
    }

    #[inline(never)]
    #[target_feature(enable = "avx2")]
    pub fn stores_under_a_mask(to: &mut [i64; 4], secret: &__m256i, value: &__m256i) {
        // SAFETY: there is room for all four words.
        unsafe { _mm256_maskstore_epi64(to.as_mut_ptr(), *secret, *value) }
    }

    #[inline(never)]
    #[target_feature(enable = "avx512f")]
    pub fn stores_under_a_mask_register(to: &mut [i64; 8], secret: u8, value: &__m512i) {
        // SAFETY: there is room for all eight words.
        unsafe { _mm512_mask_storeu_epi64(to.as_mut_ptr(), secret, *value) }
    }

    #[inline(never)]
    #[target_feature(enable = "avx2")]
    pub fn gathers(table: &[i64; 256], secret: &mut __m256i) {
        let places = _mm256_and_si256(*secret, _mm256_set1_epi64x(255));
        // SAFETY: every place is in the table.
        *secret = unsafe { _mm256_i64gather_epi64::<8>(table.as_ptr(), places) };
    }
}

#[inline(never)]
fn remainder(secret: u64, len: u64) -> u64 {
    secret % len
}

#[test]
fn a_leaky_control_is_caught() {
    use leaky::*;
    std::hint::black_box([
        divides_elsewhere as *const (),
        stores_under_a_mask as *const (),
        stores_under_a_mask_register as *const (),
        gathers as *const (),
    ]);
    let elf = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let found = survey(&elf, &["kernels::leaky::"]);
    for leak in ["DIV", "MASKMOV", "MASKED", "GATHER"] {
        assert!(found.values().flatten().any(|it| it.contains(leak)), "no {leak} in {found:#?}");
    }
}
