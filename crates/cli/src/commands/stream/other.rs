//! `samovar stream serve` on a variant that runs by its own commands.

use std::io::{self, Write};
use std::time::Duration;

use samovar_lab::{Error, NoBackends, Output, Result, Runner, print, tell};
use samovar_stream_host::Other;
use samovar_stream_protocol::READY;

const POLL: Duration = Duration::from_millis(50);

/// Builds it, starts it, and passes its errors on until a signal stops it. Starting has no time
/// limit, as a JVM in an enclave can take minutes.
pub fn serve(name: &str, other: &Other, port: u16, options: &[(&str, String)]) -> Result<()> {
    let output = Output::create(Some(&other.folder()))?;
    let runner = Runner::new(&NoBackends, &output, Duration::MAX);
    runner.catch_interrupts();
    let run = || {
        tell(format_args!("building {name}"));
        other.build(&runner)?;
        tell(format_args!("starting {name}"));
        let mut instance = other.start(&runner, port, options)?;
        let certificate = other.certificate();
        tell(format_args!(
            "it is not attested; clients pin it with --cert {}",
            certificate.display()
        ));
        print(format_args!("{READY}{}", instance.port));
        let mut shown = 0;
        loop {
            let running = instance.process.check_running();
            let errors = instance.process.errors_from(shown)?;
            let _ = io::stderr().write_all(&errors);
            shown += errors.len() as u64;
            match running {
                Ok(()) => std::thread::sleep(POLL),
                Err(Error::Interrupted) => return instance.stop().map(drop),
                Err(_) => {
                    instance.stop()?.success()?;
                    return Err(Error::failed("it ended; its `start` must stay in the foreground"));
                }
            }
        }
    };
    match run() {
        Ok(()) | Err(Error::Interrupted) => Ok(()),
        Err(why) => Err(Error::failed(format!("{name}: {why}"))),
    }
}
