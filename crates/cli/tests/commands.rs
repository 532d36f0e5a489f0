//! The `samovar` command as people use it, with real images, processes, sockets and files.
//!
//! These tests share one program, which builds fastest and keeps all cores busy. Only tests that
//! change or inspect their whole process have a program of their own.

mod aggregate;
mod attesting;
mod benchmarks;
mod enclaves;
mod events;
mod faults;
mod kubernetes;
mod lab_commands;
mod messaging;
mod stream;
mod support;
