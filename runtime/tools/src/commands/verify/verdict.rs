//! A verdict, for people or for programs.

use samovar_attest::{Evidence, Policy, Root};
use samovar_command::text::one_line;
use samovar_command::{Error, Result, print};
use samovar_options::policy::{warn_about, warnings};
use serde_json::{Value, json};

use super::Verdict;

/// Prints it. A refusal is the command's failure.
pub fn announce(verdict: Verdict, policy: &Policy, as_json: bool) -> Result<()> {
    let evidence = verdict.map_err(|refusal| {
        if as_json {
            let (check, reason) = (refusal.check.name(), &refusal.reason);
            print(format_args!(
                "{:#}",
                json!({ "accepted": false, "check": check, "reason": reason })
            ));
        }
        Error::failed(one_line(&format!("refused: {refusal}")))
    })?;
    print(if as_json {
        format!("{:#}", to_json(&evidence, &warnings(&evidence, policy)))
    } else {
        to_text(&evidence)
    });
    warn_about(&evidence, policy);
    Ok(())
}

fn to_json(evidence: &Evidence, warnings: &[&str]) -> Value {
    let mut fields = json!(evidence.identity);
    for (name, value) in [
        ("accepted", json!(true)),
        ("simulated", json!(evidence.root == Root::Simulator)),
        ("report_data", json!(format!("{}{}", evidence.data, evidence.settings_hash))),
        ("settings_hash", json!(evidence.settings_hash)),
        ("tcb_status", json!(evidence.tcb_status)),
        ("advisories", json!(evidence.advisories)),
        ("tcb_evaluation", json!(evidence.tcb_evaluation)),
        ("valid_until", json!(evidence.valid_until.to_string())),
        ("warnings", json!(warnings)),
    ] {
        fields[name] = value;
    }
    fields
}

fn to_text(evidence: &Evidence) -> String {
    let Evidence { identity, tcb_status, tcb_evaluation, advisories, .. } = evidence;
    let source = match evidence.root {
        Root::Intel => "SGX hardware, under Intel's root",
        Root::Simulator => "SIMULATED, under the simulator's root",
    };
    let advisories = if advisories.is_empty() { "none".into() } else { advisories.join(", ") };
    let mitigated = if evidence.needs_only_mitigated_hardening() {
        ", which Samovar's images mitigate"
    } else {
        ""
    };
    [
        ("accepted", source.into()),
        ("MRENCLAVE", identity.mrenclave.to_string()),
        ("MRSIGNER", identity.mrsigner.to_string()),
        ("product", format!("{}, security version {}", identity.product_id, identity.svn)),
        ("debug", if identity.debug { "yes" } else { "no" }.into()),
        ("report data", evidence.data.to_string()),
        ("settings hash", evidence.settings_hash.to_string()),
        ("TCB", format!("{tcb_status}, by evaluation {tcb_evaluation}")),
        ("advisories", one_line(&advisories) + mitigated),
        ("valid until", evidence.valid_until.to_string()),
    ]
    .map(|(name, value): (_, String)| format!("{name:<15}{value}"))
    .join("\n")
}
