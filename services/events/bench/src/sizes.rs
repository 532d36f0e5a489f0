//! The size of the program that runs each part of the home.

use samovar_command::text::Table;
use samovar_command::{Error, Output, Result, print};
use samovar_events_deployer::Context;
use samovar_events_modules::BUILT_IN;

pub(super) fn write(context: Context, output: &Output) -> Result<()> {
    let samovar =
        std::env::current_exe().and_then(|it| it.metadata()).map_err(Error::failed)?.len();
    let program = context.program.sgx().len() as u64;
    let home = BUILT_IN.iter().map(|it| it.name).filter(|it| *it != "counter");
    let columns = ["part", "binary_bytes"];
    let (mut table, mut csv) = (Table::new(columns), columns.join(",") + "\n");
    for (name, bytes) in home.map(|name| (name, program)).chain([("event manager", samovar)]) {
        let row = [name.into(), bytes.to_string()];
        csv += &(row.join(",") + "\n");
        table.row(row);
    }
    print(format_args!(
        "\n{table}The modules share one program, and the event manager's is all of `samovar`."
    ));
    output.write("events-sizes.csv", csv)
}
