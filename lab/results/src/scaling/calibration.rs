//! Finds a size of work that takes long enough.

use std::time::Duration;

use samovar_command::{Error, Result};

use crate::text::quantity;

/// Grows a size until its work takes the target time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// The first size to try.
    pub initial: u64,
    /// What each size is multiplied by; more than 1.
    pub growth: f64,
    /// The last size to try.
    pub maximum: u64,
    /// The time to reach.
    pub target: Duration,
}

/// Where a calibration stopped.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibrated {
    /// The size to use.
    pub size: u64,
    /// What it took.
    pub time: Duration,
    /// How many sizes were tried.
    pub attempts: usize,
    /// How it missed its target, if it did. Pass it to `Case::warn`.
    pub miss: Option<String>,
}

impl Calibration {
    /// Calls `measure` with growing sizes.
    pub fn run(&self, mut measure: impl FnMut(u64) -> Result<Duration>) -> Result<Calibrated> {
        if !(1..=self.maximum).contains(&self.initial) || self.growth.is_nan() || self.growth <= 1.0
        {
            return Err(Error::usage(
                "calibration needs an initial size from 1 to the maximum, and a growth above 1",
            ));
        }
        let (mut size, mut attempts) = (self.initial, 1);
        loop {
            let time = measure(size)?;
            if time >= self.target || size == self.maximum {
                return Ok(Calibrated { size, time, attempts, miss: self.miss(size, time) });
            }
            size = self.after(size);
            attempts += 1;
        }
    }

    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    fn after(&self, size: u64) -> u64 {
        ((size as f64 * self.growth).round() as u64).clamp(size + 1, self.maximum)
    }

    /// Says how a run that ended at this size and time missed the target, if it did.
    pub fn miss(&self, size: u64, time: Duration) -> Option<String> {
        let (time, target) = (time.as_secs_f64(), self.target.as_secs_f64());
        let remedy = if time < target {
            "raise the maximum size"
        } else if time <= target * self.growth * 2.0 {
            return None;
        } else if size == self.initial {
            "lower the initial size or raise the target"
        } else {
            "lower the growth"
        };
        let (time, target) = (quantity(time, "s"), quantity(target, "s"));
        Some(format!(
            "calibration missed its target of {target}: size {size} takes {time}; {remedy}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Calibration = Calibration {
        initial: 256,
        growth: 2.0,
        maximum: 5000,
        target: Duration::from_micros(500),
    };

    fn at_nanoseconds_each(each: u64) -> Calibrated {
        USUAL.run(|size| Ok(Duration::from_nanos(size * each))).unwrap()
    }

    #[test]
    fn stops_at_the_first_size_that_reaches_the_target() {
        let found = at_nanoseconds_each(500);
        assert_eq!((found.size, found.attempts, found.miss), (1024, 3, None));
    }

    #[test]
    fn says_when_it_falls_short_or_overshoots() {
        let short = at_nanoseconds_each(1);
        assert_eq!(short.size, 5000);
        assert!(short.miss.unwrap().ends_with("raise the maximum size"));
        let over = at_nanoseconds_each(450_000).miss.unwrap();
        assert!(over.contains("target of 500 µs: size 256 takes 115 ms"), "{over}");
    }

    #[test]
    fn refuses_settings_that_would_never_end() {
        let broken = [
            Calibration { growth: 1.0, ..USUAL },
            Calibration { growth: f64::NAN, ..USUAL },
            Calibration { initial: 0, ..USUAL },
            Calibration { maximum: 255, ..USUAL },
        ];
        for calibration in broken {
            assert_eq!(calibration.run(|_| Ok(Duration::ZERO)).unwrap_err().exit_code(), 2);
        }
    }
}
