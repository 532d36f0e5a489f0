//! Which columns are wanted, and the user's choices of how to read them.

/// The wanted columns, by their headings. Case, spaces and punctuation count only between two that
/// are otherwise alike.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// Those that are read as text. An absent one gives empty cells.
    pub texts: [Option<String>; 3],
    /// The one that is read as numbers. Without it, each row's value is 0.
    pub value: Option<String>,
    /// Whether to refuse a file in which one row could change how others are read.
    pub is_about_people: bool,
    /// How their cells are read.
    pub reading: Reading,
}

impl Columns {
    /// One column of numbers.
    pub fn of_values(name: &str, reading: Reading) -> Self {
        Self { value: Some(name.into()), reading, ..Self::default() }
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.texts.iter().chain([&self.value]).flatten().map(|it| it.trim()).collect()
    }
}

/// What to do where a file leaves its meaning open. Without a choice, such a file is refused.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Reading {
    /// The decimal mark, where a cell such as 1,234 leaves it open
    #[arg(long, value_name = "point|comma", value_parser = decimal)]
    pub decimal: Option<char>,
    /// Pass over a row with an empty cell or NA, or take this number for its value
    #[arg(long, value_name = "skip|VALUE", value_parser = missing, allow_negative_numbers = true)]
    pub missing: Option<Missing>,
    /// Pass over rows that are labelled like a total or an average, or read them as data
    #[arg(long, value_name = "skip|keep", hide_possible_values = true)]
    pub summary_rows: Option<SummaryRows>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    Skip,
    Value(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SummaryRows {
    Skip,
    Keep,
}

fn decimal(text: &str) -> Result<char, &'static str> {
    match text {
        "point" | "." => Ok('.'),
        "comma" | "," => Ok(','),
        _ => Err("choose point or comma"),
    }
}

fn missing(text: &str) -> Result<Missing, &'static str> {
    let value = text.parse().ok().filter(|it: &f64| it.is_finite()).map(Missing::Value);
    value
        .or((text == "skip").then_some(Missing::Skip))
        .ok_or("give skip, or a number with a decimal point")
}
