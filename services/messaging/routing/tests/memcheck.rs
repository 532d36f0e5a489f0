//! No branch or address depends on a secret: `examples/memcheck`, built as enclaves are, gets no
//! report from valgrind.

use std::sync::LazyLock;

use samovar_taint::Program;

static PROGRAM: LazyLock<Option<Program>> =
    LazyLock::new(|| Program::build("memcheck", env!("CARGO_TARGET_TMPDIR")));

fn reports(case: &str) -> Option<String> {
    PROGRAM.as_ref().map(|program| program.reports(case))
}

#[test]
fn kernels_and_epochs_get_no_report() {
    for case in ["kernels", "backlog", "token", "id", "prepared"] {
        let Some(reports) = reports(case) else { return };
        assert!(reports.is_empty(), "{case}: {reports}");
    }
}

#[test]
fn leaky_controls_are_caught() {
    for (case, report) in [
        ("leaky-branch", "Conditional jump or move depends on uninitialised value"),
        ("leaky-address", "Use of uninitialised value of size 8"),
        // A prepared epoch, of whose declassifications memcheck is not told.
        ("leaky-order", "uninitialised value"),
    ] {
        let Some(reports) = reports(case) else { return };
        assert!(reports.contains(report), "{case}: {reports}");
    }
}
