//! Words that spreadsheets put where a number or a label belongs.

/// What marks a row that adds up others, alone or as the first or last word of a label.
const TOTALS: [&str; 10] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sub-total",
    "sous-total",
    "totale",
    "totaal",
    "gesamt",
    "summe",
];

/// What does so only as the whole of a row's first cell, as it is also an everyday word.
const STATISTICS: [&str; 17] = [
    "sum",
    "average",
    "avg",
    "mean",
    "median",
    "count",
    "minimum",
    "maximum",
    "overall",
    "zwischensumme",
    "gesamtsumme",
    "gesamtergebnis",
    "mittelwert",
    "durchschnitt",
    "somme",
    "moyenne",
    "promedio",
];

const ABSENT: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"];

fn is_among(words: &[&str], cell: &str) -> bool {
    words.iter().any(|it| it.eq_ignore_ascii_case(cell))
}

/// Whether a row with these cells looks like a total or an average of others.
pub fn is_summary<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    // A no-break space in another encoding must not hide a total.
    let around = [':', '*', '.', ' ', '\u{a0}', '\0', char::REPLACEMENT_CHARACTER];
    let mut labels = cells.map(|cell| cell.trim_matches(around)).filter(|it| !it.is_empty());
    let first = labels.next().unwrap_or_default();
    let (start, end) = (first.split(' ').next(), first.rsplit(' ').next());
    is_among(&STATISTICS, first)
        || [start, end].into_iter().flatten().any(|word| is_among(&TOTALS, word))
        || end.is_some_and(|word| word.eq_ignore_ascii_case("average"))
        || labels.any(|label| is_among(&TOTALS, label))
}

/// Whether a cell says that there is no value.
pub fn is_absent(cell: &str) -> bool {
    is_among(&ABSENT, cell)
}

/// 1 for true and 0 for false.
pub fn truth(cell: &str) -> Option<f64> {
    is_among(&["true", "yes"], cell)
        .then_some(1.0)
        .or(is_among(&["false", "no"], cell).then_some(0.0))
}
