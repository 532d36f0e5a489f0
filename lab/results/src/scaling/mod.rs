//! Calibration and sweeps over threads, written once for every suite.

mod calibration;
mod curves;
mod sweep;

pub use calibration::{Calibrated, Calibration};
pub use curves::{EFFICIENCY, SPEEDUP, THROUGHPUT, add_speedups, curve_id};
pub use sweep::{Scaling, Step, Sweep};
