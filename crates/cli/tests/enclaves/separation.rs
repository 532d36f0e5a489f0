//! No image holds code that is not its own.

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use samovar_host::Payload;
use samovar_payloads::PAYLOADS;

const SERVICES: [&str; 4] = ["aggregate", "events", "messaging", "stream"];

/// Those of the `packages`, by the start of their names, that have a symbol in the payload.
fn linked<'a>(payload: &Payload, packages: &[&'a str]) -> BTreeSet<&'a str> {
    let elf = object::read::elf::ElfFile64::<object::LittleEndian>::parse(payload.elf()).unwrap();
    let names: Vec<_> = elf.symbols().filter_map(|symbol| symbol.name().ok()).collect();
    let is_linked = |package: &&str| {
        let package = format!("samovar_{package}");
        names.iter().any(|name| name.contains(&package))
    };
    packages.iter().copied().filter(is_linked).collect()
}

#[test]
fn each_payload_holds_its_own_service_and_no_other() {
    for service in SERVICES {
        assert!(PAYLOADS.all.iter().any(|payload| payload.name == service), "{service}");
    }
    for payload in PAYLOADS.all {
        let own = SERVICES.into_iter().filter(|service| payload.name.starts_with(service));
        assert_eq!(linked(payload, &SERVICES), own.collect(), "{}", payload.name);
    }
}

#[test]
fn the_private_aggregation_server_holds_neither_the_legacy_one_nor_the_benchmark() {
    let parts = ["aggregate_core", "aggregate_legacy", "aggregate_workload"];
    for (name, own) in ["aggregate", "aggregate-legacy", "aggregate-bench"].into_iter().zip(parts) {
        for payload in PAYLOADS.all.iter().filter(|payload| payload.name == name) {
            assert_eq!(linked(payload, &parts), [own].into(), "{name}");
        }
    }
}

#[test]
fn only_the_benchmarks_messaging_server_can_close_an_epoch_at_its_uploads() {
    for payload in PAYLOADS.all.iter().filter(|payload| payload.name.starts_with("messaging")) {
        let elf =
            object::read::elf::ElfFile64::<object::LittleEndian>::parse(payload.elf()).unwrap();
        let mut names = elf.symbols().filter_map(|symbol| symbol.name().ok());
        let has_switch = names.any(|name| name.contains("ByUploads"));
        assert_eq!(has_switch, payload.name == "messaging-bench", "{}", payload.name);
    }
}
