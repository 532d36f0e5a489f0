//! The originals' files, clean and as people save them.

use std::path::PathBuf;

use super::{assert_warns, showcase};
use crate::results::Verdict;
use crate::{Result, Results, import};

const SUMMARY: &str = include_str!("../../tests/data/summary.txt");
const VARIANTS: &str = include_str!("../../tests/data/benchmark_results.json");
const SCALING: &str = include_str!("../../tests/data/scaling_results.csv");
const MITIGATIONS: &str = include_str!("../../tests/data/mitigations.csv");
const TEEMS: &str = include_str!("../../tests/data/token-channel.csv");

fn read_files(files: &[(&str, &[u8])]) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let write = |&(name, content): &(&str, &[u8])| -> PathBuf {
        std::fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name)
    };
    import::read_all(&files.iter().map(write).collect::<Vec<_>>())
}

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    read_files(&[("token-channel.csv", content.as_ref())])
}

fn assert_medians(results: &Results, metric: &str, expected: &[f64]) {
    let figures = results.measurements.iter().filter(|figure| figure.metric == metric);
    let medians: Vec<_> = figures.map(|figure| figure.median).collect();
    let near =
        medians.iter().zip(expected).all(|(found, wanted)| (found / wanted - 1.0).abs() < 1e-9);
    assert!(near && medians.len() == expected.len(), "{metric}: {medians:?}");
}

#[test]
fn a_summary_gives_throughput_speedup_and_efficiency_with_no_interval() {
    let results = read(SUMMARY).unwrap();
    assert_medians(&results, "throughput", &[10240.0, 16384.0, 20480.0, 10240.0, 16384.0]);
    assert_medians(&results, "speedup", &[1.0, 1.6, 2.0, 1.0, 1.6]);
    assert_medians(&results, "efficiency", &[1.0, 0.8, 0.5, 1.0, 0.8]);
    assert_eq!(results.metric("aggregate", "efficiency").nth(2).unwrap().params["threads"], 8);
    assert!(
        results.measurements.iter().all(|one| one.interval().is_none() && one.variant == "TEE_SDK")
    );
    assert_warns(&results, "calibration missed its target of 500 µs");

    let bare = &SUMMARY[SUMMARY.find("{\n").unwrap()..];
    assert_eq!(read(bare), Ok(results.clone()));
    assert_eq!(read(SUMMARY.replace("62.500", "62,500")), Ok(results));
}

