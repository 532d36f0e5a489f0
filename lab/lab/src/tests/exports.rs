//! The files that a run leaves.

use std::fs;

use serde_json::Value;

use super::showcase::{self, HOSTILE};
use crate::text::one_line;

#[test]
fn results_survive_their_file_and_redraw_the_same_report() {
    let results = showcase::results("sim");
    let first = showcase::written(&results);
    let read_back = crate::import::read(first.path(), &[]).unwrap();
    assert_eq!(read_back, results);
    let page = |folder: &tempfile::TempDir| fs::read(folder.path().join("report.html")).unwrap();
    assert!(page(&first) == page(&showcase::written(&read_back)));
}

#[test]
fn the_json_holds_the_promised_fields() {
    let json = serde_json::to_value(showcase::results("sim")).unwrap();
    let assert_has = |object: &Value, fields: &str| {
        fields.split(' ').for_each(|field| assert!(object.get(field).is_some(), "{field}"));
    };
    assert_has(&json, "format machine settings warnings skipped measurements comparisons");
    assert_has(&json["skipped"][0], "what why");
    let measurement =
        "suite case variant params metric unit samples median low high modelled_share";
    assert_has(&json["measurements"][0], measurement);
    assert_has(
        &json["comparisons"][0],
        "suite case variant baseline params metric ratio low high verdict",
    );
    assert_eq!((&json["format"], &json["comparisons"][0]["verdict"]), (&1.into(), &"worse".into()));
}

#[test]
fn every_plot_is_a_well_formed_svg_file_in_which_names_are_text() {
    let folder = showcase::written(&showcase::results(HOSTILE));
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    let plots: Vec<_> = fs::read_dir(folder.path().join("plots")).unwrap().flatten().collect();
    assert_eq!(plots.len(), page.matches("<figure").count());
    for kind in
        ["peers", "boundary-seconds", "matrix-native", "speedup", "by-records", "latency-latency"]
    {
        assert!(
            plots.iter().any(|plot| plot.file_name().to_string_lossy().contains(kind)),
            "{kind}"
        );
    }
    for plot in plots {
        let svg = fs::read_to_string(plot.path()).unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(!document.descendants().any(|node| node.has_tag_name("script")));
        assert!(!svg.contains("NaN") && !svg.contains("inf%"), "{plot:?}");
        if svg.contains("alert") {
            assert!(svg.contains("hardware."), "{plot:?} must say that it is simulated");
        }
    }
}

#[test]
fn names_stay_text_in_csv_and_markdown() {
    let results = showcase::results(HOSTILE);
    let folder = showcase::written(&results);
    let mut csv = csv::Reader::from_path(folder.path().join("results.csv")).unwrap();
    let rows: Vec<_> = csv.records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), results.measurements.len());
    assert_eq!(rows[1][2], format!("'{}", one_line(HOSTILE)));
    assert_eq!(rows[1][6].parse(), Ok(results.measurements[1].median));
    assert!(!rows.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));

    let markdown = fs::read_to_string(folder.path().join("results.md")).unwrap();
    assert!(markdown.contains(r"&amp;\|../\[a\](b)") && !markdown.contains(['<', '\u{1b}']));
}

#[test]
fn trackers_get_costs_and_gains_apart() {
    let folder = showcase::written(&showcase::results("sim"));
    for (file, unit) in
        [("tracker-smaller-is-better.json", "s"), ("tracker-bigger-is-better.json", "1/s")]
    {
        let entries: Vec<Value> =
            serde_json::from_slice(&fs::read(folder.path().join(file)).unwrap()).unwrap();
        assert!(entries.iter().all(|entry| entry["unit"] == unit && entry["value"].is_f64()));
        assert!(entries[1]["extra"].as_str().unwrap().contains("simulated"));
        assert_eq!(
            crate::results::distinct(entries.iter().map(|one| &one["name"])).len(),
            entries.len()
        );
    }
}

#[test]
fn a_reused_folder_loses_its_old_plots_and_nothing_else() {
    let folder = showcase::written(&showcase::results("sim"));
    let plots = folder.path().join("plots");
    fs::write(plots.join("mine.svg"), "<svg/>").unwrap();
    let output = crate::Output::create(Some(folder.path())).unwrap();
    crate::export::write_files(&crate::Results::new(), &output).unwrap();
    let left: Vec<_> =
        fs::read_dir(plots).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["mine.svg"]);
}

#[test]
fn the_summary_has_one_direction_and_keeps_peers_apart() {
    let folder = showcase::written(&showcase::results("sim"));
    let text = fs::read_to_string(folder.path().join("results.md")).unwrap();
    let (opening, peers) = text.split_once("Compared with other software").unwrap();
    assert!(opening.contains("Sorting records (records=1024) takes **1.2"), "{opening}");
    assert!(opening.matches("What to do: ").count() == 3 && !opening.contains("peer"), "{opening}");
    assert!(peers.lines().nth(2).unwrap().starts_with("- `peer` takes **2."), "{peers}");
    // The sweep's metric is a rate, and the simulator's is the lower.
    let row = text.lines().find(|it| it.contains("threads=8") && it.contains("| worse")).unwrap();
    assert!(row.contains("| throughput | 1.5"), "{row}");
}

#[test]
fn a_ratio_that_does_not_follow_from_its_medians_is_explained() {
    let mut results = showcase::results("sim");
    let text = |results: &_| {
        fs::read_to_string(showcase::written(results).path().join("results.md")).unwrap()
    };
    results.comparisons.truncate(1);
    results.comparisons[0].ratio = results.measurements[1].median / results.measurements[0].median;
    assert!(!text(&results).contains("The medians of"));
    results.comparisons[0].ratio *= 0.9;
    assert!(text(&results).contains("The medians of seconds in ecall"));
}
