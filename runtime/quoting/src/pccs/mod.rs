//! A client of Intel's Provisioning Certificate Caching Service, API version 4, and of Intel's own service.

mod pinned;

use std::net::TcpStream;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use percent_encoding::percent_decode;
use samovar_attest::{
    Collateral, CollateralParts, Invalid, PlatformKind, Quote, Root, SignedDocument, Time,
    check_collateral, check_cpu, decode_pem, tls,
};
use ureq::Agent;
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::CrlDistributionPoints;
use x509_cert::ext::pkix::name::{DistributionPointName, GeneralName};

use crate::Error;
use pinned::Pinned;

const API: &str = "/sgx/certification/v4";
/// Where Intel's package listens.
const LOCAL: &str = "localhost:8081";
const INTEL: &str = "api.trustedservices.intel.com";
const INTELS_LISTS: &str = "certificates.trustedservices.intel.com";
const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_BODY: u64 = 1 << 20;

/// Where a PCCS is, and how to know it.
#[derive(Clone, Debug)]
pub struct Pccs {
    /// Its address, with or without the API's path. If it is empty, a PCCS on this machine is used if one
    /// listens, and otherwise Intel's own service.
    pub url: String,
    /// A PEM file of its own certificate or of the CAs to trust for it, in place of the system's.
    pub ca: Option<PathBuf>,
    /// Take any certificate. An impostor can then send stale collateral, but cannot forge any.
    pub any_certificate: bool,
}

impl Pccs {
    /// From `SAMOVAR_PCCS`, `SAMOVAR_PCCS_CA` and `SAMOVAR_PCCS_ANY_CERTIFICATE=true`.
    pub fn from_environment() -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            url: variable("SAMOVAR_PCCS").unwrap_or_default(),
            ca: variable("SAMOVAR_PCCS_CA").map(PathBuf::from),
            any_certificate: variable("SAMOVAR_PCCS_ANY_CERTIFICATE")
                .is_some_and(|it| it == "true"),
        }
    }

    /// Genuine collateral that fits `quote`, though it may have expired. The simulator's is made
    /// on the spot, as of `now`.
    pub fn collateral_for(&self, quote: &Quote, now: Time) -> Result<Collateral, Error> {
        let collateral = match quote.root {
            Root::Simulator => samovar_sim_cpu::collateral(now)?,
            Root::Intel => self.fetch(quote.platform)?,
        };
        let validity = collateral.validity();
        let while_valid = now.min(Time(validity.end.0.saturating_sub(1))).max(validity.start);
        check_collateral(quote, &collateral, while_valid)?;
        Ok(collateral)
    }

    /// Whatever the service has for this kind of platform.
    pub fn fetch(&self, platform: PlatformKind) -> Result<Collateral, Error> {
        if self.url.is_empty() {
            // A certificate that the user gave is for a PCCS.
            let is_local =
                self.ca.is_some() || self.any_certificate || TcpStream::connect(LOCAL).is_ok();
            return Self { url: if is_local { LOCAL } else { INTEL }.into(), ..self.clone() }
                .fetch(platform);
        }
        let api = self.api()?;
        let agent = self.agent(&api)?;
        let get = |path: &str| Response::get(&agent, format!("{api}/{path}"));
        let edition = match env::var("SAMOVAR_TCB_UPDATE").unwrap_or_default().as_str() {
            "" | "early" => "early",
            "standard" => "standard",
            _ => Err(Invalid("SAMOVAR_TCB_UPDATE is wrong; make it early or standard".into()))?,
        };
        // Without `early`, a flaw counts only a year after its fix. A PCCS that is filled by hand may lack it.
        let newest = |path: &str| {
            get(&format!("{path}update={edition}"))
                .or_else(|error| unless_absent(error, || get(path.trim_end_matches(['?', '&']))))
        };
        let tcb_info = newest(&format!("tcb?fmspc={}&", hex::encode_upper(platform.fmspc)))?
            .document("TCB-Info-Issuer-Chain")?;
        let qe_identity = newest("qe/identity?")?;
        let pck_crl = get(&format!("pckcrl?ca={}&encoding=der", platform.ca))?;
        // Intel's own service lacks it.
        let from_the_root = || {
            // Nothing has vouched for that certificate yet, so it may not send this machine anywhere else.
            let is_intels =
                |url: &Uri| url.scheme_str() == Some("https") && url.host() == Some(INTELS_LISTS);
            match distribution_point(&tcb_info.issuer_chain).and_then(|it| it.parse::<Uri>().ok()) {
                Some(url) if url.authority() == api.authority() => {
                    Response::get(&agent, url.to_string())
                }
                Some(url) if is_intels(&url) => {
                    let public = Self { ca: None, any_certificate: false, ..self.clone() };
                    Response::get(&public.agent(&url)?, url.to_string())
                }
                _ => Err(not_a_pccs(&api, "it has no list of revoked authorities")),
            }
        };
        let root_ca_crl = get("rootcacrl").or_else(|error| unless_absent(error, from_the_root))?;
        let parts = CollateralParts {
            tcb_info,
            qe_identity: qe_identity.document("SGX-Enclave-Identity-Issuer-Chain")?,
            pck_crl_issuer_chain: pck_crl.chain("SGX-PCK-CRL-Issuer-Chain")?,
            pck_crl: pck_crl.revocation_list(),
            root_ca_crl: root_ca_crl.revocation_list(),
        };
        Collateral::from_parts(parts)
            .map_err(|_| not_a_pccs(&api, "its answers are not collateral"))
    }

    fn api(&self) -> Result<Uri, Invalid> {
        let server = self.url.trim().split("/sgx/certification").next().unwrap_or_default();
        let scheme = if server.contains("://") { "" } else { "https://" };
        let api = format!("{scheme}{}{API}", server.trim_end_matches('/')).parse().ok();
        api.filter(|api: &Uri| matches!(api.scheme_str(), Some("http" | "https"))).ok_or_else(
            || Invalid(format!("{:?} is no address; write it as https://HOST:PORT", self.url)),
        )
    }

    fn agent(&self, api: &Uri) -> Result<Agent, Invalid> {
        check_cpu()?;
        let roots = self.roots()?.into_iter().map(|der| Certificate::from_der(&der).to_owned());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(tls::provider())
            .root_certs(RootCerts::from(roots))
            .disable_verification(self.any_certificate);
        let mut config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0);
        if matches!(api.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            config = config.proxy(None);
        }
        if self.ca.is_none() || self.any_certificate {
            return Ok(config.build().into());
        }
        let connector =
            ().chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(Pinned::to(self.roots()?));
        Ok(Agent::with_parts(config.build(), connector, DefaultResolver::default()))
    }

    fn roots(&self) -> Result<Vec<Vec<u8>>, Invalid> {
        let Some(path) = &self.ca else {
            let system = rustls_native_certs::load_native_certs().certs;
            return Ok(system.into_iter().map(|der| der.to_vec()).collect());
        };
        let pem = fs::metadata(path).is_ok_and(|it| it.is_file()).then(|| fs::read(path).ok());
        let roots = decode_pem("CERTIFICATE", &pem.flatten().unwrap_or_default());
        if roots.is_empty() {
            let path = path.display();
            return Err(Invalid(format!("cannot read a certificate from {path}; give a PEM file")));
        }
        Ok(roots)
    }
}

