//! Ctrl-C, of which the host tells one thread of the enclave.

use std::io;
use std::os::fortanix_sgx::samovar;
use std::sync::{Mutex, PoisonError};

use crate::sync::watch;

static PRESSES: Mutex<Option<watch::Receiver<()>>> = Mutex::new(None);

/// Completes when the host says that Ctrl-C was pressed. From the first call on, Ctrl-C no longer
/// ends the enclave.
pub async fn ctrl_c() -> io::Result<()> {
    let mut presses = subscribe()?;
    drop(presses.borrow_and_update());
    presses
        .changed()
        .await
        .map_err(|_| io::Error::new(io::ErrorKind::Other, "the host no longer reports Ctrl-C"))
}

fn subscribe() -> io::Result<watch::Receiver<()>> {
    let mut presses = PRESSES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(presses) = &*presses {
        return Ok(presses.clone());
    }
    samovar::catch_interrupts()?;
    let (sender, receiver) = watch::channel(());
    std::thread::Builder::new().spawn(move || {
        while samovar::wait_for_interrupt().is_ok() {
            sender.send_replace(());
        }
    })?;
    Ok(presses.insert(receiver).clone())
}
