//! `samovar aggregate` and `samovar bench aggregate`, with real images, sockets and files.

mod bench;
mod defaults;
mod legacy;
mod release;
mod restarts;
mod run;
mod series;
pub mod server;
mod streams;
mod teaclave;
mod trust;

/// The index, the noisy sum and the standard error in each row.
fn rows(csv: &str) -> Vec<[f64; 3]> {
    let mut lines = csv.lines();
    assert_eq!(lines.next(), Some("index,noisy_sum,std_error"));
    let cells = |line: &str| line.split(',').map(|it| it.parse().unwrap()).collect::<Vec<_>>();
    lines.map(|line| cells(line).try_into().unwrap()).collect()
}

/// The cells under these headings, with numbers rounded to tenths, as one line for each row.
fn table(csv: &str, headings: &str) -> Vec<String> {
    let mut lines = csv.lines().map(|line| Vec::from_iter(line.split(',')));
    let all = lines.next().unwrap();
    let places = Vec::from_iter(
        headings.split(',').map(|name| all.iter().position(|it| *it == name).expect(name)),
    );
    let rounded = |cell: &str| {
        cell.parse().map_or(cell.into(), |it: f64| ((it * 10.0).round() / 10.0 + 0.0).to_string())
    };
    lines
        .map(|cells| Vec::from_iter(places.iter().map(|it| rounded(cells[*it]))).join(" "))
        .collect()
}
