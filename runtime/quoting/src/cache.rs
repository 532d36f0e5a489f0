//! Keeping a server's collateral fresh without making the server wait.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use samovar_attest::{Collateral, Quote, Time};

use crate::{Error, Pccs};

/// Collateral lasts 30 days, but a revocation should not take that long to arrive.
const REFRESH_AFTER: Duration = Duration::from_hours(24);
const RETRY_AFTER: Duration = Duration::from_mins(10);

/// The collateral for this machine's quotes.
pub struct CollateralCache(Arc<Shared>);

struct Shared {
    pccs: Pccs,
    tell: fn(&Error),
    held: Mutex<Option<Held>>,
}

struct Held {
    collateral: Collateral,
    next_fetch: Time,
    /// Whether it held when it was last asked for.
    was_valid: bool,
}

impl CollateralCache {
    /// A failure in the background goes to `tell`, and leaves the earlier collateral in use.
    pub fn new(pccs: Pccs, tell: fn(&Error)) -> Self {
        Self(Arc::new(Shared { pccs, tell, held: Mutex::new(None) }))
    }

    /// Waits for the PCCS the first time. After that it returns what it holds, and if that is due
    /// for renewal at `now`, a later call returns the new. It also waits once when the collateral
    /// ceases to hold, as it does when the clock is corrected.
    pub fn get(&self, quote: &[u8], now: Time) -> Result<Collateral, Error> {
        let mut held = self.0.lock();
        let Some(held) = &mut *held else {
            return Ok(held.insert(self.0.fetch(quote, now)?).collateral.clone());
        };
        let is_valid = held.collateral.validity().contains(&now);
        if std::mem::replace(&mut held.was_valid, is_valid) && !is_valid {
            held.next_fetch = now.plus(RETRY_AFTER);
            *held = self.0.fetch(quote, now)?;
        } else if now >= held.next_fetch {
            held.next_fetch = now.plus(RETRY_AFTER);
            let (shared, quote) = (Arc::clone(&self.0), quote.to_vec());
            // If no thread can start, the retry takes care of it.
            let _ = thread::Builder::new().name("collateral".into()).spawn(move || {
                match shared.fetch(&quote, now) {
                    Ok(fresh) => *shared.lock() = Some(fresh),
                    Err(error) => (shared.tell)(&error),
                }
            });
        }
        Ok(held.collateral.clone())
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Option<Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fetch(&self, quote: &[u8], now: Time) -> Result<Held, Error> {
        let collateral = self.pccs.collateral_for(&Quote::parse(quote)?, now)?;
        // A PCCS caches too, and may hand out collateral that is about to expire.
        let nearly_expired = collateral.validity().end <= now.plus(REFRESH_AFTER * 2);
        let next_fetch = now.plus(if nearly_expired { RETRY_AFTER } else { REFRESH_AFTER });
        Ok(Held { collateral, next_fetch, was_valid: true })
    }
}
