//! Offsets in an enclave, named and printed as Rust prints a backtrace.

use std::fmt;

use samovar_image::{Frame, Image};

/// Each call's offset, how many times in a row it recurs, and the functions there.
#[derive(Debug, Default)]
pub(super) struct Backtrace(Vec<(u64, usize, Vec<Frame>)>);

impl Backtrace {
    pub fn new(offsets: &[u64], image: &Image) -> Self {
        let symbols = image.symbols();
        let name = |offset| symbols.as_ref().map(|it| it.frames(offset)).unwrap_or_default();
        let runs = offsets.chunk_by(u64::eq).map(|run| (run[0], run.len(), name(run[0])));
        Self(runs.collect())
    }

    /// Whether a function is on it, given its path.
    pub fn has(&self, function: &str) -> bool {
        self.position(function).is_some()
    }

    fn position(&self, function: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|call| call.2.iter().any(|frame| frame.function.starts_with(function)))
    }

    /// Without `std`'s start-up and its machinery for panics, which it marks for this purpose.
    fn short(&self) -> &[(u64, usize, Vec<Frame>)] {
        let after = |mark| self.position(mark).map(|at| at + 1);
        let start = after("std::sys::backtrace::__rust_end_short_backtrace").unwrap_or(0);
        let end =
            after("std::sys::backtrace::__rust_begin_short_backtrace").unwrap_or(self.0.len());
        self.0.get(start..end).unwrap_or(&self.0)
    }

    pub fn is_named(&self) -> bool {
        self.0.iter().any(|call| !call.2.is_empty())
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        write!(f, "\nenclave backtrace:")?;
        for (number, (offset, repeats, frames)) in self.short().iter().enumerate() {
            write!(f, "\n{number:4}: {offset:#9x}")?;
            for (depth, Frame { function, location }) in frames.iter().enumerate() {
                write!(f, "{} {function}", if depth == 0 { "" } else { "\n               " })?;
                if let Some(location) = location {
                    write!(f, "\n                    at {location}")?;
                }
            }
            if *repeats > 1 {
                write!(f, "\n                ({repeats} times)")?;
            }
        }
        if !self.is_named() {
            write!(f, "\nfor function names, give the image's ELF with --symbols, unstripped")?;
        }
        Ok(())
    }
}
