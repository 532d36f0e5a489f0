//! Secrets from the operating system's generator.

use samovar_aggregate_mechanism::{Answer, Parameters, Seed, Total};
use samovar_aggregate_protocol::Secret;
use samovar_command::{Context, Error, Result};
use zeroize::Zeroizing;

fn random() -> Result<Zeroizing<[u8; 32]>> {
    let mut bytes = Zeroizing::new([0; 32]);
    let failed = |cause| Error::failed(Context::aside("the system gives no random numbers", cause));
    getrandom::fill(&mut *bytes).map(|()| bytes).map_err(failed)
}

pub fn fresh_seed() -> Result<Seed> {
    Ok(Seed::new(*random()?))
}

/// A total in this process.
pub fn fresh_total(parameters: &Parameters) -> Result<Total> {
    Ok(Total::new(parameters, fresh_seed()?, Answer::default()))
}

/// A new credential or token.
pub fn fresh_secret<const IS_OWNERS: bool>() -> Result<Secret<IS_OWNERS>> {
    random().map(Secret::new)
}
