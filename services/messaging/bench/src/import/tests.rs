use samovar_lab::{Result, Results, import};
use samovar_test_support::assert_near;

use super::IMPORTERS;

const TEEMS: &str = include_str!("../../tests/data/token-channel.csv");

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("token-channel.csv");
    std::fs::write(&path, content).unwrap();
    import::read(&path, IMPORTERS)
}

fn medians(results: &Results, metric: &str) -> Vec<f64> {
    results.metric("messaging", metric).map(|figure| figure.median).collect()
}

#[test]
fn a_teems_row_is_one_sample() {
    let results = read(TEEMS).unwrap();
    assert_near(medians(&results, "epoch_seconds"), &[0.25, 0.525, 2.625]);
    assert_near(medians(&results, "precompute_seconds"), &[0.125, 0.75, 9.5]);
    assert_eq!(
        results.measurements[0].id().to_string(),
        "token (bytes=256, clients=32768, servers=4, threads=4)"
    );
}