#[test]
fn the_json_and_the_csv_of_one_run_count_once() {
    let both =
        read_files(&[("a.json", VARIANTS.as_bytes()), ("b.csv", SCALING.as_bytes())]).unwrap();
    assert_eq!(both, read_files(&[("a.json", VARIANTS.as_bytes())]).unwrap());
    assert_medians(&both, "startup_seconds", &[3.25, 65.5]);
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
fn imported_figures_are_never_compared_with_measured_ones() {
    let own = showcase::results("sim");
    let json = serde_json::to_vec(&own).unwrap();
    let results = read_files(&[("own.json", &json), ("old.csv", MITIGATIONS.as_bytes())]).unwrap();
    let (kept, added) = results.comparisons.split_at(own.comparisons.len());
    assert_eq!(kept, own.comparisons);
    assert!(added.len() == 3 && added.iter().all(|one| one.baseline == "imported"));
}

#[test]
fn the_mitigation_csv_may_lack_its_header_and_leave_lists_unquoted() {
    let results = read(MITIGATIONS).unwrap();
    assert_medians(&results, "seconds", &[6.5e-6, 6.625e-6, 8.125e-6, 6e-6, 3.3e-6]);
    assert_eq!(results.comparisons[1].params["mitigation"], "lfence,cache");
    assert_warns(&results, "pure_ocall (mitigation=lfence) on imported (-45%)");
    assert_eq!(read(MITIGATIONS.split_once('\n').unwrap().1), Ok(results));
    let appended = read(MITIGATIONS.repeat(6)).unwrap();
    assert_eq!(appended.measurements[0].interval(), Some((6.5e-6, 6.5e-6)));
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

#[test]
fn files_as_people_save_them_give_the_same_results() {
    for clean in [SUMMARY, VARIANTS, SCALING, MITIGATIONS, TEEMS] {
        let utf16 =
            "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
        let mut saved: Vec<Vec<u8>> = vec![
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{clean}").into(),
            format!("Results, \"final\n\n{clean}\n\n").into(),
            [b"Messung f\xfcr Mai\n", clean.as_bytes()].concat(),
            utf16.collect(),
        ];
        if !clean.contains('{') {
            let (header, rows) = clean.split_once('\n').unwrap();
            saved.extend([
                format!("sep=;\n{}", clean.replace(',', ";").replace('.', ",")).into(),
                clean.replace(',', "\t").into(),
                clean.replace(',', " , ").replace('\n', ",,\n,,,\n").into(),
                format!("{}\n{rows}", header.to_uppercase().replace('_', " ")).into(),
                clean.replace(",1024,", ",\"1,024\",").into(),
            ]);
        }
        for content in saved {
            assert_eq!(read(&content), read(clean), "{}", String::from_utf8_lossy(&content));
        }
    }
}

#[test]
fn a_line_break_in_a_name_and_a_point_in_a_count_do_no_harm() {
    let results = read(SCALING.replace("jvm-local", "\"jvm\nlocal\"")).unwrap();
    assert_eq!(results.measurements[0].variant, "jvm local");
    let json = serde_json::to_string(&results).unwrap();
    assert_eq!(read(json.replace(":1,", ":1.0,").replace(":2,", ":2.0,")), Ok(results));
}

#[test]
fn bad_files_get_one_line_that_names_the_cause() {
    let bad = [
        (String::new(), "it is empty"),
        ("\u{7f}ELF\0\0\0\0x".into(), "not text"),
        ("PK\u{3}\u{4}".into(), "save the sheet as CSV"),
        ("name,age\nx,3\n".into(), "no figures that Samovar knows"),
        (VARIANTS[..400].into(), "cut short at line"),
        (SUMMARY.replace("125.000", "0"), "row 2 of weakScaling, avgTimeMillis is 0"),
        (SCALING.replace("80.5", "fast"), "line 3: avg_time_millis is \"fast\""),
        (SCALING.replace(",80.5", ""), "line 3: avg_time_millis is missing"),
        (SCALING.replace("80.5", "80,5"), "line 3: it has more cells"),
        (TEEMS.replace("32768", "0"), "line 2: N is \"0\""),
        (r#"{"format": 2, "measurements": []}"#.into(), "it has format 2"),
        (r#"{"format": 1, "measurements": [{}]}"#.into(), "missing field"),
    ];
    for (content, cause) in bad {
        let error = read(content).unwrap_err();
        assert!(error.exit_code() == 2 && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn no_damage_to_a_file_makes_reading_or_drawing_panic() {
    let own = serde_json::to_string(&read(SUMMARY).unwrap()).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let pieces = ["", "0", "-", "e17", "e-300", ",", "\"", "{", "}", "\n", "é", "null", "\\", "/*"];
    let mut drawn = 0;
    for clean in [SUMMARY, VARIANTS, SCALING, MITIGATIONS, TEEMS, &own].repeat(60) {
        let mut bytes = clean.as_bytes().to_vec();
        let at = random.usize(..bytes.len() - 1);
        bytes.splice(at..at + random.usize(..2), random.choice(pieces).unwrap().bytes());
        match read(bytes) {
            Ok(results) => {
                drawn +=
                    usize::from(showcase::written(&results).path().join("report.html").exists())
            }
            Err(error) => assert_eq!(error.to_string().lines().count(), 1),
        }
    }
    assert!(drawn > 50);
}
