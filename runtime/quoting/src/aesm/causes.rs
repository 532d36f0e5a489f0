//! What AESM's failures mean. The numbers are those of Intel's `aesm_error_t`.

use std::io::{self, ErrorKind};

const START: &str = "start aesmd with its DCAP plugins and a PCCS, or set SAMOVAR_AESM";
const NETWORK: &str = "check pccs_url in /etc/sgx_default_qcnl.conf, and use_secure_cert if that PCCS signs its own certificate; then restart aesmd";
const DEVICES: &str = "let aesmd open /dev/sgx_enclave and /dev/sgx_provision, which takes the groups sgx and sgx_prv";

#[derive(Debug, thiserror::Error)]
#[error("it answered with error {0}: {meaning}", meaning = explain(*.0).0)]
pub struct Code(pub u32);

fn explain(code: u32) -> (&'static str, &'static str) {
    match code {
        2 | 24 | 25 => ("it finds no SGX device", DEVICES),
        12 | 13 => ("it cannot reach its PCCS", NETWORK),
        18 | 19 => ("it is busy", "try again"),
        21 | 29 => ("it is out of memory", "stop other enclaves, or reserve more enclave memory"),
        27 | 30 => (
            "its quoting service is not loaded",
            "install libsgx-aesm-ecdsa-plugin and libsgx-aesm-quote-ex-plugin, and restart aesmd",
        ),
        41 => (
            "it has no quote provider library",
            "install libsgx-dcap-default-qpl, and restart aesmd",
        ),
        44 => (
            "its PCCS has no certificate for this machine",
            "register the machine with Intel, as with sgx-pck-id-retrieval-tool, or use your cloud's PCCS",
        ),
        46 | 48 | 50 => ("it cannot run Intel's enclaves", DEVICES),
        _ => ("its log has the cause", "see `journalctl -u aesmd`"),
    }
}

pub fn remedy(cause: &io::Error) -> &'static str {
    match cause.get_ref().and_then(|it| it.downcast_ref()) {
        Some(Code(code)) => explain(*code).1,
        None if matches!(cause.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => NETWORK,
        None => START,
    }
}
