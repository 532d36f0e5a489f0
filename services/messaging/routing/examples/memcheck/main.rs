//! Runs oblivious code with its secrets marked undefined, so that valgrind's memcheck reports any
//! branch or address that depends on one. `tests/memcheck.rs` builds it and judges the reports.

mod backlog;
mod epoch;
mod kernels;

use std::hint::black_box;
use std::process::ExitCode;

use samovar_messaging_routing::Limits;
use samovar_oblivious::Choice;

fn main() -> ExitCode {
    let (one, several) = (Limits { send: 1, receive: 1 }, Limits { send: 2, receive: 3 });
    let off = Limits::OFF;
    match std::env::args().nth(1).as_deref() {
        Some("kernels") => kernels::run(),
        Some("backlog") => backlog::run(),
        Some("token") => [one, several].into_iter().for_each(|it| epoch::run(it, off, false)),
        Some("id") => [one, several].into_iter().for_each(|it| epoch::run(off, it, false)),
        // Only here does memcheck believe `Choice::declassify`.
        Some("prepared") => {
            Choice::audit(samovar_taint::trust);
            [one, several].into_iter().for_each(|it| epoch::run(it, off, true));
            [one, several].into_iter().for_each(|it| epoch::run(off, it, true));
        }
        Some("leaky-order") => epoch::run(one, off, true),
        Some("leaky-branch") => {
            if Choice::equal(epoch::secret_byte().into(), 1).declassify() {
                println!("the slot is real");
            }
        }
        Some("leaky-address") => {
            println!("{}", black_box(&[0_u8; 256])[usize::from(epoch::secret_byte())]);
        }
        _ => {
            eprintln!(
                "usage: valgrind memcheck kernels|backlog|token|id|prepared|leaky-branch|leaky-address|leaky-order"
            );
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
