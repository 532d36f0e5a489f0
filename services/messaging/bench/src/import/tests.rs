use samovar_lab::{Result, Results, import};

use super::IMPORTERS;

const TEEMS: &str = include_str!("../../tests/data/token-channel.csv");

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("token-channel.csv");
    std::fs::write(&path, content).unwrap();
    import::read(&path, IMPORTERS)
}

fn assert_medians(results: &Results, metric: &str, expected: &[f64]) {
    let figures = results.measurements.iter().filter(|figure| figure.metric == metric);
    let medians: Vec<_> = figures.map(|figure| figure.median).collect();
    let near =
        medians.iter().zip(expected).all(|(found, wanted)| (found / wanted - 1.0).abs() < 1e-9);
    assert!(near && medians.len() == expected.len(), "{metric}: {medians:?}");
}

#[test]
fn a_teems_row_is_one_sample() {
    let results = read(TEEMS).unwrap();
    assert_medians(&results, "epoch_seconds", &[0.25, 0.525, 2.625]);
    assert_medians(&results, "precompute_seconds", &[0.125, 0.75, 9.5]);
    assert_eq!(
        results.measurements[0].id().to_string(),
        "token (bytes=256, clients=32768, servers=4, threads=4)"
    );
}
