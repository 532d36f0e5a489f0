//! Draws charts as SVG. Each is drawn once, for a page and for a file of its own.
//!
//! Horizontal positions are percentages and vertical ones pixels, so a plot fits any width and its
//! text keeps its size.

pub mod axis;
mod band;
pub mod frame;
pub mod lines;
pub mod shapes;

pub use band::{Band, BandPoint, Panel};

/// The style sheet of every plot. A page that shows plots must include it.
pub const STYLE: &str = include_str!("plot.css");

/// How every plot's file begins.
pub const FILE_START: &str = r#"<svg class="plot" xmlns="#;
