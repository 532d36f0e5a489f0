//! Each fence, flush and wipe of the matrix is counted as the shipped image executes it, and each
//! control is shown to execute what `none` does. There is one test, as it owns SIGTRAP.

mod stepper;
mod support;

use std::collections::BTreeMap;
use std::fs;

use samovar_boundary_core::protocol::FILE_BYTES;
use samovar_boundary_core::{Mitigations, Test, checksum};
use samovar_host::Build;
use samovar_image::{Image, Settings};
use samovar_payloads::PAYLOADS;
use stepper::{Executed, trace};
use support::{Run, samovar};

type Trace = BTreeMap<u64, Executed>;

/// Enough for `pure_ocall` to reach its second barrier.
const OCALLS: u64 = 101;

/// The code that enters and leaves the enclave, which has fences of its own under any mitigation.
const CROSSING: [&str; 3] = ["sgx_entry", "usercall", "sgx::abi"];

/// Where a test puts each mitigation, as `docs/reference/boundary.md` has it.
struct Plan {
    barriers: usize,
    /// The lengths of the buffers that `cache` flushes.
    flushed: Vec<usize>,
    /// The lengths of the buffers that `constant` wipes.
    wiped: Vec<usize>,
}

impl Plan {
    fn of(test: Test, sealed: usize) -> Self {
        let (barriers, flushed, wiped) = match test {
            Test::Ecall | Test::PingPong => (1, vec![], vec![]),
            Test::PureOcall => (2, vec![], vec![]),
            Test::UntrustedFile => (129, vec![8192, 8192], vec![8192]),
            Test::SealedFile => (129, vec![sealed], vec![8192, sealed]),
            Test::Crypto => (33, vec![4096, 32], vec![4096]),
        };
        Self { barriers, flushed, wiped }
    }

    /// LFENCEs, MFENCEs, CLFLUSHes and bytes wiped one by one.
    fn counts(&self, test: Test, with: Mitigations) -> [usize; 4] {
        let on = |mitigation| usize::from(with.contains(mitigation));
        let around_wipes = self.wiped.repeat(2 * on(Mitigations::CONSTANT));
        let flushes = [&self.flushed[..], &around_wipes].concat().repeat(on(Mitigations::CACHE));
        let ordering = on(Mitigations::MEMORY) * usize::from(test == Test::Ecall);
        [
            on(Mitigations::LFENCE) * self.barriers,
            on(Mitigations::MFENCE) * self.barriers + flushes.len() + ordering,
            flushes.iter().map(|bytes| bytes.div_ceil(64)).sum(),
            on(Mitigations::CONSTANT) * self.wiped.iter().sum::<usize>(),
        ]
    }
}

fn count(trace: &Trace, code: &str) -> usize {
    let is_crossing = |it: &Executed| CROSSING.iter().any(|name| it.function.contains(name));
    let wanted =
        |it: &&Executed| format!("{:?}", it.instruction.code()) == code && !is_crossing(it);
    trace.values().filter(wanted).map(|it| it.times).sum()
}

/// The image as the suite lays it out, so that it opens what `--setup` sealed.
fn image(payload: &str) -> Image {
    let elf = PAYLOADS.find(payload, Build::Sgx).unwrap().elf();
    let settings = Settings { heap_size: 1 << 20, threads: 1, ..Settings::default() };
    Image::from_elf(elf.into(), settings).unwrap()
}

#[test]
fn each_mitigation_executes_what_it_says_and_each_control_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let plain = folder.path().join("data").to_str().unwrap().to_owned();
    let (sealed, content) = (format!("{plain}.sealed"), [3; FILE_BYTES]);
    fs::write(&plain, content).unwrap();
    samovar(["bench", "boundary", "--on", "sim", "-s", "-f", &plain]).ran().succeeded();
    let sum = checksum(&content).to_string();
    let run = |payload, test: Test, with: Mitigations| {
        // Padded to one length, so that the heap is laid out alike.
        let list = format!("{:32}", with.to_string());
        let (file, iterations): (&[&str], _) = match test {
            Test::UntrustedFile => (&[&plain, &sum], 1),
            Test::SealedFile => (&[&sealed, &sum], 1),
            Test::PureOcall => (&[], OCALLS),
            _ => (&[], 1),
        };
        let mut trace = trace(image(payload), &[&[test.name(), &list], file].concat(), iterations);
        // Its check of a buffer goes one way if the host's memory happens to lie below the enclave,
        // and another if above. The exits that it makes stay in the trace.
        trace.retain(|_, it| !it.function.contains("samovar_enclave::usercalls"));
        trace
    };

    let named = Mitigations::NAMED.map(|(_, set)| set);
    let switches =
        named.into_iter().filter(|set| ![Mitigations::NONE, Mitigations::LVI].contains(set));
    for test in Test::ALL {
        let plan = Plan::of(test, fs::read(&sealed).unwrap().len());
        let baseline = run("boundary", test, Mitigations::NONE);
        let counts = |trace: &Trace| {
            let byte_stores = count(trace, "Mov_rm8_imm8") - count(&baseline, "Mov_rm8_imm8");
            [
                count(trace, "Lfence"),
                count(trace, "Mfence"),
                count(trace, "Clflush_m8"),
                byte_stores,
            ]
        };
        assert_eq!(counts(&baseline), [0; 4], "{test:?}");
        for with in switches.clone() {
            let trace = run("boundary", test, with);
            assert_eq!(counts(&trace), plan.counts(test, with), "{test:?} {with}");
            assert_eq!(trace == baseline, test.is_control(with), "{test:?} {with}");
        }
    }

    // Hardening turns each return into a fence and a jump.
    let [plain, hardened] =
        ["boundary", "boundary-lvi"].map(|it| run(it, Test::Ecall, Mitigations::NONE));
    let returns = count(&plain, "Retnq");
    assert!(returns > 0 && count(&hardened, "Lfence") >= returns);
    assert_eq!(count(&hardened, "Retnq"), 0);
}
