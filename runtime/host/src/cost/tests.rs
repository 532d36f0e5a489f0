use serde_json::json;

use super::*;

#[test]
fn each_name_keeps_its_meaning() {
    for (name, nanoseconds, predicts) in [
        ("default", 5490, true),
        ("ice-lake", 5490, true),
        ("sgx1", 2810, true),
        ("published", 6622, false),
    ] {
        let model: CostModel = name.parse().unwrap();
        let found = (model.round_trip().as_nanos(), model.terms.is_some());
        assert_eq!(
            (found, model.store_bypass_mitigation),
            ((nanoseconds, predicts), true),
            "{name}"
        );
        assert_eq!(model.to_json().parse::<CostModel>().unwrap(), model.without_terms());
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let json = serde_json::to_string_pretty(&CostModel::default()).unwrap();
    let windows = format!("\u{feff}{}\r\n", json.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [json.into_bytes(), windows.into_bytes(), utf16] {
        fs::write(&file, bytes).unwrap();
        let read: CostModel = file.path().to_str().unwrap().parse().unwrap();
        assert_eq!(read, CostModel::default());
    }
}

#[test]
fn a_wrong_field_is_named() {
    for (fields, named) in [
        (r#""round_trip_us": 6"#, "round_trip_us"),
        (r#""round_trip_ns": -1"#, "round_trip_ns"),
        (r#""round_trip_ns": 1e300"#, "round_trip_ns"),
        (r#""round_trip_ns": 1, "format": 2"#, "format 2"),
        (r#""later": 1, "format": 3"#, "update Samovar"),
    ] {
        let json = format!(r#"{{"name": "x", "store_bypass_mitigation": true, {fields}}}"#);
        assert!(json.parse::<CostModel>().unwrap_err().to_string().contains(named), "{json}");
    }
    for (field, value, named) in [
        ("/round_trip_ns", json!(100), "round_trip_range_ns"),
        ("/terms/paging_ns/low", json!(1e9), "paging_ns"),
        ("/terms/epc_bytes/low", json!(0), "epc_bytes"),
        ("/terms/memory/reads", json!([]), "reads"),
        ("/terms/memory/reads/1/bytes", json!(1), "rising"),
        ("/terms/memory/reads/1/native_ns", json!(0), "above 0"),
    ] {
        let mut model = CostModel::default().to_value();
        *model.pointer_mut(field).unwrap() = value;
        let refusal = model.to_string().parse::<CostModel>().unwrap_err().to_string();
        assert!(refusal.contains(named), "{refusal}");
    }
}

#[test]
fn reads_between_two_footprints_lie_between_their_times() {
    let memory = CostModel::default().terms.unwrap().memory;
    let slowdown =
        |power: f64| memory.at(power.exp2()).enclave_ns / memory.at(power.exp2()).native_ns;
    assert!((slowdown(28.0) - 1.991).abs() < 0.005);
    assert!(slowdown(27.0) < slowdown(27.5) && slowdown(27.5) < slowdown(28.0));
    assert_eq!([slowdown(0.0), slowdown(60.0)], [slowdown(14.0), slowdown(35.0)]);
}

/// The times are those of VXAPPS/sgx-benchmark, for heaps of so many MiB.
#[test]
fn the_range_of_a_start_covers_the_published_times() {
    for (name, times) in [
        ("ice-lake", [(10, 0.03), (80, 0.18), (100, 0.22), (1024, 1.86), (10_240, 18.64)]),
        ("sgx1", [(10, 0.03), (80, 0.2), (100, 0.4), (1024, 5.29), (10_240, 53.56)]),
        ("sgx1", [(10, 0.07), (80, 0.21), (100, 0.46), (1024, 5.42), (10_240, 54.65)]),
    ] {
        let terms = name.parse::<CostModel>().unwrap().terms.unwrap();
        for (mib, seconds) in times {
            let [_, low, high] = terms.creation_seconds(mib << 20);
            assert!((low..=high).contains(&seconds), "{name}, {mib} MiB: {low} to {high}");
        }
    }
}
