//! Numbers as spreadsheets write them, in any locale.

use samovar_command::cells::{self, other_mark as other};

/// Why a cell gave no number.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    NotANumber,
    /// `1,024` with nothing in the file to say which mark is the decimal one.
    Ambiguous,
}

/// Whether sums and quotients of such figures stay finite.
pub(super) fn is_plausible(number: f64) -> bool {
    number == 0.0 || (1e-18..1e18).contains(&number)
}

/// The number as a count, if it is one.
pub(super) fn whole(number: f64) -> Option<usize> {
    number.to_string().parse().ok().filter(|&count| count > 0)
}

fn parse_with(cell: &str, decimal: char) -> Option<f64> {
    cells::number(cell, decimal).filter(|&number| is_plausible(number))
}

/// The decimal mark that a cell proves, if it proves one.
fn proven_mark(cell: &str, is_count: bool) -> Option<char> {
    let fits = |mark| parse_with(cell, mark).is_some_and(|at| !is_count || whole(at).is_some());
    match (fits('.'), fits(',')) {
        (true, false) => Some('.'),
        (false, true) => Some(','),
        _ => None,
    }
}

/// The decimal mark of a file, from its numeric cells and whether each is a count.
pub(super) fn decimal_mark(cells: &[(&str, bool)], delimiter: u8) -> Option<char> {
    let proofs = cells.iter().filter_map(|&(cell, is_count)| proven_mark(cell, is_count));
    let used = |mark, in_counts: bool| {
        cells.iter().any(|&(cell, is_count)| is_count == in_counts && cell.contains(mark))
    };
    let only = |mark| !used(other(mark), false) && !used(other(mark), true) && !used(mark, true);
    match samovar_results::distinct(proofs)[..] {
        [mark] => Some(mark),
        // The originals write points, and semicolons go with decimal commas.
        [] if only('.') => Some('.'),
        [] if only(',') && delimiter == b';' => Some(','),
        _ => None,
    }
}

/// Reads a cell, turning to the file's decimal mark only where the cell could mean two things.
pub(super) fn parse(cell: &str, decimal: Option<char>) -> Result<f64, Unreadable> {
    match (parse_with(cell, '.'), parse_with(cell, ',')) {
        (Some(point), Some(comma)) if point != comma => match decimal {
            Some('.') => Ok(point),
            Some(_) => Ok(comma),
            None => Err(Unreadable::Ambiguous),
        },
        (point, comma) => point.or(comma).ok_or(Unreadable::NotANumber),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_cells_need_no_convention() {
        let cells = ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1,2345E+03"];
        for cell in cells {
            assert_eq!(parse(cell, None), Ok(1234.5), "{cell}");
        }
        assert_eq!(parse("0,125", None), Ok(0.125));
        assert_eq!(parse("1.048.576", None), Ok(1_048_576.0));
        for cell in ["", "NaN", "inf", "-1", "12 ms", "1,2,3", "1e400"] {
            assert_eq!(parse(cell, Some('.')), Err(Unreadable::NotANumber), "{cell}");
        }
    }

    #[test]
    fn the_rest_of_the_file_settles_a_doubtful_cell_or_it_is_refused() {
        let read = |others: &[(&str, bool)], delimiter| {
            let cells = [others, &[("74,576", false)]].concat();
            parse("74,576", decimal_mark(&cells, delimiter))
        };
        assert_eq!(read(&[], b';'), Ok(74.576));
        assert_eq!(read(&[("1.024", true)], b'\t'), Ok(74.576));
        assert_eq!(read(&[("0.5", false)], b';'), Ok(74576.0));
        assert_eq!(read(&[], b','), Err(Unreadable::Ambiguous));
        assert_eq!(read(&[("0.5", false), ("0,5", false)], b';'), Err(Unreadable::Ambiguous));
    }
}
