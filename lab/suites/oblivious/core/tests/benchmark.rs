//! Runs the benchmark as a host would.

use samovar_enclave::{Function, Host, HostError};
use samovar_oblivious_core::{Algorithm, Record, heap_size, key, main, main_with};

/// Answers calls in turn: the iterations of a batch, its end, and so on until a batch of 0.
struct Script(std::slice::Iter<'static, u64>);

impl Host for Script {
    fn call(&mut self, _: Function, _: u64) -> Result<u64, HostError> {
        self.0.next().copied().ok_or(HostError::Failed)
    }
}

fn batches_of_one_and_three() -> Script {
    Script([1, 0, 3, 0, 0].iter())
}

fn args(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

#[test]
fn every_case_takes_any_count() {
    for (case, _) in Algorithm::ALL {
        for count in [0, 1, 2, 129, 1000] {
            let mut host = batches_of_one_and_three();
            main(&mut host, &args(&format!("{case} {count}"))).unwrap();
            assert_eq!(host.0.len(), 0);
        }
    }
}

#[test]
fn sorts_once_for_each_iteration_and_fresh_input_for_each_batch() {
    let mut was_sorted = Vec::new();
    let sorter = |_, records: &mut [Record], scratch: &mut [u64]| {
        assert_eq!((records.len(), scratch.len(), records.as_ptr().addr() % 64), (50, 50, 0));
        was_sorted.push(records.is_sorted_by_key(key));
        records.sort_by_key(key);
        Ok(())
    };
    main_with(&mut batches_of_one_and_three(), &args("sort 50"), sorter).unwrap();
    assert_eq!(was_sorted, [false, false, true, true]);
}

#[test]
fn doing_nothing_or_losing_a_record_fails_the_run() {
    let idle = |_, _: &mut [Record], _: &mut [u64]| Ok(());
    let lossy = |_, records: &mut [Record], _: &mut [u64]| {
        records.sort_by_key(key);
        records[0] = records[1];
        Ok(())
    };
    for (case, _) in Algorithm::ALL {
        let args = args(&format!("{case} 50"));
        let idle = main_with(&mut batches_of_one_and_three(), &args, idle);
        for run in [idle, main_with(&mut batches_of_one_and_three(), &args, lossy)] {
            let error = run.unwrap_err().to_string();
            assert!(
                error.contains(&case.trim_start_matches("two_")[..4]) && error.contains("is wrong"),
                "{error}"
            );
        }
    }
}

#[test]
fn bad_arguments_get_a_reason() {
    for (line, reason) in [
        ("", "sort RECORDS"),
        ("sort 1 2", "sort RECORDS"),
        ("rotate 8", "no case `rotate`"),
        ("sort -1", "not a number"),
        ("sort 18446744073709551615", "do not fit"),
        ("sort 10000000000000000", "do not fit"),
    ] {
        let error = main(&mut batches_of_one_and_three(), &args(line)).unwrap_err();
        assert!(error.to_string().contains(reason), "`{line}`: {error}");
    }
}

#[test]
fn heap_size_covers_records_and_keys() {
    assert!(heap_size(Algorithm::Sort, 1 << 20).unwrap() > (256 + 8) << 20);
    assert!(heap_size(Algorithm::Prepare, 1 << 20).unwrap() > (256 + 8 + 9 + 24) << 20);
    assert_eq!(heap_size(Algorithm::Prepare, u64::MAX / 256), None);
}
