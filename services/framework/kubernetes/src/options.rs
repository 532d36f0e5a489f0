//! What an operator chooses.

use std::path::PathBuf;

use samovar_attest::{decode_pem, encode_pem};
use samovar_command::Result;
use samovar_command::input::{in_file, read_text};
use samovar_image::Size;
use samovar_launch::{HardeningOption, Place};

/// Kubernetes adds 11 characters to a StatefulSet's name, and keeps that in a label of 63.
const LONGEST_NAME: usize = 52;

/// The options of every `kubernetes` command.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct KubernetesOptions {
    /// The container image, built from Samovar's Dockerfile
    #[arg(long, value_parser = word)]
    pub(crate) image: String,
    /// The back end: native or sim, which protect nothing, or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    pub on: Place,
    #[command(flatten)]
    pub(crate) hardening: HardeningOption,
    /// The objects' name [default: samovar-SERVICE]
    #[arg(long, value_parser = name)]
    pub(crate) name: Option<String>,
    /// How clients reach each server
    #[arg(long, value_name = "TYPE", default_value = "ClusterIP")]
    #[arg(value_parser = ["ClusterIP", "NodePort", "LoadBalancer"])]
    pub(crate) service_type: String,
    /// Have each server turn away connections beyond these [default: 16384]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_connections: Option<u32>,
    /// The same, for one address; raise it if a proxy hides the clients' own [default: 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_per_address: Option<u32>,
    /// The size of each volume, if the service has any [default: the most that it can fill]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(crate) storage: Option<u64>,
    /// Their class; on sgx it must keep a volume on one machine [default: the cluster's]
    #[arg(long, value_name = "NAME", value_parser = class)]
    pub(crate) storage_class: Option<String>,
    /// For sgx: the machine of each server, which keeps its volume and which it never leaves
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = node, conflicts_with = "storage_class")]
    pub(crate) nodes: Vec<String>,
    /// For sgx: the PCCS that servers get collateral from
    #[arg(long, value_name = "URL", value_parser = address)]
    pub(crate) pccs: Option<String>,
    /// The certificate of that PCCS, or of its authority
    #[arg(long, value_name = "PEM", requires = "pccs")]
    pub(crate) pccs_ca: Option<PathBuf>,
    /// For sgx: the number of the machines' group that may open /dev/sgx_enclave
    #[arg(long, value_name = "GID", value_parser = clap::value_parser!(i32).range(0..))]
    pub(crate) sgx_group: Option<i32>,
}

impl KubernetesOptions {
    pub(crate) fn pccs_certificate(&self) -> Result<Option<String>> {
        let Some(path) = &self.pccs_ca else { return Ok(None) };
        let text = read_text(path)?;
        // Anyone who can read the namespace can read a ConfigMap.
        let certificates = decode_pem("CERTIFICATE", text.as_bytes());
        if certificates.is_empty() || text.contains("PRIVATE KEY") {
            return Err(in_file(path)(
                "it must hold certificates in PEM, and no key; give another file",
            ));
        }
        Ok(Some(certificates.iter().map(|it| encode_pem("CERTIFICATE", it)).collect()))
    }
}

fn word(text: &str) -> Result<String, &'static str> {
    let is_word = !text.is_empty() && text.bytes().all(|it| it.is_ascii_graphic());
    is_word.then(|| text.into()).ok_or("give it in ASCII, with no spaces")
}

fn address(text: &str) -> Result<String, &'static str> {
    if text.contains('@') {
        return Err("anyone who can list pods would see its password; give it with no user");
    }
    word(text)
}

fn size(text: &str) -> Result<u64, String> {
    // Kubernetes writes 10Gi.
    let text = text.strip_suffix('i').unwrap_or(text);
    let is_possible = |it: &u64| (1 << 20..1 << 60).contains(it);
    Some(text.parse::<Size>()?.0).filter(is_possible).ok_or("give a size such as 10Gi".into())
}

fn is_label(text: &str) -> bool {
    let is_allowed = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-';
    !text.is_empty() && text.bytes().all(is_allowed) && text.trim_matches('-') == text
}

fn name(text: &str) -> Result<String, String> {
    let starts_well = text.starts_with(|it: char| it.is_ascii_lowercase());
    (is_label(text) && starts_well && text.len() <= LONGEST_NAME).then(|| text.into()).ok_or(
        format!(
            "give up to {LONGEST_NAME} small letters, digits and inner hyphens, a letter first"
        ),
    )
}

fn node(text: &str) -> Result<String, &'static str> {
    class(text).map_err(|_| "give a name from `kubectl get nodes`")
}

fn class(text: &str) -> Result<String, &'static str> {
    let is_name = text.len() <= 253 && text.split('.').all(is_label);
    is_name.then(|| text.into()).ok_or("give a name from `kubectl get storageclass`")
}
