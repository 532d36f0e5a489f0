use std::path::PathBuf;

use samovar_lab::results::Verdict;
use samovar_lab::{Result, Results, import};
use samovar_test_support::assert_near;

use super::IMPORTERS;

const VARIANTS: &str = include_str!("../../tests/data/benchmark_results.json");
const SCALING: &str = include_str!("../../tests/data/scaling_results.csv");

fn read_files(files: &[(&str, &[u8])]) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let write = |&(name, content): &(&str, &[u8])| -> PathBuf {
        std::fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name)
    };
    import::read_all(&files.iter().map(write).collect::<Vec<_>>(), IMPORTERS)
}

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    read_files(&[("scaling_results.csv", content.as_ref())])
}

fn medians(results: &Results, metric: &str) -> Vec<f64> {
    results.metric("stream", metric).map(|figure| figure.median).collect()
}

#[test]
fn the_json_and_the_csv_of_one_run_count_once() {
    let both =
        read_files(&[("a.json", VARIANTS.as_bytes()), ("b.csv", SCALING.as_bytes())]).unwrap();
    assert_eq!(both, read_files(&[("a.json", VARIANTS.as_bytes())]).unwrap());
    assert_near(medians(&both, "startup_seconds"), &[3.25, 65.5]);
    let first = &read(SCALING).unwrap().comparisons[0];
    assert_eq!(
        (&*first.baseline, first.low, first.verdict),
        ("jvm-local", None, Verdict::Inconclusive)
    );
    assert!((first.ratio - 0.2).abs() < 1e-9);
}

#[test]
fn different_runs_of_one_thing_are_kept_apart() {
    let other = SCALING.replace("64.125", "70");
    let results =
        read_files(&[("a.csv", SCALING.as_bytes()), ("b.csv", other.as_bytes())]).unwrap();
    assert_eq!(results.measurements.len(), read(SCALING).unwrap().measurements.len() * 2);
    assert!(
        results
            .measurements
            .iter()
            .all(|one| one.params.contains_key("file") && one.samples.len() == 1)
    );
}

#[test]
fn a_line_break_in_a_name_and_a_point_in_a_count_do_no_harm() {
    let results = read(SCALING.replace("jvm-local", "\"jvm\nlocal\"")).unwrap();
    assert_eq!(results.measurements[0].variant, "jvm local");
    let json = serde_json::to_string(&results).unwrap();
    assert_eq!(read(json.replace(":1,", ":1.0,").replace(":2,", ":2.0,")).unwrap(), results);
}
