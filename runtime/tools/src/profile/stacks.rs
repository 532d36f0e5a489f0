//! Giving names to the frames of stacks, and finding the user's own function among them.

use std::collections::HashMap;

use samovar_abi::usercall::Usercall;
use samovar_host::observe::{Tally, Trace};
use samovar_image::{Frame, Image, Symbols};

const UNKNOWN: &str = "(unknown)";

/// The exits from one stack.
pub(crate) struct Named {
    pub usercall: Usercall,
    pub parks: bool,
    pub stack: Stack,
    pub tally: Tally,
}

/// The active calls of a thread.
#[derive(Clone)]
pub(crate) struct Stack {
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The function whose machine code was running, be it the library's.
    pub running: String,
}

/// Looks up each offset once.
pub(crate) struct Names<'a> {
    symbols: Option<Symbols<'a>>,
    known: HashMap<u64, Vec<Frame>>,
}

impl<'a> Names<'a> {
    pub fn new(image: &'a Image) -> Self {
        Self { symbols: image.symbols(), known: HashMap::new() }
    }

    pub fn of(&mut self, offsets: &[u64]) -> Stack {
        let frames = offsets.iter().flat_map(|&offset| {
            let look_up = || self.symbols.as_ref().map(|it| it.frames(offset)).unwrap_or_default();
            self.known.entry(offset).or_insert_with(look_up).clone()
        });
        let frames = frames.collect();
        let running = offsets.first().and_then(|it| self.known[it].last());
        Stack { frames, running: running.map_or(UNKNOWN, |it| &it.function).into() }
    }
}

pub(crate) fn name_sites(trace: &Trace, names: &mut Names) -> Vec<Named> {
    let mut sites: Vec<_> = trace.exits.iter().collect();
    sites.sort_by_key(|(site, _)| (site.usercall, &site.stack));
    (sites.into_iter())
        .map(|(site, tally)| Named {
            usercall: site.usercall,
            parks: site.parks,
            stack: names.of(&site.stack),
            tally: *tally,
        })
        .collect()
}

impl Stack {
    /// The innermost function that is not Rust's own library, else a name for all of that.
    pub fn caller(&self) -> &str {
        // Brief debug information names an inlined closure by its number alone.
        let own = || self.frames.iter().filter(|frame| !is_library(frame));
        let starts_work = |it: &Frame| it.function.contains("__rust_begin_short_backtrace");
        match own().find(|it| !it.function.starts_with("{closure")).or(own().next()) {
            Some(frame) => &frame.function,
            None if self.frames.is_empty() => UNKNOWN,
            None if self.frames.iter().any(starts_work) => "(a thread's closure)",
            None => "(std's start and end)",
        }
    }

    /// The file and line of the [caller](Self::caller), if the image has debug information.
    pub fn line(&self) -> Option<&str> {
        self.frames.iter().find(|frame| !is_library(frame))?.location.as_deref()
    }

    /// What a thread that parks is waiting for.
    pub fn awaited(&self) -> &'static str {
        let library = || self.frames.iter().take_while(|frame| is_library(frame));
        let passes_through = |part: &str| {
            library().any(|it| {
                it.function.contains(part)
                    || it.location.as_ref().is_some_and(|at| at.contains(part))
            })
        };
        let marks = [
            ("mpmc", "channel"),
            ("arrier", "barrier"),
            ("ondvar", "condition"),
            ("waitqueue", "lock"),
            ("join", "join"),
            ("scope", "join"),
        ];
        marks.into_iter().find(|(mark, _)| passes_through(mark)).map_or("other", |(_, kind)| kind)
    }

    /// From `main` inwards. Of each stretch of library functions only the first is kept:
    /// the one that the user called.
    pub fn path(&self) -> Vec<&str> {
        let outermost_first = self.frames.iter().rev().skip_while(|frame| is_library(frame));
        let mut path: Vec<_> = outermost_first.collect();
        path.dedup_by(|later, earlier| is_library(later) && is_library(earlier));
        let names = path.into_iter().map(|frame| frame.function.as_str());
        let names: Vec<_> = names.collect();
        if names.is_empty() { vec![self.caller()] } else { names }
    }
}

/// Debug information gives the source's place. Without it, the name must do.
pub(crate) fn is_library(frame: &Frame) -> bool {
    let path = frame.function.trim_start_matches(['<', '&']).trim_start_matches("mut ");
    // `<T as std::Trait>::method` is the library's too.
    let path =
        path.split_once(" as ").filter(|(of, _)| !of.contains("::")).map_or(path, |(_, rest)| rest);
    let starts = [
        "std::",
        "core::",
        "alloc::",
        "test::",
        "dlmalloc::",
        "hashbrown::",
        "compiler_builtins::",
        "__rust",
        "__rdl_",
        "__llvm_lvi_thunk",
    ];
    let names =
        ["main", "entry", "sgx_entry", "usercall", "memcpy", "memmove", "memset", "memcmp", "bcmp"];
    // The last two are crates that `std` is built from.
    let places = ["/rustc/", "/hashbrown-0.", "/dlmalloc-0."];
    frame.location.as_ref().is_some_and(|at| places.iter().any(|place| at.contains(place)))
        || starts.iter().any(|start| path.starts_with(start))
        || names.contains(&path) && frame.location.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_is_told_from_the_program_by_name_or_by_place() {
        let frame = |function: &str, at: Option<&str>| Frame {
            function: function.into(),
            location: at.map(String::from),
        };
        for name in [
            "std::io::_print",
            "<&std::net::TcpStream as std::io::Write>::write",
            "<&mut W as core::fmt::Write>::write_str",
            "main",
        ] {
            assert!(is_library(&frame(name, None)), "{name}");
        }
        for name in [
            "app::main",
            "<app::Log as std::io::Write>::write",
            "standard::log",
            "app::alloc::grow",
        ] {
            assert!(!is_library(&frame(name, None)), "{name}");
        }
        assert!(is_library(&frame(
            "write_all<Stdout>",
            Some("/rustc/abc/library/std/src/io/mod.rs:1")
        )));
        assert!(is_library(&frame("find_inner", Some("/cargo/hashbrown-0.16.1/src/raw.rs:1"))));
        assert!(!is_library(&frame("main", Some("src/main.rs:1"))));
    }
}
