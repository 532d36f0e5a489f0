//! Quotes that no honest image or quoting enclave would make.
#![allow(unsafe_code, reason = "an allocator that watches sizes")]

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use samovar_sim_cpu::{Machine, Secs, collateral, quoting_enclave};
use samovar_trust::attest::{Check, Identity, Policy, Quote, verify};
use sgx_isa::AttributesFlags;
use support::{NOW, Setup};

thread_local!(static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) });

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: it came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn no_policy_accepts_an_enclave_with_other_attributes() {
    let (machine, collateral) =
        (Machine::new([1; 16], Machine::UP_TO_DATE), collateral(NOW).unwrap());
    let policy = Policy { allow_simulated: true, allow_debug: true, ..Policy::default() };
    let verify_toggled = |flag| {
        let mut secs = Secs::from(Identity::default());
        secs.attributes.flags.toggle(flag);
        let quote = machine.quote(&machine.ereport(&secs, &quoting_enclave(), &[0; 64])).unwrap();
        verify(&Quote::parse(&quote).unwrap(), &collateral, NOW, &policy)
    };
    assert!(verify_toggled(AttributesFlags::empty()).is_ok());
    for (flag, name) in [
        (AttributesFlags::INIT, "INIT"),
        (AttributesFlags::MODE64BIT, "MODE64BIT"),
        (AttributesFlags::PROVISIONKEY, "PROVISIONKEY"),
        (AttributesFlags::EINITTOKENKEY, "EINITTOKENKEY"),
    ] {
        let refusal = verify_toggled(flag).unwrap_err();
        assert!(refusal.check == Check::Attributes && refusal.reason.contains(name), "{refusal}");
    }
}

#[test]
fn a_stated_length_is_not_allocated_unless_the_bytes_are_there() {
    let quote = Setup::new().enclave().quote(b"").unwrap();
    let with = |quote: &[u8], at: usize, field: &[u8]| {
        [&quote[..at], field, &quote[at + field.len()..]].concat()
    };
    let mebibyte = (1u32 << 20).to_le_bytes();
    for (what, altered) in [
        ("the signatures", with(&quote[..436], 432, &mebibyte)),
        ("the authentication data", with(&quote, 1012, &[0xff; 2])),
        ("the certification data", with(&quote, 1048, &mebibyte)),
        ("version 4's certification data", with(&with(&quote, 0, &[4]), 566, &mebibyte)),
    ] {
        LARGEST_ALLOCATION.set(0);
        assert_eq!(Quote::parse(&altered).unwrap_err().check, Check::Format, "{what}");
        assert!(LARGEST_ALLOCATION.get() <= altered.len(), "{what}");
    }
}
