//! For tests. An example program marks its secrets as undefined, and a test runs it under
//! valgrind's memcheck, which then reports any branch or address that depends on one.

mod marks;
mod program;

pub use marks::{classify, declassify, trust};
pub use program::Program;
