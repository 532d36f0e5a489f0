//! The main job on the built-in payloads, and the commands about this machine. No test is timed.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Background, Run, SAMOVAR, backends, eventually, results_in, samovar};
use samovar_host::Build;
use samovar_payloads::PAYLOADS;
use serde_json::{Value, json};
use tempfile::tempdir;

/// So slow that it dwarfs the real round trip on any machine.
const SLOW_MODEL: &str =
    r#"{"name": "slow", "round_trip_ns": 1e6, "store_bypass_mitigation": true}"#;

fn seconds<'a>(results: &'a Value, case: &str, variant: &str) -> &'a Value {
    let wanted =
        |it: &&Value| it["case"] == case && it["variant"] == variant && it["metric"] == "seconds";
    results["measurements"]
        .as_array()
        .unwrap()
        .iter()
        .find(wanted)
        .unwrap_or_else(|| panic!("no {case} on {variant}"))
}

#[test]
fn the_binary_alone_runs_every_suite_and_writes_the_three_files() {
    let folder = tempdir().unwrap();
    Command::new("cp").arg(SAMOVAR).arg(folder.path()).ran().succeeded();
    let mut bare = Command::new(folder.path().join("samovar"));
    let ran =
        bare.args(["bench", "--runs", "1", "--out", "out"]).env_clear().current_dir(&folder).ran();
    for part in [
        "ecall",
        "pure_ocall",
        "pingpong",
        "sort",
        "rostl",
        "no interval",
        "not hardware",
        "without LVI hardening",
    ] {
        assert!(ran.succeeded().contains(part), "no {part:?} in {}", ran.stdout);
    }
    let results = results_in(&folder.path().join("out"));
    for variant in backends().iter().map(|on| on.name()).chain(["native", "rostl"]) {
        let sort = seconds(&results, "sort", variant);
        assert_eq!((&sort["params"]["records"], &sort["low"]), (&json!(1 << 18), &Value::Null));
    }
    let comparisons = results["comparisons"].as_array().unwrap().iter();
    let mut predicted = Vec::from_iter(
        comparisons.filter(|it| it["variant"] == "predicted").map(|it| &it["suite"]),
    );
    predicted.dedup();
    assert_eq!(predicted, ["oblivious", "messaging", "aggregate", "stream", "events"]);
    for file in ["report.html", "results.csv"] {
        assert!(
            fs::read_to_string(folder.path().join("out").join(file)).unwrap().contains("pingpong")
        );
    }
}

#[test]
fn each_round_trip_is_padded_and_the_padding_is_accounted_for() {
    let folder = tempdir().unwrap();
    let bench = |model: &str| {
        let mut bench = samovar([
            "bench",
            "--case=ecall,pure_ocall,pingpong",
            "--runs=1",
            "--cost-model",
            model,
            "--out",
        ]);
        bench.arg(folder.path()).ran().succeeded();
        results_in(folder.path())
    };
    let (padded, plain) = (bench(SLOW_MODEL), bench("none"));
    for (case, round_trips) in [("ecall", 1.0), ("pure_ocall", 1.0), ("pingpong", 2.0)] {
        let figure = seconds(&padded, case, "sim");
        let injected =
            figure["median"].as_f64().unwrap() * figure["modelled_share"].as_f64().unwrap();
        assert!(injected > 0.9e-3 * round_trips, "{figure}");
        assert_eq!(seconds(&padded, case, "native")["modelled_share"], 0.0);
        assert_eq!(seconds(&plain, case, "sim")["modelled_share"], 0.0);
    }
    assert_eq!(padded["settings"]["cost_model"]["name"], "slow");
}

#[test]
fn sort_takes_any_count_and_six_runs_give_intervals() {
    let folder = tempdir().unwrap();
    let bench = |options: &[&str]| {
        samovar(["bench", "oblivious", "--out"]).arg(folder.path()).args(options).ran()
    };
    bench(&["--records=0,1,3", "--runs=1"]).succeeded();
    bench(&["--records=1001", "--runs=6", "--on=native,sim"]).succeeded();
    let results = results_in(folder.path());
    let ratio = &results["comparisons"][0];
    assert_eq!(
        [&ratio["variant"], &ratio["baseline"], &ratio["params"]["records"]],
        [&json!("sim"), &json!("native"), &json!(1001)]
    );
    assert!(ratio["low"].as_f64().unwrap() <= ratio["ratio"].as_f64().unwrap());
    assert_eq!(seconds(&results, "sort", "sim")["samples"].as_array().unwrap().len(), 6);

    for (option, why) in [
        ("--records=2^50", "memory"),
        ("--records=2^63", "--records"),
        ("--records=-1", "--records"),
        ("--on=tdx", "sim"),
    ] {
        bench(&[option]).refused(&[why]);
    }
}

