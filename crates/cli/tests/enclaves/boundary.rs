//! Each side checks every pointer and length from the other.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use crate::support::{Run, backends, eventually, program, run_program};
use samovar_abi::usercall::Usercall;
use samovar_abi::{Function, Host, HostError};
use samovar_host::Build;
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Enclave, FaultKind, Gate, Outcome, Registers};
use samovar_image::{Image, Settings};
use samovar_payloads::PAYLOADS;

fn image(name: &str) -> Image {
    let settings = Settings { heap_size: 1 << 20, threads: 1, ..Settings::default() };
    Image::from_elf(fs::read(program(name)).unwrap(), settings).unwrap()
}

/// Enters, and answers usercalls with `answer` until it has none. Returns that last usercall.
fn play_host(
    gate: &mut dyn Gate,
    mut registers: Registers,
    mut answer: impl FnMut(Usercall) -> Option<u64>,
) -> Registers {
    loop {
        let exit = gate.enter(registers, &mut 0).unwrap();
        match answer(Usercall::from_number(exit[0]).unwrap()) {
            Some(value) => registers = [0, 0, value, 0, 0],
            None => return exit,
        }
    }
}

#[test]
fn the_host_ends_an_enclave_that_points_outside_its_allocations() {
    for (command, usercall) in [
        ("write-from-enclave", "`write`"),
        ("write-too-long", "`write`"),
        ("write-wrapping", "`write`"),
        ("use-after-free", "`write`"),
        ("read-into-enclave", "`read`"),
        ("read-into-null", "`read`"),
        ("read-alloc-into-enclave", "`read_alloc`"),
        ("bind-from-enclave", "`bind_stream`"),
        ("accept-into-enclave", "`accept_stream`"),
        ("connect-into-enclave", "`connect_stream`"),
        ("exchange-too-long", "`exchange`"),
        ("exchange-wrapping", "`exchange`"),
        ("free-enclave", "`free`"),
        ("free-twice", "`free`"),
        ("unknown-usercall", "no such usercall"),
        ("async-queues", "`async_queues`"),
    ] {
        for on in backends() {
            let ran = run_program("unruly", &["--on", on.name()], &[command]).fed(b"input");
            assert_eq!(ran.ended(1, &[usercall, "was refused"]).stdout, "");
        }
    }
}

#[test]
fn other_mistakes_get_the_abis_error_codes() {
    for (command, printed) in [
        ("alloc-absurd", "survived with (22, 0)\n"),
        ("send-to-nobody", "survived with (22, 0)\n"),
        ("write-to-no-stream", "survived with (32, 0)\n"),
        ("read-alloc", "input survived with (0, 6)\n"),
    ] {
        for on in backends() {
            let ran = run_program("unruly", &["--on", on.name()], &[command]).fed(b"input ");
            assert_eq!(ran.succeeded(), printed);
        }
    }
}

/// Reverses each request, claims `extra` more bytes than that, and keeps the enclave's reports.
struct Reverser {
    extra: usize,
    reports: Arc<Mutex<Vec<u64>>>,
}

impl Host for Reverser {
    fn exchange(
        &mut self,
        _: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        reply.copy_from_slice(request);
        reply.reverse();
        Ok(reply.len().saturating_add(self.extra))
    }

    fn call(&mut self, _: Function, code: u64) -> Result<u64, HostError> {
        self.reports.lock().unwrap().push(code);
        Ok(0)
    }
}

#[test]
fn an_enclave_takes_replies_of_any_length_but_none_beyond_its_buffer() {
    let violation = HostError::Violation.code();
    for (extra, expected) in [(0, 0), (1, violation), (usize::MAX, violation)] {
        for on in backends() {
            let reports = Arc::new(Mutex::new(Vec::new()));
            let shared = Arc::clone(&reports);
            let enclave = Enclave::load(image("exchanger"), on, CostModel::none()).unwrap();
            let enclave = enclave.with_functions(Box::new(move || {
                Box::new(Reverser { extra, reports: shared.clone() })
            }));
            assert!(matches!(enclave.run(&[]).unwrap(), Outcome::Success));
            assert_eq!(*reports.lock().unwrap(), [expected; 21]);
        }
    }
}

