//! Why a stream cannot be made, or a value added.

/// Parameters that no stream can have.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A name that no mechanism has.
    #[error("there is no mechanism {0:?}; choose blt, honaker or tree")]
    Mechanism(String),
    /// Too few or too many values.
    #[error("a capacity of {0} is out of range; choose one from 1 to 2^32")]
    Capacity(u64),
    /// Bounds with no values between them.
    #[error(
        "the bounds {0:?} and {1:?} hold no range; give the lower one first, and then a higher one"
    )]
    Order(f64, f64),
    /// A bound that is too large or too small to compute with.
    #[error("the bound {0:?} is out of range; use 0 or a size from 1e-100 to 1e100")]
    Bound(f64),
    /// An epsilon that is no positive number.
    #[error("an epsilon of {0:?} is out of range; choose a positive one, such as 1")]
    Epsilon(f64),
    /// A delta that promises nothing, or more than the noise can keep.
    #[error("a delta of {0:?} is out of range; choose one from 1e-15 to below 1, such as 1e-9")]
    Delta(f64),
    /// A budget whose noise does not fit the grid.
    #[error("the budget comes to a rho of {0:?}; choose one that comes to between 1e-12 and 1e12")]
    Rho(f64),
    /// Statistics that cannot be had with these bounds, or without any.
    #[error(
        "ask for a count, a sum or a mean, and give bounds for a sum or a mean and not otherwise"
    )]
    Statistics,
    /// A bound on a person's rows that is out of range.
    #[error("{0} rows for each person are out of range; choose from 1 to 100,000")]
    MaxRows(u32),
    /// A budget that is too small to share among so many rows.
    #[error(
        "the budget is too small for so many rows of each person; raise it, or allow fewer rows"
    )]
    TooThin,
    /// Too few or too many periods.
    #[error("{0} periods are out of range; choose dates that give from 1 to 1,000,000")]
    Periods(i64),
    /// A name that no length of period has.
    #[error("there is no period {0:?}; choose minute, hour, day, week or month")]
    Every(String),
}

/// Why a value was not added. The stream is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It is NaN or an infinity.
    #[error("the value is not a finite number")]
    NotFinite,
    /// The stream has all the values that it was made for.
    #[error("the stream is full; create one with a larger capacity")]
    Full,
}
