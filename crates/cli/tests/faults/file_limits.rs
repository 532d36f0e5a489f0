//! Files and options past their limits, under a cap on memory.

use std::fs;

use serde_json::json;

use samovar_host::Build;
use samovar_payloads::PAYLOADS;

use super::cap::capped;

/// Checks that `command`, given this as the file `input`, is refused with `words`.
#[track_caller]
pub fn refused(input: impl AsRef<[u8]>, command: &str, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    capped(folder.path(), command).refused(&[words]);
}

fn enclave() -> &'static [u8] {
    PAYLOADS.find("boundary", Build::Sgx).unwrap().elf()
}

#[test]
fn endless_files_are_refused() {
    for (command, words) in [
        ("samovar inspect /dev/zero", "neither an ELF"),
        (r"(printf '\177ELF'; cat /dev/zero) | samovar inspect /dev/stdin", "out of memory"),
        ("samovar verify /dev/zero --collateral /dev/zero", "over 4 MiB"),
        ("samovar events check /dev/zero", "over 4 MiB"),
        ("samovar messaging init --from /dev/zero", "over 4 MiB"),
        ("samovar run input --cost-model /dev/zero", "cost model is not valid"),
        ("samovar sign input -o out.sgxs --key /dev/zero", "not an RSA private key"),
        ("samovar report /dev/zero", "larger than any result file"),
        (
            "samovar aggregate run /dev/zero --column v --bounds 0,1 --rho 1 --capacity 9",
            "over 1 MiB",
        ),
    ] {
        refused(enclave(), command, words);
    }
}

#[test]
fn deep_nesting_and_repeated_aliases_are_refused() {
    let deep = |start: &str| format!("{start}{}", "[".repeat(100_000));
    refused(deep(r#"{"measurements":"#), "samovar report input", "damaged");
    refused(deep(r#"{"nodes":"#), "samovar events check input", "recursion limit");
    refused(deep("nodes: "), "samovar events check input", "recursion limit");
    refused(deep("mrenclave = "), "samovar aggregate serve --policy input", "recursion depth");
    refused(deep("server = "), "samovar messaging init --from input", "recursion depth");
    let level = |it: u32| format!("a{it}: &a{it} [{}]\n", format!("*a{},", it - 1).repeat(9));
    let aliases = format!("a0: &a0 x\n{}", (1..20).map(level).collect::<String>());
    refused(aliases, "samovar events check input", "budget");
}

#[test]
fn files_that_grow_as_they_are_read_are_refused() {
    let tables = format!("a=[{}]", "{a=1},".repeat(690_000));
    refused(&tables, "samovar policy hash input", "over 100,000 brackets");
    refused(&tables, "samovar messaging init --from input", "over 100,000 brackets");
    refused(
        "a.".repeat(2_000_000) + "a=1",
        "samovar aggregate serve --policy input",
        "over 100,000",
    );
    refused(vec![0x80; 256 << 20], "samovar report input", "not text");
}

#[test]
fn a_result_file_that_would_take_gigabytes_or_hours_is_refused() {
    let own = |figures: String| format!(r#"{{"format": 1, "measurements": [{figures}]}}"#);
    let figure = |case: &str| {
        let figure = json!({"suite": "s", "case": case, "variant": "v", "params": {}, "metric": "m",
            "unit": "s", "samples": [1], "median": 1, "modelled_share": 0});
        format!("{figure},")
    };
    let row = r#"{"threads": 1, "dataSize": 1, "avgTimeMillis": 1},"#;
    for (input, words) in [
        (own("0,".repeat(10_000_001)), "10000000 values"),
        (own(r#"{"a":0},"#.repeat(500_000)), "500000 objects"),
        (own(figure("c").repeat(20_001)), "20000 figures"),
        (own(figure(&"c".repeat(4097))), "4096 bytes"),
        (format!(r#"{{"weakScaling": [{}]}}"#, row.repeat(20_001)), "20000 figures"),
        (",".repeat(4_000_001), "4000000 cells"),
        ("a\n".repeat(20_001), "20000 lines"),
        ("{\"a\":\n".repeat(200_000), "20000 lines"),
        ("{/*\n".repeat(200_000), "20000 lines"),
    ] {
        refused(input, "samovar report input", words);
    }
}

#[test]
fn an_enclave_that_cannot_exist_is_refused() {
    // The enclave with a field of its last loaded segment's header changed.
    let altered = |field: usize, value: &[u8]| {
        let mut elf = enclave().to_vec();
        let headers = (0..usize::from(elf[56])).map(|number| 64 + 56 * number);
        let last = headers.filter(|at| elf[*at..][..4] == [1, 0, 0, 0]).max().unwrap();
        elf[last + field..][..value.len()].copy_from_slice(value);
        elf
    };
    let sign = "samovar sign input -o out.sgxs";
    refused(altered(40, &(15_u64 << 30).to_le_bytes()), sign, "not that much memory");
    refused(altered(40, &(17_u64 << 30).to_le_bytes()), sign, "past 16 GiB");
    refused(altered(4, &[2]), sign, "written and not read");
    refused(enclave(), &format!("{sign} --heap-size 512G"), "no CPU holds over 512 GiB");
    refused(enclave(), &format!("{sign} --threads 16385"), "1 to 16384");
    refused(enclave(), "samovar run input --heap-size 2G", "memory");
}

#[test]
fn a_descriptor_that_would_take_gigabytes_or_hours_is_refused() {
    let node = |name: String| json!({"name": name, "type": "sim", "host": "h", "reactive_port": 0});
    let nodes: Vec<_> = (0..10_001).map(|it| node(it.to_string())).collect();
    refused(json!({"nodes": nodes}).to_string(), "samovar events check input", "10000 entries");
    let application = |name: &str, on: &str| {
        let module = json!({"name": "m", "type": "sim", "node": on, "binary": "/dev/zero"});
        json!({"nodes": [node(name.into())], "modules": [module]}).to_string()
    };
    let [a, b] = ["a", "b"].map(|it| it.repeat(200_000));
    refused(application(&a, &b), "samovar events check input", "there is no node");
    refused(application("a", "a"), "samovar events build input", "up to 512 MiB");
}

#[test]
fn settings_past_their_limits_are_refused() {
    let total = "samovar aggregate run input --column v --bounds 0,1 --rho 1";
    refused("v\n1\n", &format!("{total} --capacity 4294967297"), "capacity");
    for (command, words) in [
        ("messaging init --users 134217729", "134217728"),
        ("messaging init --servers 1025", "1024"),
        ("messaging init --bytes 65537", "65536"),
        ("messaging init --bytes 65536", "131072"),
        ("messaging init --epoch 19ms", "20 to 120000"),
        ("messaging init --keep 1000000001", "1000000000"),
        ("bench command a=true --runs 100001", "100000"),
    ] {
        refused("", &format!("samovar {command}"), words);
    }
}
