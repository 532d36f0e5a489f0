//! The report in headless Chromium.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::showcase::{self, HOSTILE};
use super::{PATIENCE, with_runner};

/// Loads the report in frames of two phones' and a desktop's width, and notes what it sees.
const PROBE: &str = include_str!("probe.html");

fn find_browser() -> Option<PathBuf> {
    samovar_test_support::tool(&["chromium", "chromium-browser", "google-chrome"])
}

fn open(browser: &Path, page: &Path, options: &[&str]) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut command = Command::new(browser);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    command.args(options).arg(format!("file://{}", page.display()));
    String::from_utf8(with_runner(PATIENCE, |runner| runner.run(command)).unwrap().stdout).unwrap()
}

/// What the probe saw at each width.
fn probe(browser: &Path, sim: &'static str, scheme: &str) -> Vec<Value> {
    let folder = showcase::written(&showcase::results(sim));
    let page = folder.path().join("probe.html");
    std::fs::write(&page, PROBE).unwrap();
    let scheme = format!("--blink-settings=preferredColorScheme={}", u8::from(scheme == "light"));
    let dom = open(browser, &page, &["--allow-file-access-from-files", "--dump-dom", &scheme]);
    let seen = dom.split("<output>").nth(1).and_then(|rest| rest.split("</output>").next());
    let seen: Vec<Value> = serde_json::from_str(seen.unwrap()).unwrap();
    assert_eq!(seen.len(), 3);
    for view in &seen {
        assert_eq!(view["overflow"], 0, "the page scrolls sideways: {view}");
        assert_eq!(view["overlaps"], Value::Array(Vec::new()));
        assert_eq!((&view["dead_links"], &view["backticks"]), (&0.into(), &false.into()));
        assert!(view["verdicts"].as_u64().unwrap() > 20, "verdicts are hidden: {view}");
        assert_eq!(view["active"], 0, "something runs or loads: {view}");
        assert!(view["contrast"].as_f64().unwrap() >= 4.5, "text is hard to read: {view}");
        assert!(view["smallest_text"].as_f64().unwrap() >= 10.0, "text is tiny: {view}");
    }
    seen
}

#[test]
fn the_report_reads_well_in_light_and_dark_on_any_screen() {
    let Some(browser) = find_browser() else { return };
    for scheme in ["light", "dark"] {
        for view in probe(&browser, "sim", scheme) {
            assert_eq!(view["dark"], scheme == "dark");
            assert_eq!(view["clipped"], Value::Array(Vec::new()));
            assert_eq!(view["sections"][0], "answer");
            assert_eq!(view["sections"][1], "ratios");
            let answer = view["answer"].as_str().unwrap();
            assert!(
                answer.contains("as long in the simulated enclave as on plain Linux"),
                "{answer}"
            );
            assert!(answer.contains("modelled, not measured"), "{answer}");
        }
    }
}

#[test]
fn hostile_names_stay_text_in_the_page() {
    let Some(browser) = find_browser() else { return };
    for view in probe(&browser, HOSTILE, "light") {
        assert!(view["answer"].as_str().unwrap().contains("alert(1)"));
    }
}

#[test]
fn the_report_prints_on_several_pages() {
    let Some(browser) = find_browser() else { return };
    let folder = showcase::written(&showcase::results("sim"));
    let pdf = folder.path().join("report.pdf");
    open(
        &browser,
        &folder.path().join("report.html"),
        &[&format!("--print-to-pdf={}", pdf.display())],
    );
    let pages =
        String::from_utf8_lossy(&std::fs::read(pdf).unwrap()).matches("/Type /Page\n").count();
    assert!((4..20).contains(&pages), "{pages} pages");
}
