//! A DCAP quote, version 3, whose form has been checked and whose signatures have not.

use dcap_qvl::intel;
use rustls::SignatureScheme;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use crate::crypto::Dcap;
use crate::{Check, Refusal, Root, decode_pem, encode_pem};

const VERSION: [u8; 2] = 3u16.to_le_bytes();

/// The header and the report.
const SIGNED_LEN: usize = 48 + 384;

/// The signature, the attestation key, and the quoting enclave's report with its signature.
const SIGNATURES_LEN: usize = 64 + 64 + 384 + 64;

/// The field that says what kind of certification data follows.
const KIND_LEN: usize = 2;

const CUT_SHORT: &str = "it is cut short, or is no DCAP quote";
const TDX: &str = "it is a TDX quote, from a confidential virtual machine, and Samovar verifies only SGX; use a TDX verifier";
const UNSUPPORTED: &str = "only SGX quotes of version 3 can be verified";

/// A well-formed quote that claims a known root. Only [`verify`](crate::verify()) checks whether
/// its claims are true.
#[derive(Debug)]
pub struct Quote<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) root_certificate: Vec<u8>,
    pub(crate) report_data: [u8; 64],
    /// The root certificate that the quote claims to chain to.
    pub root: Root,
    /// The kind of platform that the quote claims to come from.
    pub platform: PlatformKind,
}

/// The properties of a platform that decide which collateral its quotes need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlatformKind {
    /// The code for the CPU's family, model and stepping and for the platform type.
    pub fmspc: [u8; 6],
    /// The Intel certificate authority that certified the platform: `processor` or `platform`.
    pub ca: &'static str,
}

impl<'a> Quote<'a> {
    /// Parses a DCAP quote of version 3, without checking its signatures.
    ///
    /// It is stricter than `dcap-qvl`: it refuses bytes after the end, and a chain that holds
    /// anything besides the three certificates that count.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        check_lengths(bytes)?;
        let quote = dcap_qvl::quote::Quote::parse(bytes).map_err(|_| malformed(CUT_SHORT))?;
        let report = quote.report.as_sgx().ok_or_else(|| Check::Format.refuse(UNSUPPORTED))?;
        let chain = quote.raw_cert_chain().map_err(|_| {
            Check::Format.refuse("it has no PCK certificate; on its machine, install libsgx-dcap-default-qpl, name a PCCS in /etc/sgx_default_qcnl.conf and restart aesmd")
        })?;
        let [pck, _, root_certificate] =
            certificates(chain).ok_or_else(|| malformed("its certificate chain is damaged"))?;
        let root = root_of(&root_certificate).ok_or_else(|| {
            Check::Root.refuse("its root is neither Intel's nor the simulator's; do not trust it")
        })?;
        let platform =
            platform_kind(&pck).ok_or_else(|| malformed("its PCK certificate is damaged"))?;
        Ok(Self { bytes, root_certificate, report_data: report.report_data, root, platform })
    }
}

/// The root whose key has signed this certificate for itself.
fn root_of(der: &[u8]) -> Option<Root> {
    let certificate =
        Certificate::from_der(der).ok().filter(|it| it.to_der().is_ok_and(|again| again == der))?;
    let (signed, algorithms) =
        (certificate.tbs_certificate(), crate::tls::provider().signature_verification_algorithms);
    let key = signed.subject_public_key_info();
    let root = Root::of_key(&key.to_der().ok()?)
        .filter(|_| certificate.signature_algorithm() == signed.signature())?;
    let (_, p256) =
        algorithms.mapping.iter().find(|it| it.0 == SignatureScheme::ECDSA_NISTP256_SHA256)?;
    let verdict = p256.first()?.verify_signature(
        key.subject_public_key.as_bytes()?,
        &signed.to_der().ok()?,
        certificate.signature().as_bytes()?,
    );
    verdict.ok().map(|()| root)
}

fn malformed(what: &str) -> Refusal {
    Check::Format.refuse(format!("{what}; get the quote again"))
}

/// `dcap-qvl` allocates what a length field states before it reads, up to 1 MiB, which would end
/// an enclave with a small heap. The version comes first, as it decides where those fields are.
fn check_lengths(quote: &[u8]) -> Result<(), Refusal> {
    let after_ends = || {
        let (signatures, after_quote) = split_field::<4>(quote.get(SIGNED_LEN..)?)?;
        let (_authentication, rest) = split_field::<2>(signatures.get(SIGNATURES_LEN..)?)?;
        let (_chain, after_chain) = split_field::<4>(rest.get(KIND_LEN..)?)?;
        Some(after_quote.len() + after_chain.len())
    };
    if quote.len() >= SIGNED_LEN && !quote.starts_with(&VERSION) {
        let is_tdx = matches!(quote, [4 | 5, 0, _, _, 0x81, 0, 0, 0, ..]);
        return Err(Check::Format.refuse(if is_tdx { TDX } else { UNSUPPORTED }));
    }
    match after_ends() {
        Some(0) => Ok(()),
        Some(_) => Err(malformed("there are bytes after its end")),
        None => Err(malformed(CUT_SHORT)),
    }
}

/// The field that follows a length of `WIDTH` bytes, and the rest.
fn split_field<const WIDTH: usize>(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (stated, rest) = bytes.split_first_chunk::<WIDTH>()?;
    rest.split_at_checked(stated.iter().rfold(0, |len, byte| len << 8 | usize::from(*byte)))
}

/// The PCK certificate, its CA and the root, if `chain` holds nothing else but blanks.
fn certificates(chain: &[u8]) -> Option<[Vec<u8>; 3]> {
    let certificates: [Vec<u8>; 3] = decode_pem("CERTIFICATE", chain).try_into().ok()?;
    let again: String = certificates.iter().map(|der| encode_pem("CERTIFICATE", der)).collect();
    let counts = |byte: &u8| !byte.is_ascii_whitespace() && *byte != 0;
    chain.iter().copied().filter(counts).eq(again.bytes().filter(counts)).then_some(certificates)
}

fn platform_kind(pck: &[u8]) -> Option<PlatformKind> {
    Some(PlatformKind {
        fmspc: intel::parse_pck_extension_with::<Dcap>(pck).ok()?.fmspc,
        ca: intel::pck_ca_with::<Dcap>(pck).ok()?.as_id_str(),
    })
}