/// A library that finds a feature on Linux alone leaves its code for it out of the image.
#[test]
fn native_payloads_have_no_instructions_that_their_enclaves_could_not_use() {
    use object::{Object, ObjectSection};
    use samovar_image::code::CpuidFeature::{AVX512BW, AVX512F, SHA, VAES, VPCLMULQDQ};
    let optional = |payload: &samovar_host::Payload| {
        let elf =
            object::read::elf::ElfFile64::<object::LittleEndian>::parse(payload.elf()).unwrap();
        let survey = samovar_image::code::Survey::of(
            elf.section_by_name(".text").unwrap().data().unwrap(),
            0,
        );
        [AVX512F, AVX512BW, SHA, VAES, VPCLMULQDQ].map(|it| survey.features.contains(&it))
    };
    let of = |build, name| {
        PAYLOADS.all.iter().find(|it| it.build == build && it.name == name).map(optional)
    };
    for name in PAYLOADS.all.iter().map(|it| it.name) {
        if let Some((native, image)) = of(Build::Native, name).zip(of(Build::Sgx, name)) {
            assert_eq!(native, image, "{name}");
        }
    }
    assert_eq!(of(Build::Sgx, "messaging"), Some([true; 5]));
    assert_eq!(
        ["rostl", "rostl-avx512"].map(|it| of(Build::Native, it).unwrap()[0]),
        [false, true]
    );
}

#[test]
fn ctrl_c_or_a_kill_leaves_no_enclave_behind() {
    for (signal, status) in [("-INT", 130), ("-KILL", 137)] {
        let folder = tempdir().unwrap();
        let mut command = samovar(["bench", "--case=ecall", "--on=sim", "--runs=1000", "--out"]);
        let mut bench = Background(
            command.arg(folder.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
        );
        let (id, mut seen) = (bench.0.id(), Vec::<String>::new());
        let folder_argument = format!("--out\0{}\0", folder.path().display());
        eventually("some runs to finish", || {
            let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).ok()?;
            seen.extend(
                children
                    .split_whitespace()
                    .map(String::from)
                    .filter(|it| !seen.contains(it))
                    .collect::<Vec<_>>(),
            );
            // Until it starts the worker, a child has not yet asked to die with its parent.
            let newest = fs::read(format!("/proc/{}/cmdline", seen.last()?)).ok()?;
            let is_worker = !newest.is_empty() && !newest.ends_with(folder_argument.as_bytes());
            (seen.len() > 4 && is_worker).then_some(())
        });
        // Stopped, the enclave cannot end by itself.
        Command::new("kill").args(["-STOP", seen.last().unwrap()]).ran();
        Command::new("kill").args([signal, &id.to_string()]).ran().succeeded();
        assert_eq!(bench.status(), status);
        let alive =
            |id: &String| fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| !it.is_empty());
        eventually("the enclaves to end", || (!seen.iter().any(alive)).then_some(()));
        if signal == "-INT" {
            assert!(
                !seconds(&results_in(folder.path()), "ecall", "sim")["samples"]
                    .as_array()
                    .unwrap()
                    .is_empty()
            );
        }
    }
}

#[test]
fn calibrate_writes_a_model_that_can_be_used_and_says_where_it_is_from() {
    let folder = tempdir().unwrap();
    for on in backends() {
        let mut calibrate = samovar([
            "calibrate",
            "--runs=6",
            "--largest=4M",
            "--on",
            on.name(),
            "--cost-model",
            SLOW_MODEL,
        ]);
        calibrate.current_dir(&folder).ran().succeeded();
        let model: samovar_host::cost::CostModel =
            folder.path().join("cost-model.json").to_str().unwrap().parse().unwrap();
        let simulated = on.name() == "sim";
        assert_eq!(
            (model.source.contains("not from hardware"), model.round_trip_ns > 0.9e6),
            (simulated, simulated)
        );
        let terms = model.terms.unwrap();
        assert_eq!((terms.memory.reads.len(), &terms.ereport_ns.source), (3, &model.source));
        assert!(terms.paging_ns.source.starts_with("not measured"));
    }
}

#[test]
fn accuracy_sets_predictions_beside_hardware_and_a_report_keeps_them() {
    let folder = tempdir().unwrap();
    let mut bench = samovar(["bench", "accuracy", "--case=mandelbrot", "--runs=1", "--out=first"]);
    let ran = bench.current_dir(&folder).ran();
    let (lead, table) = ran.succeeded().split_once("\nAccuracy\n").unwrap();
    assert!(
        lead.contains("on an SGX1 enclave") && table.contains("mandelbrot     1.00×"),
        "{table}"
    );
    let again = samovar(["report", "first", "--out=second"]).current_dir(&folder).ran();
    assert_eq!(again.succeeded().lines().nth(2), lead.lines().nth(2));
    for file in ["report.html", "results.md", "results.csv"] {
        assert!(
            fs::read_to_string(folder.path().join("second").join(file))
                .unwrap()
                .contains("an SGX1 enclave")
        );
    }
    samovar(["bench", "accuracy", "--cost-model=sgx1"]).ran().refused(&["leave out --cost-model"]);
}

#[test]
fn doctor_agrees_with_what_can_run() {
    let found = samovar(["doctor", "--json"]).ran().json();
    let has_sgx = backends().len() == 2;
    let ready = |purpose: &str| found["ready_for"].as_array().unwrap().contains(&json!(purpose));
    assert_eq!([ready("sim"), ready("building"), ready("sgx")], [true, true, has_sgx]);
    assert!(samovar(["doctor"]).ran().succeeded().contains("/dev/sgx_provision"));
    if !has_sgx {
        samovar(["calibrate"]).ran().refused(&["needs hardware"]);
        samovar(["run", "--on=sgx"])
            .arg(crate::support::program("ordinary"))
            .ran()
            .refused(&["samovar doctor"]);
        samovar(["bench", "--on=sgx"]).ran().refused(&["/dev/sgx_enclave"]);
    }
}
