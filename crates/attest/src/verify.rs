//! The one verifier.

use dcap_qvl::verify::QuoteVerifier;
use dcap_qvl::{QuoteClaims, QuotePolicy};
use sgx_isa::AttributesFlags;

use crate::crypto::Dcap;
use crate::{Check, Collateral, Digest, Evidence, Identity, Policy, Quote, Refusal, Time};

/// Checks a quote's signatures as of `now`, and then what it says against `policy`.
///
/// A policy that [names no enclave](Policy::names_an_enclave) accepts every genuine one. Inside an
/// enclave, this function is tested with 256 KiB of stack.
pub fn verify(
    quote: &Quote,
    collateral: &Collateral,
    now: Time,
    policy: &Policy,
) -> Result<Evidence, Refusal> {
    policy.check_root(quote.root)?;
    let claims = signed_claims(quote, collateral, now)?;
    let evidence = evidence(quote, claims)?;
    policy.check(&evidence)?;
    Ok(evidence)
}

/// Checks that `collateral` is genuine, holds at `now` and is the right one for `quote`. It is for
/// those who pass collateral on, and says nothing of whether to trust the enclave.
pub fn check_collateral(quote: &Quote, collateral: &Collateral, now: Time) -> Result<(), Refusal> {
    signed_claims(quote, collateral, now).map(drop)
}

fn signed_claims(
    quote: &Quote,
    collateral: &Collateral,
    now: Time,
) -> Result<QuoteClaims, Refusal> {
    collateral.check_time(now)?;
    QuoteVerifier::<Dcap>::new_with_config(quote.root_certificate.clone())
        // Debug, like the TCB status, is for our own policy to judge.
        .allow_debug(true)
        .verify_with_policy(
            quote.bytes,
            &collateral.fields,
            now.0,
            &QuotePolicy::claims_only(now.0),
        )
        .map_err(|cause| {
            Check::Signature.refuse(format!(
                "{cause:#}; the quote is altered or revoked, or the collateral is not for it"
            ))
        })
}

fn evidence(quote: &Quote, claims: QuoteClaims) -> Result<Evidence, Refusal> {
    let report = claims.report.as_sgx().expect("`Quote::parse` takes only SGX quotes");
    let flags = u64::from_le_bytes(report.attributes.as_chunks().0[0]);
    check_attributes(AttributesFlags::from_bits_truncate(flags))?;
    let halves = report.report_data.as_chunks().0;
    let status = claims.tcb.status.to_string();
    Ok(Evidence {
        root: quote.root,
        identity: Identity {
            mrenclave: Digest(report.mr_enclave),
            mrsigner: Digest(report.mr_signer),
            product_id: report.isv_prod_id,
            svn: report.isv_svn,
            debug: flags & AttributesFlags::DEBUG.bits() != 0,
        },
        data: Digest(halves[0]),
        settings_hash: Digest(halves[1]),
        tcb_status: (status.parse())
            .map_err(|_| Check::Tcb.refuse(format!("no policy accepts the status {status}")))?,
        advisories: claims.tcb.advisory_ids,
        tcb_evaluation: claims.tcb.eval_data_number,
        valid_until: Time(claims.earliest_expiration_date),
    })
}

/// Attributes are not measured, so a host can sign the expected pages again with others. In 32-bit
/// mode the same bytes are another program.
fn check_attributes(flags: AttributesFlags) -> Result<(), Refusal> {
    for (flag, wanted, fault) in [
        (AttributesFlags::INIT, true, "lacks INIT"),
        (AttributesFlags::MODE64BIT, true, "lacks MODE64BIT"),
        (AttributesFlags::PROVISIONKEY, false, "has PROVISIONKEY"),
        (AttributesFlags::EINITTOKENKEY, false, "has EINITTOKENKEY"),
    ] {
        Check::Attributes.require(
            flags.contains(flag) == wanted,
            format_args!("the enclave {fault}; run the image as `samovar sign` signs it"),
        )?;
    }
    Ok(())
}
