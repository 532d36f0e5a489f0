//! A profile as a flame graph of exits.

use std::io;

use inferno::flamegraph::{self, Options};
use samovar_command::text::{one_line, quantity};

use super::Profile;

impl Profile {
    /// An SVG in which a function's width is its share of the exits, and so of the time that
    /// transitions would take.
    pub fn flame_graph(&self) -> io::Result<Vec<u8>> {
        let line = |path: Vec<&str>, usercall: &str, count: u64| {
            // A semicolon, as in an array's type, would start another frame.
            let frames: Vec<_> =
                path.into_iter().map(|name| one_line(name).replace(';', ",")).collect();
            format!("{};usercall {usercall} {count}", frames.join(";"))
        };
        let lines: Vec<_> = self
            .sites
            .iter()
            .map(|it| line(it.path(), it.usercall.name(), it.tally.count))
            .collect();
        let mut options = Options::default();
        options.title = "Enclave exits".into();
        options.subtitle = Some(format!(
            "Counted on {}; on hardware they would take {} (modelled)",
            self.backend,
            quantity(self.modelled_transition_seconds, "s")
        ));
        options.count_name = "exits".into();
        options.deterministic = true;
        let mut svg = Vec::new();
        flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
        Ok(svg)
    }
}
