//! The findings for described machines. Each description says whether it was recorded.

use samovar_tools::doctor::{Machine, Needed, Status, can_run, examine};

/// Checks what the machine is ready for, and exactly which topics are not well and their remedies.
#[track_caller]
fn check(name: &str, ready_for: &[Needed], remedies: &[(&str, &str)]) {
    let path = format!("{}/tests/machines/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let findings = examine(&serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap());
    for purpose in [Needed::Sim, Needed::Sgx, Needed::Quotes, Needed::Building] {
        assert_eq!(can_run(&findings, purpose), ready_for.contains(&purpose), "{purpose:?}");
    }
    let unwell: Vec<_> = findings.iter().filter(|it| it.status != Status::Ok).collect();
    assert!(unwell.iter().map(|it| it.topic).eq(remedies.iter().map(|it| it.0)), "{unwell:#?}");
    for (finding, (_, remedy)) in unwell.iter().zip(remedies) {
        assert!(finding.remedy.as_ref().unwrap().contains(remedy), "{finding:?}");
    }
}

#[test]
fn a_server_that_is_set_up_needs_nothing() {
    check("ice-lake-server", &[Needed::Sim, Needed::Sgx, Needed::Quotes, Needed::Building], &[]);
}

#[test]
fn a_machine_without_sgx_is_pointed_to_the_simulator() {
    let remedies = [
        ("SGX", "--on sim"),
        ("enclave memory", "comes with SGX"),
        ("kernel", "CONFIG_X86_SGX"),
        ("/dev/sgx_enclave", "--device"),
        ("/dev/sgx_provision", "--device"),
        ("AESM", "sgx-aesm-service"),
    ];
    check("amd-virtual-machine", &[Needed::Sim, Needed::Building], &remedies);
}

#[test]
fn a_half_set_up_sgx1_machine_gets_each_remedy() {
    let remedies = [
        ("SGX", "samovar inspect"),
        ("enclave memory", "PRMRR"),
        ("LVI", "--hardening lvi"),
        ("kernel", "remount,exec"),
        ("/dev/sgx_enclave", "usermod -aG sgx"),
        ("AESM", "restart aesmd"),
        ("rust-src", "rustup or micromamba"),
        ("C toolchain", "build-essential"),
    ];
    check("coffee-lake-workstation", &[Needed::Sim], &remedies);
}

#[test]
fn sgx_that_is_off_is_told_from_sgx_that_is_absent() {
    let remedies = [
        ("SGX", "Enabled in the firmware"),
        ("enclave memory", "firmware"),
        ("kernel", "5.11"),
        ("/dev/sgx_enclave", "mend SGX"),
        ("/dev/sgx_provision", "comes with"),
        ("AESM", "install"),
    ];
    check("sgx-off-in-firmware", &[Needed::Sim, Needed::Building], &remedies);
}

#[test]
fn a_virtual_cpu_without_avx2_can_do_nothing() {
    let remedies = [
        ("CPU", "host's CPU type"),
        ("store bypass", "spec_store_bypass_disable=prctl"),
        ("SYSCALL trap", "CONFIG_SECCOMP_FILTER"),
        ("CPUID trap", "samovar inspect"),
        ("SGX", "instance type"),
        ("enclave memory", "comes with SGX"),
        ("/dev/sgx_enclave", "mend SGX"),
        ("/dev/sgx_provision", "comes with"),
        ("AESM", "install"),
        ("Rust", "rustup.rs"),
        ("rust-src", "rustup or micromamba"),
        ("C toolchain", "build-essential"),
    ];
    check("old-virtual-cpu", &[], &remedies);
}

#[test]
fn a_machine_is_not_ready_to_attest_until_it_has_given_a_quote_and_collateral() {
    let server: Machine =
        serde_json::from_str(include_str!("machines/ice-lake-server.json")).unwrap();
    let failed = Some(Err("no answer (error 44); register it".to_owned()));
    for (machine, remedy) in [
        (Machine { quote: failed.clone(), ..server.clone() }, "register it"),
        (Machine { collateral: failed, ..server.clone() }, "register it"),
        (Machine { quote: None, ..server }, "default features"),
    ] {
        let findings = examine(&machine);
        assert!(
            !can_run(&findings, Needed::Quotes)
                && findings.last().unwrap().remedy.as_ref().unwrap().ends_with(remedy)
        );
    }
}
