//! `samovar aggregate` and `samovar bench aggregate`, with real images, sockets and files.

mod bench;
mod defaults;
mod legacy;
mod restarts;
mod run;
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