const ABSENT: &str = "check that the PCCS has this platform's collateral";

/// Tries `otherwise` if the service answered that it has no such thing.
fn unless_absent(
    error: Error,
    otherwise: impl FnOnce() -> Result<Response, Error>,
) -> Result<Response, Error> {
    if matches!(error, Error::Pccs { remedy: ABSENT, .. }) { otherwise() } else { Err(error) }
}

/// Where the last certificate of a chain says that its revocation list is.
fn distribution_point(chain: &str) -> Option<String> {
    let root =
        x509_cert::Certificate::from_der(&decode_pem("CERTIFICATE", chain.as_bytes()).pop()?)
            .ok()?;
    let (_, CrlDistributionPoints(points)) = root.tbs_certificate().get_extension().ok()??;
    match points.into_iter().next()?.distribution_point? {
        DistributionPointName::FullName(names) => match names.first()? {
            GeneralName::UniformResourceIdentifier(url) => Some(url.to_string()),
            _ => None,
        },
        DistributionPointName::NameRelativeToCRLIssuer(_) => None,
    }
}

struct Response {
    url: String,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Response {
    fn get(agent: &Agent, url: String) -> Result<Self, Error> {
        let failed = |cause: ureq::Error| {
            let remedy = match &cause {
                ureq::Error::StatusCode(400 | 404 | 461) => ABSENT,
                ureq::Error::StatusCode(_) => {
                    "check the log of the PCCS, and that it reaches Intel"
                }
                _ if cause.to_string().contains("certificate") => {
                    "give its certificate or its CA with SAMOVAR_PCCS_CA"
                }
                _ => "give a running PCCS with SAMOVAR_PCCS",
            };
            Error::Pccs { url: url.clone(), cause: cause.to_string(), remedy }
        };
        let (head, body) = agent.get(&url).call().map_err(failed)?.into_parts();
        let body = body.into_with_config().limit(LARGEST_BODY).read_to_vec().map_err(failed)?;
        Ok(Self { url, headers: head.headers, body })
    }

    /// Certificate chains come in headers, as percent-encoded PEM.
    fn chain(&self, header: &str) -> Result<String, Error> {
        // Before version 4 the TCB info's header had this prefix too, and some caches keep it.
        let value = self.headers.get(header).or_else(|| self.headers.get(format!("SGX-{header}")));
        let value = value.ok_or_else(|| not_a_pccs(&self.url, &format!("it sent no {header}")))?;
        Ok(percent_decode(value.as_bytes()).decode_utf8_lossy().into())
    }

    fn document(&self, chain_header: &str) -> Result<SignedDocument, Error> {
        let json = String::from_utf8_lossy(&self.body).into();
        Ok(SignedDocument { json, issuer_chain: self.chain(chain_header)? })
    }

    /// In DER, which by the service's version and the list comes as it is, in hex or in PEM.
    fn revocation_list(self) -> Vec<u8> {
        (hex::decode(self.body.trim_ascii()).ok())
            .or_else(|| decode_pem("X509 CRL", &self.body).pop())
            .unwrap_or(self.body)
    }
}

fn not_a_pccs(url: &impl ToString, cause: &str) -> Error {
    let remedy = "give the address of a PCCS with API version 4";
    Error::Pccs { url: url.to_string(), cause: cause.into(), remedy }
}
