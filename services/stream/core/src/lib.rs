//! The trusted half of the stream server: TLS, then lines, then some work and a reply for each.

mod scan;
mod server;
mod work;

use samovar_key_pair::Input;
use samovar_service::{Failure, Lines, Runtime, Tls};
use samovar_stream_protocol::{LONGEST_LINE, Manifest};

use server::{CLIENTS, Server};

/// What unfinished lines and unfinished TLS records may hold, on all threads together.
const LINE_BUDGET: usize = 64 << 20;
const RECORD_BUDGET: usize = 48 << 20;

/// Serves until the host stops it.
pub fn main(mut runtime: Runtime) -> Result<(), Failure> {
    let Manifest { work, names } = serde_json::from_slice(runtime.manifest())?;
    let Input { address, key_pair } = Input::from_bytes(runtime.input())?;
    let (clock, threads) = (runtime.clock(), runtime.threads());
    let share = |budget: usize| (budget / threads).max(LONGEST_LINE);
    let lines = || {
        let server = Server::new(&address, work, || clock.now().unwrap_or_default());
        let lines = Lines::new(server, CLIENTS, LONGEST_LINE).ending_also_at_carriage_returns();
        lines.with_budget(share(LINE_BUDGET))
    };
    if let Some(key_pair) = key_pair {
        let shown = key_pair.load()?;
        return runtime.serve(|_| shown.around(lines(), CLIENTS).with_budget(share(RECORD_BUDGET)));
    }
    let credentials = runtime.credentials(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    runtime.serve(|_| {
        Tls::attested(lines(), CLIENTS, &credentials, None).with_budget(share(RECORD_BUDGET))
    })
}
