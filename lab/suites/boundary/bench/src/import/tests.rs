use samovar_lab::{Result, Results, import};

use super::IMPORTERS;

const MITIGATIONS: &str = include_str!("../../tests/data/mitigations.csv");

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mitigations.csv");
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
fn the_mitigation_csv_may_lack_its_header_and_leave_lists_unquoted() {
    let results = read(MITIGATIONS).unwrap();
    assert_medians(&results, "seconds", &[6.5e-6, 6.625e-6, 8.125e-6, 6e-6, 3.3e-6]);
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
