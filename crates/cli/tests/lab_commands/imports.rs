//! The originals' files, as people save and damage them, read with every suite's importers.

use std::path::PathBuf;

use samovar_command::{Output, Result};
use samovar_lab::Results;
use samovar_report::{export, import};

/// Includes a sample file of the package in `folder`.
macro_rules! sample {
    ($folder:literal, $name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../", $folder, "/tests/data/", $name))
    };
}

const SUMMARY: &str = sample!("services/aggregate/bench", "summary.txt");
const VARIANTS: &str = sample!("services/stream/bench", "benchmark_results.json");
const SCALING: &str = sample!("services/stream/bench", "scaling_results.csv");
const MITIGATIONS: &str = sample!("lab/suites/boundary/bench", "mitigations.csv");
const TEEMS: &str = sample!("services/messaging/bench", "token-channel.csv");

fn read_files(files: &[(&str, &[u8])]) -> Result<Results> {
    let folder = tempfile::tempdir().unwrap();
    let write = |&(name, content): &(&str, &[u8])| -> PathBuf {
        std::fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name)
    };
    let importers = [
        samovar_boundary_bench::IMPORTERS,
        samovar_messaging_bench::IMPORTERS,
        samovar_aggregate_bench::IMPORTERS,
        samovar_stream_bench::IMPORTERS,
    ];
    import::read_all(&files.iter().map(write).collect::<Vec<_>>(), &importers.concat())
}

fn read(content: impl AsRef<[u8]>) -> Result<Results> {
    read_files(&[("token-channel.csv", content.as_ref())])
}

#[test]
fn imported_figures_are_never_compared_with_measured_ones() {
    let mut own = read(SCALING).unwrap();
    own.measurements.iter_mut().for_each(|figure| figure.imported_from = None);
    let json = serde_json::to_vec(&own).unwrap();
    let results = read_files(&[("own.json", &json), ("old.csv", MITIGATIONS.as_bytes())]).unwrap();
    let (kept, added) = results.comparisons.split_at(own.comparisons.len());
    assert_eq!(kept, own.comparisons);
    assert!(added.len() == 3 && added.iter().all(|one| one.baseline == "imported"));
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
            let shown = String::from_utf8_lossy(&content);
            assert_eq!(read(&content).expect(&shown), read(clean).unwrap(), "{shown}");
        }
    }
}

#[test]
fn bad_files_get_one_line_that_names_the_cause() {
    let bad = [
        (String::new(), "it is empty"),
        ("\u{7f}ELF\0\0\0\0x".into(), "not text"),
        ("PK\u{3}\u{4}".into(), "save the sheet as CSV"),
        (
            "name,age\nx,3\n".into(),
            "no figures that Samovar knows; give Samovar's results.json, a Teaclave-style summary, \
             benchmark_results.json, scaling_results.csv, or the mitigation or TEEMS CSV",
        ),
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
fn a_heading_or_a_value_in_another_encoding_is_refused_with_the_remedy() {
    let damaged = |clean: &str, part: &str, by: &[u8]| {
        let (before, after) = clean.split_once(part).unwrap();
        [before.as_bytes(), by, after.as_bytes()].concat()
    };
    for content in [
        SCALING.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        damaged(SCALING, "80.5", b"8\x000.5"),
        damaged(SCALING, "jvm-local", b"gr\xfcn"),
        damaged(SCALING, "threads", b"threads\xb2"),
        damaged(VARIANTS, "\"name\": \"", b"\"name\": \"gr\xfcn"),
    ] {
        let error = read(content).unwrap_err().to_string();
        assert!(error.contains("save it as UTF-8"), "{error}");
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
                let folder = tempfile::tempdir().unwrap();
                export::write_files(&results, &Output::create(Some(folder.path())).unwrap())
                    .unwrap();
                drawn += usize::from(folder.path().join("report.html").exists());
            }
            Err(error) => assert_eq!(error.to_string().lines().count(), 1),
        }
    }
    assert!(drawn > 50);
}

#[test]
fn a_simulated_time_says_so_when_it_comes_back_in_an_originals_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = "variant,scaling_type,threads,executed_threads,data_size,total_size,iterations,avg_time_millis\n\
        native,weak,1,1,1024,,5,20\nsim,weak,1,1,1024,,5,30\n";
    std::fs::write(folder.path().join("a.csv"), file).unwrap();
    let mut report = crate::support::samovar(["report", "a.csv", "--out=o"]);
    let ran = crate::support::Run::ran(report.current_dir(&folder));
    assert!(ran.succeeded().contains("sim: simulated, not hardware"), "{}", ran.stdout);
}
