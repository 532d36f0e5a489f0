//! The simulator's collateral, which is the same for every simulated machine.

use std::time::Duration;

use samovar_attest::{Collateral, CollateralParts, SignedDocument, Time};
use serde_json::{Value, json};

use crate::authority::{Authority, FMSPC, PCE_SVN, Role};
use crate::quoting::{QUOTING_ENCLAVE, quoting_enclave};
use crate::{Error, Machine};

/// As long as Intel's.
const LIFETIME: Duration = Duration::from_hours(30 * 24);

/// It holds from this long before it is made, for clocks that are a little behind.
const LEEWAY: Duration = Duration::from_hours(1);

/// Levels that no machine reaches, which bring the collateral to the size of Ice Lake's, about 19 KB.
const PADDING_LEVELS: u8 = 40;

const TCB_DATE: &str = "2000-01-01T00:00:00Z";
const TCB_EVALUATION: u32 = samovar_attest::TCB_EVALUATION_FLOOR;

/// Collateral for simulated quotes, as if fetched at `now`.
pub fn collateral(now: Time) -> Result<Collateral, Error> {
    let authority = Authority::new()?;
    let from = Time(now.0.saturating_sub(LEEWAY.as_secs()));
    let until = from.plus(LIFETIME);
    let document = |name: &str, mut body: Value| {
        body["issueDate"] = from.to_string().into();
        body["nextUpdate"] = until.to_string().into();
        body["tcbEvaluationDataNumber"] = TCB_EVALUATION.into();
        let signature = hex::encode(authority.sign(body.to_string().as_bytes())?);
        let json = json!({ name: body, "signature": signature }).to_string();
        Ok(SignedDocument { json, issuer_chain: authority.chain(Role::CollateralSigner)? })
    };
    let parts = CollateralParts {
        tcb_info: document("tcbInfo", tcb_info())?,
        qe_identity: document("enclaveIdentity", qe_identity())?,
        pck_crl: authority.revocation_list(Role::PlatformCa, from, until)?,
        pck_crl_issuer_chain: authority.chain(Role::PlatformCa)?,
        root_ca_crl: authority.revocation_list(Role::Root, from, until)?,
    };
    Collateral::from_parts(parts).map_err(Error::signing)
}

/// One level for each kind of verdict, so that a policy's every branch can be tried.
fn tcb_info() -> Value {
    let level = |cpu_svn: u8, status| {
        let components = u128::from(cpu_svn).to_le_bytes().map(|svn| json!({ "svn": svn }));
        let tcb = json!({ "sgxtcbcomponents": components, "pcesvn": PCE_SVN });
        json!({ "tcb": tcb, "tcbDate": TCB_DATE, "tcbStatus": status })
    };
    let levels =
        [level(Machine::UP_TO_DATE, "UpToDate"), level(1, "OutOfDate"), level(0, "Revoked")];
    let padding = (0..PADDING_LEVELS).map(|it| {
        let mut unreached = level(u8::MAX - it, "UpToDate");
        unreached["tcb"]["pcesvn"] = (PCE_SVN + 1).into();
        unreached
    });
    json!({
        "id": "SGX",
        "version": 3,
        "fmspc": hex::encode_upper(FMSPC),
        "pceId": "0000",
        "tcbType": 0,
        "tcbLevels": Value::from_iter(padding.chain(levels)),
    })
}

fn qe_identity() -> Value {
    let tcb = json!({ "isvsvn": QUOTING_ENCLAVE.svn });
    json!({
        "id": "QE",
        "version": 2,
        "miscselect": "00000000",
        "miscselectMask": "FFFFFFFF",
        "attributes": hex::encode_upper(quoting_enclave().attributes),
        "attributesMask": "FF".repeat(16),
        "mrsigner": QUOTING_ENCLAVE.mrsigner,
        "isvprodid": QUOTING_ENCLAVE.product_id,
        "tcbLevels": [{ "tcb": tcb, "tcbDate": TCB_DATE, "tcbStatus": "UpToDate" }],
    })
}
