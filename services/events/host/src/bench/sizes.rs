//! How much code each part of the home is.

use include_dir::{Dir, DirEntry, include_dir};
use samovar_command::text::Table;
use samovar_command::{Error, Output, Result, print};
use samovar_events_modules::BUILT_IN;

use crate::Context;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../modules/src");
static SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../sdk/src");
static PROTOCOL: Dir = include_dir!("$CARGO_MANIFEST_DIR/../protocol/src");
static NODE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/node");

/// The lines that are neither blank nor comments, in the files whose paths start with `name`.
fn lines(folder: &Dir, name: &str) -> usize {
    let of_entry = |entry: &DirEntry| match entry {
        DirEntry::Dir(inner) => lines(inner, name),
        DirEntry::File(file) => {
            let path = file.path().to_string_lossy();
            let text = file
                .contents_utf8()
                .filter(|_| path.starts_with(name) && !path.starts_with("legacy"));
            text.unwrap_or_default()
                .lines()
                .map(str::trim)
                .filter(|it| !it.is_empty() && !it.starts_with("//"))
                .count()
        }
    };
    folder.entries().iter().map(of_entry).sum()
}

pub(super) fn write(context: Context, output: &Output) -> Result<()> {
    let samovar =
        std::env::current_exe().and_then(|it| it.metadata()).map_err(Error::failed)?.len();
    let (protocol, program) = (lines(&PROTOCOL, ""), context.program.sgx().len() as u64);
    let home = BUILT_IN.iter().map(|it| it.name).filter(|it| *it != "counter");
    let parts = home.map(|name| (name, lines(&MODULES, name), lines(&SDK, "") + protocol, program));
    let columns = ["part", "own_lines", "sdk_lines", "binary_bytes"];
    let (mut table, mut csv) = (Table::new(columns), columns.join(",") + "\n");
    for (name, own, sdk, bytes) in
        parts.chain([("event manager", lines(&NODE, ""), protocol, samovar)])
    {
        let row = [name.into(), own.to_string(), sdk.to_string(), bytes.to_string()];
        csv += &(row.join(",") + "\n");
        table.row(row);
    }
    print(format_args!(
        "\n{table}The modules share one program, and the event manager's is all of `samovar`."
    ));
    output.write("events-sizes.csv", csv)
}
