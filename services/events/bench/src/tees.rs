//! A press in the mixed home, for each kind of TEE, beside the published figures.

use samovar_command::text::{Table, significant};
use samovar_command::{Output, Result, print};
use samovar_events_protocol::Point::{self, Arrived, Entered, Left, Sealed, Sealing};
use samovar_lab::Results;
use samovar_lab::results::{Measurement, Published};

use super::stages;

/// Stages by their hop and the point where they begin, and the published milliseconds.
type Cell = (&'static [(usize, Point)], &'static str);

const NONE: Cell = (&[], "");

const TEES: [&str; 3] = ["SGX", "TrustZone", "Sancus"];

const ROWS: [(&str, [Cell; 3]); 8] = [
    (
        "entry",
        [
            (&[(3, Arrived)], "2.44"),
            (&[(0, Arrived), (2, Arrived)], "22.38"),
            (&[(1, Arrived)], "0.25"),
        ],
    ),
    (
        "exit",
        [
            (&[(0, Sealed)], "2.05"),
            (&[(1, Sealed), (3, Sealed)], "11.53"),
            (&[(2, Sealed)], "0.25"),
        ],
    ),
    ("AES, 2 bytes", [(&[(0, Sealing)], "1.10"), (&[(0, Entered)], "25.00"), NONE]),
    ("AES, status", [(&[(3, Entered)], "10.03"), (&[(3, Sealing)], "30.90"), NONE]),
    ("SPONGENT, sealing", [NONE, (&[(1, Sealing)], "103.98"), (&[(2, Sealing)], "0.17")]),
    ("SPONGENT, opening", [NONE, (&[(2, Entered)], "104.64"), (&[(1, Entered)], "0.17")]),
    (
        "network, one way",
        [NONE, (&[(0, Left), (3, Left)], "1.35"), (&[(1, Left), (2, Left)], "14.36")],
    ),
    ("LED", [NONE, NONE, (&[stages::AT_THE_LED], "12.35")]),
];

const PUBLISHED_PRESS: &str = "432.62";

/// The published figures alone, for the report.
pub(super) fn published(table: Published) -> Published {
    let table = table.columns(["stage"].into_iter().chain(TEES));
    let table =
        ROWS.iter().fold(table, |table, (stage, cells)| table.row(stage, cells.map(|it| it.1)));
    table.caveat("The stages leave 40.07 ms unexplained. Its status has 97 bytes.")
}

/// Prints a table for each back end that the web server ran on, and writes them all.
pub(super) fn write(results: &Results, output: &Output) -> Result<()> {
    let mut csv = "variant,stage,tee,milliseconds,source,published_milliseconds\n".to_owned();
    for press in results.metric("events", "seconds").filter(|it| it.case == "switch") {
        let sgx = match press.variant.as_str() {
            "sim" => "simulated",
            "sgx" => "measured",
            _ => "native",
        };
        let sources = [sgx, "emulated", "modelled"];
        let headings = TEES
            .iter()
            .zip(sources)
            .flat_map(|(tee, source)| [format!("{tee}, {source}"), "published".into()]);
        let mut table = Table::new(["stage, ms".into()].into_iter().chain(headings));
        for (stage, cells) in ROWS {
            let ours = cells.map(|cell| {
                milliseconds(results, press, cell).map(significant).unwrap_or_default()
            });
            for (at, ours) in ours.iter().enumerate().filter(|it| !it.1.is_empty()) {
                csv += &format!(
                    "{},\"{stage}\",{},{ours},{},{}\n",
                    press.variant, TEES[at], sources[at], cells[at].1
                );
            }
            let pairs = ours.iter().zip(cells).flat_map(|(ours, cell)| [ours.as_str(), cell.1]);
            table.row([stage].into_iter().chain(pairs));
        }
        print(format_args!(
            "\n{table}A whole press takes {} ms here, and took {PUBLISHED_PRESS} ms on other hardware.\n\
             Emulated is this machine's time under QEMU, which says little of a real board.\n\
             Modelled is cycles at 8 MHz, and for the network a serial line at 57,600 baud with the way to it.",
            significant(press.median * 1e3)
        ));
    }
    output.write("events-tees.csv", csv)
}

/// The mean of a cell's stages, each by its median.
fn milliseconds(results: &Results, press: &Measurement, (stages, _): Cell) -> Option<f64> {
    let names = stages.iter().map(|(hop, point)| stages::name(*hop, *point, true));
    let metric = |name: String| format!("stage_{}_seconds", name.replace(' ', "_"));
    let seconds = names.map(|name| Some(results.sibling(press, &metric(name?))?.median));
    let seconds: Vec<f64> = seconds.collect::<Option<_>>()?;
    (!seconds.is_empty()).then(|| 1e3 * seconds.iter().sum::<f64>() / seconds.len() as f64)
}
