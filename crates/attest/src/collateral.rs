//! What Intel signs about a kind of platform, and without which its quotes cannot be judged.

use std::collections::BTreeMap;
use std::ops::Range;

use dcap_qvl::QuoteCollateralV3;
use serde::Deserialize;
use serde_json::value::RawValue;
use x509_cert::certificate::Rfc5280;
use x509_cert::crl::CertificateList;
use x509_cert::der::Decode;

use crate::{Check, Invalid, Refusal, Time};

/// The names under which Intel's API returns the two documents.
const TCB_INFO: &str = "tcbInfo";
const QE_IDENTITY: &str = "enclaveIdentity";

/// The signed documents and revocation lists that are needed to judge one kind of platform's
/// quotes.
///
/// A value of this type is only known to be well formed. Its signatures are checked with each
/// quote, so it may come from anyone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collateral {
    pub(crate) fields: QuoteCollateralV3,
    validity: Range<Time>,
}

/// The parts of [`Collateral`], in the form in which Intel's API and attested certificates carry
/// them.
#[derive(Clone, Debug)]
pub struct CollateralParts {
    /// The TCB levels of the platform.
    pub tcb_info: SignedDocument,
    /// The identity and TCB levels of the quoting enclave.
    pub qe_identity: SignedDocument,
    /// The list of revoked platforms, in DER.
    pub pck_crl: Vec<u8>,
    /// The certificate chain of the issuer of `pck_crl`, in PEM.
    pub pck_crl_issuer_chain: String,
    /// The list of revoked certificate authorities, in DER.
    pub root_ca_crl: Vec<u8>,
}

/// A JSON document with its signature.
#[derive(Clone, Debug)]
pub struct SignedDocument {
    /// The document and its signature, in the form `{"NAME": {…}, "signature": "…"}`.
    pub json: String,
    /// The certificate chain of the document's signer, in PEM.
    pub issuer_chain: String,
}

impl Collateral {
    /// Reads the JSON that `samovar collateral fetch` and `dcap-qvl` write.
    pub fn from_json(json: &str) -> Result<Self, Invalid> {
        let fields: QuoteCollateralV3 = serde_json::from_str(json).map_err(damaged)?;
        // It would take the place of the chain in the quote.
        Self::new(QuoteCollateralV3 { pck_certificate_chain: None, ..fields })
    }

    /// Writes the collateral as the JSON that [`from_json`](Self::from_json) reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.fields).expect("it holds only strings")
    }

    /// Builds collateral from its parts, and fails if one of them is malformed.
    pub fn from_parts(parts: CollateralParts) -> Result<Self, Invalid> {
        let (tcb_info, tcb_info_signature) = split(&parts.tcb_info.json, TCB_INFO)?;
        let (qe_identity, qe_identity_signature) = split(&parts.qe_identity.json, QE_IDENTITY)?;
        Self::new(QuoteCollateralV3 {
            pck_crl_issuer_chain: parts.pck_crl_issuer_chain,
            root_ca_crl: parts.root_ca_crl,
            pck_crl: parts.pck_crl,
            tcb_info_issuer_chain: parts.tcb_info.issuer_chain,
            tcb_info,
            tcb_info_signature,
            qe_identity_issuer_chain: parts.qe_identity.issuer_chain,
            qe_identity,
            qe_identity_signature,
            pck_certificate_chain: None,
        })
    }

    /// Splits the collateral into the parts that [`from_parts`](Self::from_parts) takes.
    pub fn to_parts(&self) -> CollateralParts {
        let it = self.fields.clone();
        let join = |name, body, signature, issuer_chain| SignedDocument {
            json: format!(r#"{{"{name}":{body},"signature":"{}"}}"#, hex::encode(signature)),
            issuer_chain,
        };
        CollateralParts {
            tcb_info: join(TCB_INFO, it.tcb_info, it.tcb_info_signature, it.tcb_info_issuer_chain),
            qe_identity: join(
                QE_IDENTITY,
                it.qe_identity,
                it.qe_identity_signature,
                it.qe_identity_issuer_chain,
            ),
            pck_crl: it.pck_crl,
            pck_crl_issuer_chain: it.pck_crl_issuer_chain,
            root_ca_crl: it.root_ca_crl,
        }
    }

    fn new(fields: QuoteCollateralV3) -> Result<Self, Invalid> {
        let parts = [
            document_validity(&fields.tcb_info)?,
            document_validity(&fields.qe_identity)?,
            list_validity(&fields.pck_crl)?,
            list_validity(&fields.root_ca_crl)?,
        ];
        let overlap = |a: Range<Time>, b: Range<Time>| a.start.max(b.start)..a.end.min(b.end);
        Ok(Self { fields, validity: parts.into_iter().fold(Time(0)..Time(u64::MAX), overlap) })
    }

    /// Returns the period during which every part of the collateral is valid.
    pub fn validity(&self) -> Range<Time> {
        self.validity.clone()
    }

    pub(crate) fn check_time(&self, now: Time) -> Result<(), Refusal> {
        let Range { start, end } = self.validity;
        Check::Collateral.require(
            now >= start,
            format_args!("it is not valid until {start}, and the time is {now}; check the clock"),
        )?;
        Check::Collateral.require(
            now < end,
            format_args!(
                "it expired at {end}, and the time is {now}; run `samovar collateral fetch`"
            ),
        )
    }
}

fn damaged(cause: impl std::fmt::Display) -> Invalid {
    Invalid(format!("the collateral is damaged ({cause}); get it with `samovar collateral fetch`"))
}

/// The document's exact text, which is what was signed, and its signature.
fn split(json: &str, name: &str) -> Result<(String, Vec<u8>), Invalid> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(damaged)?;
    let field = |name| fields.get(name).ok_or_else(|| damaged(format!("{name} is missing")));
    let signature = hex::decode(field("signature")?.get().trim_matches('"')).map_err(damaged)?;
    Ok((field(name)?.get().to_owned(), signature))
}

fn document_validity(json: &str) -> Result<Range<Time>, Invalid> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Dates {
        issue_date: String,
        next_update: String,
    }
    let dates: Dates = serde_json::from_str(json).map_err(damaged)?;
    let time = |text: &str| text.parse().map_err(|_| damaged("a date is not in RFC 3339"));
    Ok(time(&dates.issue_date)?..time(&dates.next_update)?)
}

fn list_validity(der: &[u8]) -> Result<Range<Time>, Invalid> {
    let list = CertificateList::<Rfc5280>::from_der(der).map_err(damaged)?.tbs_cert_list;
    let next_update = list.next_update.ok_or_else(|| damaged("a revocation list has no end"))?;
    let [start, end] = [list.this_update, next_update].map(|it| it.to_unix_duration().as_secs());
    Ok(Time(start)..Time(end))
}
