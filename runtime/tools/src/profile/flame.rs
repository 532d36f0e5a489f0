//! A profile as flame graphs.

use std::io;

use inferno::flamegraph::{self, Options};
use samovar_command::text::{one_line, quantity};

use super::Profile;

impl Profile {
    /// An SVG in which a function's width is its processor time, in the simulator.
    pub fn time_graph(&self) -> io::Result<Vec<u8>> {
        let lines = self
            .slices
            .iter()
            .map(|it| line(it.stack.path(), it.leaf(), (it.seconds * 1e6).ceil()));
        let subtitle = format!("Sampled on {}, with no transitions added (measured)", self.backend);
        draw("Processor time", subtitle, "µs", lines.collect())
    }

    /// An SVG in which a function's width is its share of the exits, and so of the time that
    /// transitions would take.
    pub fn exit_graph(&self) -> io::Result<Vec<u8>> {
        let lines = self.sites.iter().map(|it| {
            line(
                it.stack.path(),
                Some(format!("usercall {}", it.usercall.name())),
                it.tally.count as f64,
            )
        });
        let subtitle = format!(
            "Counted on {}; on hardware they would take {} (modelled)",
            self.backend,
            quantity(self.modelled_transition_seconds, "s")
        );
        draw("Enclave exits", subtitle, "exits", lines.collect())
    }
}

fn line(path: Vec<&str>, leaf: Option<String>, width: f64) -> String {
    // A semicolon, as in an array's type, would start another frame.
    let frames =
        path.into_iter().chain(leaf.as_deref()).map(|name| one_line(name).replace(';', ","));
    format!("{} {width}", Vec::from_iter(frames).join(";"))
}

fn draw(title: &str, subtitle: String, unit: &str, mut lines: Vec<String>) -> io::Result<Vec<u8>> {
    if lines.is_empty() {
        lines.push("(nothing was recorded) 1".into());
    }
    let mut options = Options::default();
    options.title = title.into();
    options.subtitle = Some(subtitle);
    options.count_name = unit.into();
    options.deterministic = true;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
    Ok(svg)
}
