use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, results_in, samovar};

fn bench(folder: &Path, options: &str) -> Command {
    let mut command = samovar(["bench", "aggregate", "--runs=1", "--out=out"]);
    command.args(options.split_whitespace()).env_clear().current_dir(folder);
    command
}

fn summaries(output: &str) -> Vec<Value> {
    let first =
        |text| serde_json::Deserializer::from_str(text).into_iter().next().unwrap().unwrap();
    output.split("== Benchmark Summary ==\n").skip(1).map(first).collect()
}

#[test]
fn the_originals_settings_give_its_summary_and_its_plots() {
    let folder = tempfile::tempdir().unwrap();
    let file = "\u{feff}# mine\r\nOTHER=it's not ours\r\nexport TEACLAVE_BENCH_SIGMA=0\r\n\
        TEACLAVE_BENCH_WEAK_SCALES=\"3, 1\" # threads\r\nTEACLAVE_BENCH_STRONG_SCALES=64\r\n\
        TEACLAVE_BENCH_INITIAL_SIZE=5\r\nTEACLAVE_BENCH_MAX_SIZE=45\r\nTEACLAVE_BENCH_GROWTH_FACTOR=3\r\n\
        TEACLAVE_BENCH_TARGET_MS=600000\r\nTEACLAVE_BENCH_MEASURE=2\r\nTEACLAVE_BENCH_NATIVE_PARALLELISM=2\r\n";
    fs::write(folder.path().join(".env"), file).unwrap();
    let mut command =
        bench(folder.path(), "--on=native,sim --case=weak,strong,weak_batched --summary");
    let ran = command.env("TEACLAVE_BENCH_STRONG_SCALES", "1,2").ran();
    ran.ended(0, &["calibration missed its target"]);
    let [native, sim] = &summaries(&ran.stdout)[..] else { panic!("{}", ran.stdout) };
    assert_eq!(
        [&native["settings"]["executionMode"], &sim["settings"]["executionMode"]],
        ["native", "sim"]
    );
    assert!(ran.stdout.contains("\"sigma\": 0.000000,"));
    assert_eq!([&sim["calibration"]["dataSize"], &sim["calibration"]["attempts"]], [45, 3]);
    let steps = |sweep: &str, size: &str| -> Value {
        let step =
            |it: &Value| json!([it["threads"], it["executedThreads"], it[size], it["iterations"]]);
        sim[sweep].as_array().unwrap().iter().map(step).collect()
    };
    assert_eq!(steps("weakScaling", "dataSize"), json!([[1, 1, 45, 2], [3, 2, 90, 2]]));
    assert_eq!(steps("strongScaling", "totalSize"), json!([[1, 1, 45, 2], [2, 2, 45, 2]]));
    for plot in [
        "strong_throughput",
        "strong_speedup_efficiency",
        "weak_throughput",
        "weak_speedup_efficiency",
    ] {
        let svg = fs::read_to_string(folder.path().join(format!("out/{plot}.svg"))).unwrap();
        let text: String = svg.split('<').filter_map(|it| Some(it.split_once('>')?.1)).collect();
        assert!(text.contains("not hardware"), "{plot}");
    }

    fs::write(folder.path().join("summary.txt"), &ran.stdout).unwrap();
    samovar(["report", "summary.txt", "--out=again"]).current_dir(&folder).ran().succeeded();
    let mut given = bench(folder.path(), "--on=native --case=weak --summary");
    let given = summaries(given.env("TEACLAVE_BENCH_DATA_SIZE", "1").ran().succeeded()).remove(0);
    assert_eq!([&given["workload"]["dataSize"], &given["calibration"]], [&json!(1), &Value::Null]);
}

#[test]
fn a_wrong_variable_is_named_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("other.env"), "\nTEACLAVE_BENCH_WEAK_SCALES=1,0\n").unwrap();
    bench(folder.path(), "--env-file=other.env")
        .ran()
        .refused(&["other.env: line 2", "WEAK_SCALES"]);
    bench(folder.path(), "--env-file=none.env").ran().refused(&["none.env"]);
    for (name, value) in [("SIGMA", "-1"), ("MEASURE", "0"), ("MAX_SIZE", "9"), ("TARGET_US", "x")]
    {
        let name = format!("TEACLAVE_BENCH_{name}");
        bench(folder.path(), "").env(&name, value).ran().refused(&[&name]);
    }
}

#[test]
fn calls_the_server_and_the_errors_are_measured() {
    let folder = tempfile::tempdir().unwrap();
    let cases = "--case=per_value,batched,served_per_value,served_batched,error";
    // Slower than the simulator by itself, however busy the machine is.
    let model =
        r#"--cost-model={"name":"slow","round_trip_ns":5e4,"store_bypass_mitigation":false}"#;
    let ran = bench(folder.path(), &format!("{cases} {model} --on=native,sim,tree,blt")).ran();
    for target in ["0.7 of native", "5 times a call", "3.31 for n = 1024", "5.53 for n = 1048576"] {
        assert!(ran.succeeded().contains(target), "no {target:?} in {}", ran.stdout);
    }
    let results = results_in(&folder.path().join("out"));
    let figure = |case: &str, variant: &str, metric: &str| {
        let mut all = results["measurements"].as_array().unwrap().iter();
        let wanted =
            |it: &&Value| [&it["case"], &it["variant"], &it["metric"]] == [case, variant, metric];
        all.find(wanted).unwrap_or_else(|| panic!("no {metric} of {case} on {variant}"))
    };
    let number = |figure: &Value, key: &str| figure[key].as_f64().unwrap();
    assert!(number(figure("per_value", "sim", "throughput"), "modelled_share") > 0.0);
    assert_eq!(number(figure("batched", "native", "throughput"), "modelled_share"), 0.0);
    let exits = |case| number(figure(case, "sim", "exits_per_value"), "median");
    assert!(exits("served_per_value") >= 1.0 && exits("served_batched") < 0.1);
    // The first is n = 16, over 4,096 totals.
    for mechanism in ["tree", "blt"] {
        let [measured, exact] = ["measured_rms_error", "exact_rms_error"]
            .map(|it| number(figure("error", mechanism, it), "median"));
        assert!((measured / exact - 1.0).abs() < 0.1, "{mechanism}: {measured} {exact}");
    }
}
