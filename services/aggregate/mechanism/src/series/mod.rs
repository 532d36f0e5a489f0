//! Counts, sums and means for each period and key, which protect whole people.
//!
//! Two data sets are neighbours if one has all the rows of one more person, so the number of rows is
//! private too. A [`Plan`] says what is published. A [`Batch`] carries it out on rows that are all at
//! hand, and [`Live`] on rows that arrive.
//!
//! ```
//! use samovar_aggregate_mechanism::series::{Batch, Keys, Plan, Row, Statistics};
//! use samovar_aggregate_mechanism::{Budget, Seed};
//!
//! let plan = Plan::new(Statistics::COUNT, None, 1, Budget::Rho(0.5))?;
//! # let fresh_random_bytes = [7; 32];
//! let mut batch = Batch::new(plan, 7, Keys::Declared(1), Seed::new(fresh_random_bytes))?;
//! (0..700).for_each(|person| batch.add(Some(person), Row { key: 0, period: person % 7, value: 0.0 }));
//! let mut release = batch.release();
//! let last = release.lines(0).last().unwrap().running.count.unwrap();
//! assert!((last.value - 700.0).abs() < 6.0 * last.std_error);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod calendar;
mod figures;
mod live;
mod plan;
mod tally;

pub use batch::{Batch, Keys, Release, Row};
pub use calendar::Every;
pub use figures::{Estimate, Figures, Line, Noisy, Rising, Sums};
pub use live::Live;
pub use plan::{Cost, Plan, Statistics};
