//! What `-Cinstrument-coverage` links against. It need do nothing, because the simulator reads the
//! counters from the enclave's memory when it ends.
#![no_std]
#![feature(profiler_runtime)]
#![profiler_runtime]
#![allow(internal_features)]

/// Instrumented code refers to this, so that a runtime is linked.
#[unsafe(no_mangle)]
static __llvm_profile_runtime: i32 = 0;
