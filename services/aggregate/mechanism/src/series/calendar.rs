//! Periods. Each has a number, which is 0 for the one that holds the start of 1970 in UTC.

use std::fmt;
use std::str::FromStr;

use time::{Date, Month, UtcDateTime};

use crate::Error;

const DAY: i64 = 86_400;
/// 1970 began on a Thursday.
const SINCE_MONDAY: i64 = 3 * DAY;

/// The length of a period. A week begins on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "their names say it")]
pub enum Every {
    Minute,
    Hour,
    Day,
    Week,
    Month,
}

fn civil(seconds: i64) -> UtcDateTime {
    UtcDateTime::from_unix_timestamp(seconds).unwrap_or(if seconds < 0 {
        UtcDateTime::MIN
    } else {
        UtcDateTime::MAX
    })
}

impl Every {
    /// From the shortest to the longest.
    pub const ALL: [Self; 5] = [Self::Minute, Self::Hour, Self::Day, Self::Week, Self::Month];

    /// The number of the period that holds a time, in seconds since 1970.
    pub fn period(self, seconds: i64) -> i64 {
        match self {
            Self::Minute => seconds.div_euclid(60),
            Self::Hour => seconds.div_euclid(3600),
            Self::Day => seconds.div_euclid(DAY),
            Self::Week => seconds.saturating_add(SINCE_MONDAY).div_euclid(7 * DAY),
            Self::Month => {
                let date = civil(seconds);
                i64::from(date.year() - 1970) * 12 + i64::from(u8::from(date.month())) - 1
            }
        }
    }

    /// When a period begins, in seconds since 1970.
    pub fn start(self, period: i64) -> i64 {
        match self {
            Self::Minute => period.saturating_mul(60),
            Self::Hour => period.saturating_mul(3600),
            Self::Day => period.saturating_mul(DAY),
            Self::Week => period.saturating_mul(7 * DAY).saturating_sub(SINCE_MONDAY),
            Self::Month => {
                let year = i32::try_from(1970 + period.div_euclid(12)).unwrap_or(i32::MAX);
                let month = Month::January.nth_next(period.rem_euclid(12).to_le_bytes()[0]);
                Date::from_calendar_date(year, month, 1)
                    .map_or(i64::MAX, |it| it.midnight().as_utc().unix_timestamp())
            }
        }
    }

    /// A period's start, as much of `2026-03-01T09:30` as tells it from others.
    pub fn label(self, period: i64) -> String {
        let at = civil(self.start(period));
        let month = format!("{:04}-{:02}", at.year(), u8::from(at.month()));
        match self {
            Self::Month => month,
            Self::Day | Self::Week => format!("{month}-{:02}", at.day()),
            Self::Minute | Self::Hour => {
                format!("{month}-{:02}T{:02}:{:02}", at.day(), at.hour(), at.minute())
            }
        }
    }
}

impl fmt::Display for Every {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["minute", "hour", "day", "week", "month"][*self as usize])
    }
}

impl FromStr for Every {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|it| it.to_string() == name)
            .ok_or_else(|| Error::Every(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_time_lies_in_its_period() {
        let mut random = fastrand::Rng::with_seed(1);
        for (every, _) in Every::ALL.into_iter().cycle().zip(0..5000) {
            let time = random.i64(-4_000_000_000..8_000_000_000);
            assert!(
                (every.start(every.period(time))..every.start(every.period(time) + 1))
                    .contains(&time)
            );
        }
        // This is Thursday, 29 February 2024, at 13:07:09.
        let labels = Every::ALL.map(|it| it.label(it.period(1_709_212_029)));
        assert_eq!(
            labels,
            ["2024-02-29T13:07", "2024-02-29T13:00", "2024-02-29", "2024-02-26", "2024-02"]
        );
    }
}
