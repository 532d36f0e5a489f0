//! Quotes, collateral, attested certificates, approvals and sealed data.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use samovar_attest::tls::Verifier;
use samovar_attest::{
    Approval, Collateral, Digest, Evidence, Identity, Policy, Quote, Refusal, Time, verify,
};
use samovar_sim_cpu::Machine;
use samovar_trust::{Credentials, Enclave, SealTo};

const NOW: Time = Time(1_800_000_000);
const IDENTITY: Identity = Identity {
    mrenclave: Digest([1; 32]),
    mrsigner: Digest([2; 32]),
    product_id: 3,
    svn: 4,
    debug: false,
};

/// A simulated enclave, with evidence that holds.
struct Honest {
    enclave: Enclave,
    quote: Vec<u8>,
    collateral: Collateral,
}

static HONEST: LazyLock<Honest> = LazyLock::new(|| {
    let machine = Machine::new([1; 16], Machine::UP_TO_DATE);
    let enclave = Enclave::simulated(machine, IDENTITY, policy(), b"manifest");
    let quote = enclave.quote(b"statement").unwrap();
    Honest { enclave, quote, collateral: samovar_sim_cpu::collateral(NOW).unwrap() }
});

fn policy() -> Policy {
    Policy { allow_simulated: true, upgrade_key: Some(Digest([9; 32])), ..Policy::default() }
}

fuzz_target!(init: samovar_fuzz::sow(seeds), |bytes: &[u8]| {
    let Honest { enclave, quote, collateral } = &*HONEST;
    check(Quote::parse(bytes).and_then(|it| verify(&it, collateral, NOW, &policy())));
    let verifier = Verifier::of_any_enclave(policy());
    check(verifier.verify(&[bytes.into()], NOW));
    check(verifier.with_collateral(collateral.clone()).verify(&[bytes.into()], NOW));
    let _ = enclave.unseal(SealTo::Measurement, b"label", bytes);

    let text = String::from_utf8_lossy(bytes);
    if let Ok(other) = Collateral::from_json(&text) {
        let _ = Collateral::from_parts(other.to_parts());
        check(verify(&Quote::parse(quote).unwrap(), &other, other.validity().start, &policy()));
    }
    let _ = Approval::from_json(&text).map(|it| it.check(&policy()));
});

/// No change to evidence may pass for another enclave's.
fn check(outcome: Result<Evidence, Refusal>) {
    if let Ok(Evidence { identity, settings_hash, .. }) = outcome {
        assert_eq!((identity, settings_hash), (IDENTITY, HONEST.enclave.release().settings_hash));
    }
}

fn seeds() -> [Vec<u8>; 4] {
    let Honest { enclave, quote, collateral } = &*HONEST;
    verify(&Quote::parse(quote).unwrap(), collateral, NOW, &policy()).unwrap();
    let credentials = Credentials::new(enclave, &["localhost"], NOW).unwrap();
    let sealed = enclave.seal(SealTo::Measurement, b"label", b"secret").unwrap();
    [quote.clone(), collateral.to_json().into(), credentials.certificate().to_vec(), sealed]
}
