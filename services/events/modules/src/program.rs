//! The built-in modules as programs for SGX and for Linux.

use std::process::ExitCode;

use samovar_service::{Failure, Runtime};

use crate::{WEB, application, find, web};

/// The program, which is the module that its stamp names.
pub fn main(runtime: Runtime) -> Result<(), Failure> {
    let module =
        find(samovar_events_sdk::stamp()?.name).ok_or("there is no such built-in module")?;
    if module.name == WEB {
        return web::serve(runtime);
    }
    let service = samovar_events_sdk::serve(&runtime, (module.hosted)())?;
    runtime.serve_one(service)
}

/// The same for the original's protocol.
pub fn legacy_main() -> ExitCode {
    samovar_events_sdk::legacy::main(application)
}
