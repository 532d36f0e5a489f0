//! The functions of [`samovar_abi::attestation`].

use samovar_abi::attestation::{COLLATERAL, QUOTE, QUOTE_TARGET};
use samovar_abi::{Function, HostError};
use samovar_attest::Time;
use sgx_isa::Report;

use crate::{CollateralCache, Error, Pccs, Quoter};

/// Serves one enclave, from all of its threads. It does nothing until it is asked.
pub struct Attestation {
    quoter: Box<dyn Quoter>,
    collateral: CollateralCache,
    tell: fn(&Error),
}

impl Attestation {
    /// The ABI carries no messages, so the cause of a failure goes to `tell`.
    pub fn new(quoter: Box<dyn Quoter>, pccs: Pccs, tell: fn(&Error)) -> Self {
        Self { quoter, collateral: CollateralCache::new(pccs, tell), tell }
    }

    /// As [`Host::exchange`](samovar_abi::Host::exchange).
    pub fn exchange(
        &self,
        function: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        let answer = match function {
            QUOTE_TARGET => self.quoter.target().map(|it| AsRef::<[u8]>::as_ref(&it).to_vec()),
            QUOTE => self.quoter.quote(&Report::try_copy_from(request).ok_or(HostError::Failed)?),
            COLLATERAL => {
                let (now, quote) = request.split_first_chunk().ok_or(HostError::Failed)?;
                let collateral = self.collateral.get(quote, Time(u64::from_le_bytes(*now)));
                collateral.map(|it| it.to_json().into())
            }
            _ => return Err(HostError::Unknown),
        };
        let answer = answer.inspect_err(self.tell).map_err(|_| HostError::Failed)?;
        reply.get_mut(..answer.len()).ok_or(HostError::ReplyTooLong)?.copy_from_slice(&answer);
        Ok(answer.len())
    }
}
