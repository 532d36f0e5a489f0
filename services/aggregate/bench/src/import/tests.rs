use samovar_lab::{Result, Results, import};
use samovar_test_support::assert_near;

use super::IMPORTERS;

const SUMMARY: &str = include_str!("../../tests/data/summary.txt");

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("summary.txt");
    std::fs::write(&path, content).unwrap();
    import::read(&path, IMPORTERS)
}

fn medians(results: &Results, metric: &str) -> Vec<f64> {
    results.metric("aggregate", metric).map(|figure| figure.median).collect()
}

#[test]
fn a_summary_gives_throughput_speedup_and_efficiency_with_no_interval() {
    let results = read(SUMMARY).unwrap();
    assert_near(medians(&results, "throughput"), &[10240.0, 16384.0, 20480.0, 10240.0, 16384.0]);
    assert_near(medians(&results, "speedup"), &[1.0, 1.6, 2.0, 1.0, 1.6]);
    assert_near(medians(&results, "efficiency"), &[1.0, 0.8, 0.5, 1.0, 0.8]);
    assert_eq!(results.metric("aggregate", "efficiency").nth(2).unwrap().params["threads"], 8);
    assert!(
        results.measurements.iter().all(|one| one.interval().is_none() && one.variant == "TEE_SDK")
    );
    assert!(
        results.warnings.iter().any(|it| it.contains("calibration missed its target of 500 µs"))
    );

    let bare = &SUMMARY[SUMMARY.find("{\n").unwrap()..];
    assert_eq!(read(bare).unwrap(), results);
    assert_eq!(read(SUMMARY.replace("62.500", "62,500")).unwrap(), results);
}