#[test]
fn an_enclave_refuses_user_memory_that_is_not_wholly_outside_it() {
    let image = image("exchanger");
    let (size, heap) = (image.layout().size, image.runtime().heap.start);
    let outside = vec![0u64; 1024];
    let outside = outside.as_ptr() as u64;
    let addresses: [(&dyn Fn(u64) -> u64, bool); 7] = [
        (&|_| outside, true),
        (&|base| base + heap, false),
        (&|base| base - 8, false),
        (&|base| base + size - 8, false),
        (&|_| outside + 1, false),
        (&|_| 0, false),
        (&|_| u64::MAX - 7, false),
    ];
    for (index, (address, acceptable)) in addresses.into_iter().enumerate() {
        for on in backends() {
            let platform = on.load(&image).unwrap();
            let alloc = |call| (call == Usercall::Alloc).then(|| address(platform.base()));
            let [next, _, argument, ..] = play_host(&mut *platform.gate(0).unwrap(), [0; 5], alloc);
            let expected = match acceptable {
                true => (Usercall::Exchange as u64, outside),
                false => (Usercall::Call as u64, HostError::Violation.code()),
            };
            assert_eq!((next, argument), expected, "address {index}");
        }
    }
}

#[test]
fn an_enclave_refuses_shared_memory_that_is_not_wholly_outside_it() {
    let elf = PAYLOADS.find("boundary", Build::Sgx).unwrap().elf();
    let image = Image::from_elf(elf.into(), Settings { heap_size: 1 << 20, ..Settings::default() });
    let (image, outside) = (image.unwrap(), vec![0u64; 1024]);
    let (outside, heap) = (outside.as_ptr() as u64, image.runtime().heap.start);
    let args =
        [c"boundary", c"switchless"].map(|arg| [arg.as_ptr() as u64, arg.count_bytes() as u64]);
    let addresses: [(&dyn Fn(u64) -> u64, bool); 4] = [
        (&|_| outside, true),
        (&|base| base + heap, false),
        (&|base| base - 8, false),
        (&|_| outside + 1, false),
    ];
    for (index, (address, acceptable)) in addresses.into_iter().enumerate() {
        for on in backends() {
            let platform = on.load(&image).unwrap();
            let entry = [args.as_ptr() as u64, 2, 0, 0, 0];
            let [next, ..] = play_host(&mut *platform.gate(0).unwrap(), entry, |call| match call {
                Usercall::Share => Some(address(platform.base())),
                Usercall::Alloc => Some(outside),
                Usercall::Free => Some(0),
                _ => None,
            });
            // It goes on to ask for its first batch, or writes why not.
            let expected = if acceptable { Usercall::Call } else { Usercall::Write };
            assert_eq!(Usercall::from_number(next), Some(expected), "address {index}");
        }
    }
}

#[test]
fn a_busy_tcs_cannot_be_entered() {
    let args =
        [c"unruly", c"stay-inside"].map(|arg| [arg.as_ptr() as u64, arg.count_bytes() as u64]);
    for on in backends() {
        let (platform, inside) = (Backend::load(on, &image("unruly")).unwrap(), AtomicU64::new(0));
        thread::scope(|scope| {
            let first = scope.spawn(|| {
                play_host(
                    &mut *platform.gate(0).unwrap(),
                    [args.as_ptr() as u64, 2, 0, 0, 0],
                    |call| match call {
                        Usercall::Alloc => Some(inside.as_ptr() as u64),
                        Usercall::Free => Some(0),
                        _ => None,
                    },
                )
            });
            eventually("the first thread", || (inside.load(Ordering::SeqCst) == 1).then_some(()));
            let second = platform.gate(0).unwrap().enter([0; 5], &mut 0);
            inside.store(0, Ordering::SeqCst);
            assert_eq!(second.unwrap_err().kind, FaultKind::BusyTcs);
            assert_eq!(first.join().unwrap()[..2], [Usercall::Exit as u64, 0]);
        });
    }
}
