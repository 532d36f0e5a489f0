//! Secrets from the operating system's generator.

use samovar_aggregate_mechanism::{Answer, Parameters, Seed, Total};
use samovar_aggregate_protocol::Credential;
use samovar_command::{Context, Error, Result};
use zeroize::Zeroizing;

fn random() -> Result<Zeroizing<[u8; 32]>> {
    let mut bytes = Zeroizing::new([0; 32]);
    let failed = |cause| Error::failed(Context::aside("the system gives no random numbers", cause));
    getrandom::fill(&mut *bytes).map(|()| bytes).map_err(failed)
}

/// A total in this process.
pub fn fresh_total(parameters: &Parameters) -> Result<Total> {
    Ok(Total::new(parameters, Seed::new(*random()?), Answer::default()))
}

/// A new owner's credential.
pub fn fresh_credential() -> Result<Credential> {
    random().map(Credential::new)
}
