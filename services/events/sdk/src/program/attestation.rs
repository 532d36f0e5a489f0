//! The instance's half of the handshake with its deployer.

use graviola::signing::eddsa::Ed25519VerifyingKey;
use samovar_events_protocol::manage::Evidence;
use samovar_events_protocol::{Keys, handshake};
use samovar_service::{Failure, Time, fill_random};
use samovar_trust::Enclave;

pub(super) struct Attester {
    pub enclave: Enclave,
    /// The key in the stamp.
    pub deployer: Ed25519VerifyingKey,
}

impl Attester {
    /// Its own key is new each time, so no two instances and no two handshakes share any.
    pub fn answer(
        &self,
        now: Time,
        offer: &[u8],
        signature: &[u8],
    ) -> Result<(Keys, Evidence), Failure> {
        self.deployer
            .verify(signature, &handshake::signed(offer))
            .or(Err("it was built for another deployer"))?;
        let (message, agreed) =
            handshake::answer(None, fill_random, offer).ok_or("the offer is damaged")?;
        let quote = self.enclave.quote(&agreed.statement)?;
        let collateral = self.enclave.collateral(&quote, samovar_attest::Time(now.seconds()))?;
        Ok((agreed.keys, Evidence { message, quote, collateral: collateral.to_json() }))
    }
}
