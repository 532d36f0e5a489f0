//! Dates and times as spreadsheets save them.
//!
//! Other cells can get a file refused, or settle the order of day and month, but never change what a
//! cell of an accepted file means. Otherwise one person's row could move everybody else's.

use std::ops::Range;

use time::{Date, Month};

use crate::column::shown;

const DAY: i64 = 86_400;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The order of day, month and year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    Dmy,
    Mdy,
    Ymd,
}

/// The seconds since 1970 that a cell covers: one, or a whole minute, day or month.
pub type Span = Range<i64>;

/// Reads the dates of one column.
pub struct Dates {
    /// The orders that fit all cells so far.
    orders: Vec<Order>,
    is_given: bool,
}

impl Dates {
    pub fn new(given: Option<Order>) -> Self {
        let orders = given.map_or_else(|| vec![Order::Dmy, Order::Mdy, Order::Ymd], |it| vec![it]);
        Self { orders, is_given: given.is_some() }
    }

    /// Gives none if the cells so far leave its meaning open.
    pub fn read(&mut self, cell: &str) -> Result<Option<Span>, String> {
        let no_date = || {
            format!(
                "{} is no date that can be read; save dates as 2026-03-31 or 2026-03-31 09:30",
                shown(cell)
            )
        };
        let hour = cell
            .find(':')
            .map(|colon| cell[..colon].trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let (date, time) = cell.split_at(hour.unwrap_or(cell.len()));
        let within =
            if time.is_empty() { None } else { Some(time_of_day(time).ok_or_else(no_date)?) };
        let at = |span: Span| {
            within.clone().map_or(span.clone(), |it| span.start + it.start..span.start + it.end)
        };
        let date = date
            .strip_suffix('T')
            .filter(|it| it.ends_with(|it: char| it.is_ascii_digit()))
            .unwrap_or(date);
        let parts = parts(date).ok_or_else(no_date)?;
        let is_numeric = parts.iter().all(|it| it.starts_with(|it: char| it.is_ascii_digit()));
        let settled = match parts {
            [whole, "", ""] if whole.len() == 8 && whole.is_ascii() => day(&whole[..4], &whole[4..6], &whole[6..]),
            [year, month, ""] | [month, year, ""] if year.len() == 4 && number(year).is_some() => whole_month(year, month),
            [year, month, of] if year.len() == 4 && number(year).is_some() => day(year, month, of),
            [month, of, year] if number(month).is_none() => day(year, month, of),
            [of, month, year] if !is_numeric || !self.is_given && year.len() == 4 && date.contains('.') => day(year, month, of),
            _ => return self.by_order(parts).map(|it| it.map(at)).map_err(|fits_another| match fits_another {
                true => format!("{} has its day and month in another order than --date-order or the rows above; save dates as 2026-03-31", shown(cell)),
                false => no_date(),
            }),
        };
        settled.map(at).map(Some).ok_or_else(no_date)
    }

    /// The error says whether an order that has been ruled out would fit.
    fn by_order(&mut self, [first, second, third]: [&str; 3]) -> Result<Option<Span>, bool> {
        let all = [day(third, second, first), day(third, first, second), day(first, second, third)];
        self.orders.retain(|it| all[*it as usize].is_some());
        let mut readings = self.orders.iter().map(|it| &all[*it as usize]);
        let one = readings.next().ok_or_else(|| all.iter().any(Option::is_some))?;
        Ok(one.clone().filter(|_| readings.all(|other| other == one)))
    }
}

/// The error for a cell whose meaning stays open.
pub fn ambiguous(cell: &str) -> String {
    format!(
        "{} is ambiguous, as nothing shows the order of day, month and year; give --date-order dmy, mdy or ymd",
        shown(cell)
    )
}

fn number(text: &str) -> Option<u16> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// The place of a name, which may be cut to three letters or more.
fn place(names: &[&str], word: &str) -> Option<u16> {
    let is_it = |name: &str| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    (1..).zip(names).find(|(_, name)| is_it(name)).map(|it| it.0)
}

/// Up to three words or numbers, without any day of the week.
fn parts(date: &str) -> Option<[&str; 3]> {
    let is_weekday = |word: &str| {
        !word.starts_with(|it: char| it.is_ascii_digit()) && place(&WEEKDAYS, word).is_some()
    };
    let mut words = date
        .split(['-', '/', '.', ',', ' ', '\u{a0}'])
        .filter(|it| !it.is_empty() && !is_weekday(it));
    let parts = [(); 3].map(|()| words.next().unwrap_or_default());
    words.next().is_none().then_some(parts)
}

fn date(year: &str, month: &str, day: u16) -> Option<Date> {
    let year = match (year.len(), number(year)?) {
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year @ 1600..2400) => year,
        _ => return None,
    };
    let month =
        Month::try_from(u8::try_from(number(month).or_else(|| place(&MONTHS, month))?).ok()?)
            .ok()?;
    Date::from_calendar_date(year.into(), month, day.try_into().ok()?).ok()
}

fn days_from(date: Date, days: u8) -> Span {
    let start = date.midnight().as_utc().unix_timestamp();
    start..start + i64::from(days) * DAY
}

