//! Differentially private running totals. All of it is trusted code.
//!
//! ```
//! use samovar_aggregate_mechanism::{Answer, Budget, Mechanism, Parameters, Seed, Total};
//!
//! let parameters = Parameters::new(Mechanism::Blt, 1024, [0.0, 100.0], Budget::Rho(0.5))?;
//! # let fresh_random_bytes = [7; 32];
//! let mut total = Total::new(&parameters, Seed::new(fresh_random_bytes), Answer::default());
//! let answer = total.add(42.0)?;
//! assert!((answer.sum - 42.0).abs() < 6.0 * answer.std_error);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That protects one value, and shows how many there are. [`series`] protects whole people.
//!
//! A value is clipped and put on a grid of integers. A mechanism encodes those, [`Gaussian`] noise
//! is added in integers, and the total is decoded from the noisy integers alone. So rounding in
//! floating point can cost accuracy, but never privacy.

mod blt;
mod budget;
mod counter;
mod error;
mod fraction;
mod gaussian;
mod grid;
mod parameters;
pub mod series;
mod total;
mod tree;

pub use budget::Budget;
pub use counter::Mechanism;
pub use error::{Error, Refusal};
pub use gaussian::{Gaussian, Seed};
pub use parameters::{MOST_VALUES, Parameters};
pub use total::{Answer, Total};
