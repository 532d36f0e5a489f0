use samovar_lab::{Result, Results, import};
use samovar_test_support::assert_near;

use super::IMPORTERS;

const MITIGATIONS: &str = include_str!("../../tests/data/mitigations.csv");

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mitigations.csv");
    std::fs::write(&path, content).unwrap();
    import::read(&path, IMPORTERS)
}

fn medians(results: &Results, metric: &str) -> Vec<f64> {
    results.metric("boundary", metric).map(|figure| figure.median).collect()
}

#[test]
fn the_mitigation_csv_may_lack_its_header_and_leave_lists_unquoted() {
    let results = read(MITIGATIONS).unwrap();
    assert_near(medians(&results, "seconds"), &[6.5e-6, 6.625e-6, 8.125e-6, 6e-6, 3.3e-6]);
    assert_eq!(results.comparisons[1].params["mitigation"], "lfence,cache");
    assert!(
        results
            .warnings
            .iter()
            .any(|it| it.contains("pure_ocall (mitigation=lfence) on imported (-45%)"))
    );
    assert_eq!(read(MITIGATIONS.split_once('\n').unwrap().1).unwrap(), results);
    let appended = read(MITIGATIONS.repeat(6)).unwrap();
    assert_eq!(appended.measurements[0].interval(), Some((6.5e-6, 6.5e-6)));
}