fn day(year: &str, month: &str, day: &str) -> Option<Span> {
    date(year, month, number(day).filter(|_| day.len() <= 2)?).map(|it| days_from(it, 1))
}

fn whole_month(year: &str, month: &str) -> Option<Span> {
    date(year, month, 1).map(|it| days_from(it, it.month().length(it.year())))
}

/// Seconds since midnight, and in UTC if it has an offset.
fn time_of_day(text: &str) -> Option<Span> {
    let end =
        text.find(|it: char| !it.is_ascii_digit() && !":.,".contains(it)).unwrap_or(text.len());
    let (clock, rest) =
        (text[..end].split(['.', ',']).next()?, text[end..].trim_start().to_ascii_lowercase());
    let mut fields = clock.split(':').map(|it| number(it).map(i64::from));
    let (hour, minute, second) = (fields.next()??, fields.next()??, fields.next());
    let (hour, zone) = match rest.split_at_checked(2) {
        Some((half @ ("am" | "pm"), zone)) if (1..=12).contains(&hour) => {
            (hour % 12 + if half == "pm" { 12 } else { 0 }, zone)
        }
        _ => (hour, &*rest),
    };
    let zone = zone.trim().trim_start_matches("utc").trim_start_matches("gmt").replace(':', "");
    let offset = match (zone.split_at_checked(1), zone.len()) {
        (_, 0) | (Some(("z", "")), _) => 0,
        (Some((sign @ ("+" | "-"), size)), 2 | 3 | 5) => {
            let size = i64::from(number(size)?) * if size.len() == 4 { 1 } else { 100 };
            (size <= 1500 && size % 100 < 60).then_some(size / 100 * 3600 + size % 100 * 60)?
                * if sign == "-" { -1 } else { 1 }
        }
        _ => return None,
    };
    let (length, second) = second.map_or(Some((60, 0)), |it| Some((1, it?)))?;
    let start = hour * 3600 + minute * 60 + second.min(59) - offset;
    (hour < 24 && minute < 60 && second <= 60 && fields.next().is_none())
        .then_some(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 31 March 2026.
    const MIDNIGHT: i64 = 1_774_915_200;

    fn alone(cell: &str) -> Result<Option<i64>, String> {
        Dates::new(None).read(cell).map(|it| it.map(|span| span.start - MIDNIGHT))
    }

    #[test]
    fn every_usual_form_gives_the_same_time() {
        for cell in [
            "2026-03-31",
            "2026/3/31",
            "20260331",
            "31.03.2026",
            "31/3/2026",
            "3/31/26",
            "31-Mar-26",
            "Tuesday, March 31, 2026",
            "31 MAR 2026",
        ] {
            assert_eq!(alone(cell), Ok(Some(0)), "{cell}");
        }
        for cell in [
            "2026-03-31T13:30",
            "2026-03-31 13:30:00.250Z",
            "3/31/2026 1:30 PM",
            "2026-04-01T00:00:00+10:30",
            "2026-03-31 08:30:00 -0500",
            "Tue, 31 Mar 2026 13:30:00 GMT",
            "3/31/2026, 1:30:00\u{202f}pm",
        ] {
            assert_eq!(alone(cell), Ok(Some(48_600)), "{cell}");
        }
        assert_eq!(alone("3/31/2026 12:00 AM"), Ok(Some(0)));
        assert_eq!(
            Dates::new(None).read("Mar 2026"),
            Ok(Some(MIDNIGHT - 30 * DAY..MIDNIGHT + DAY))
        );
    }

    #[test]
    fn what_could_be_misread_is_not_read() {
        assert_eq!(["1/2/2026", "31/03/26", "01.02.03"].map(alone), [Ok(None), Ok(None), Ok(None)]);
        for cell in [
            "46112",
            "2026",
            "2026-02-30",
            "3/31",
            "13:30",
            "2026-03-31 25:00",
            "2026-03-31 9:00 EST",
            "1774915200",
            "ééééé",
            "Mar-26",
        ] {
            assert!(alone(cell).is_err(), "{cell}");
        }
    }

    #[test]
    fn no_cell_changes_the_meaning_of_another_in_a_file_that_is_accepted() {
        let cells = [
            "1/2/2026",
            "13/2/2026",
            "2/13/2026",
            "5/5/2026",
            "26/02/13",
            "01/02/03",
            "99/01/02",
            "1.2.2026",
        ];
        let read = |file: &[&str]| {
            let mut dates = Dates::new(None);
            file.iter().try_for_each(|it| dates.read(it).map(drop)).ok()?;
            file.iter().map(|it| dates.read(it).ok()?).collect::<Option<Vec<_>>>()
        };
        let (mut random, mut pairs) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let file = [(); 3].map(|()| cells[random.usize(..cells.len())]);
            if let (Some(fewer), Some(all)) = (read(&file[..2]), read(&file)) {
                assert_eq!(fewer, all[..2], "{file:?}");
                pairs += 1;
            }
        }
        assert!(pairs > 200);
    }
}
