//! `samovar doctor --self-test`.

use serde_json::Value;

use super::desk::Desk;
use crate::support::Run;

fn findings(desk: &Desk) -> Value {
    serde_json::from_slice(&desk.read("samovar-self-test.json")).unwrap()
}

#[test]
fn it_stops_at_the_first_failure_with_the_remedy() {
    if samovar_host::Backend::Sgx.check_available().is_ok() {
        return;
    }
    let desk = Desk::new();
    desk.samovar("doctor --self-test --on sgx").ran().ended(1, &["machine failed"]);
    let findings = findings(&desk);
    assert!(findings["passed"] == false && findings["steps"].as_array().unwrap().len() == 1);
}

#[test]
fn it_takes_the_simulator_through_every_step_and_names_no_path() {
    let desk = Desk::new();
    desk.samovar("doctor --self-test --on sim").ran().succeeded();
    let findings = findings(&desk);
    assert!(findings["passed"] == true && findings["simulated"] == true);
    assert!(findings["profile"]["round_trip_ns"].as_f64().unwrap() > 0.0);
    assert!(
        ["predicted", "measured"]
            .iter()
            .all(|it| findings["predictions"][0][it]["ratio"].is_number())
    );
    assert!(!findings.to_string().contains(std::env::temp_dir().to_str().unwrap()));
}
