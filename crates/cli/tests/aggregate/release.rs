//! `samovar aggregate run` with a budget for each person.

use std::fs;
use std::path::Path;

use super::table;
use crate::support::{Ran, Run, samovar};

const VISITS: &str = "when;who;page;minutes\r\n\
    2/1/2026 9:00;ann;home;10\r\n\
    2/1/2026 9:05;ann;home;10\r\n\
    2/1/2026 9:09;ann;home;10\r\n\
    4/1/2026 23:59;bob;home;1,5\r\n\
    4/1/2026 8:00;cy;=shop;500\r\n\
    3/1/2026 8:00;cy;other;5\r\n\
    31/1/2026 8:00;di;home;5\r\n";
const DAYS: &str = "--time when --every day --from 2026-01-02 --to 2026-01-04";

fn run_in(folder: &Path, options: &str, input: &str) -> Ran {
    samovar(format!("aggregate run {options}").split_whitespace())
        .current_dir(folder)
        .fed(input.as_bytes())
}

fn run(options: &str, input: &str) -> Ran {
    run_in(tempfile::tempdir().unwrap().path(), options, input)
}

#[test]
fn each_period_and_key_gets_a_row_and_each_person_a_cap() {
    let folder = tempfile::tempdir().unwrap();
    let options = format!(
        "{DAYS} --user who --max-rows 2 --by page --keys home,=shop --count --column minutes --mean --bounds 0,60 --rho 1e10"
    );
    let ran = run_in(folder.path(), &format!("{options} --plot p.svg"), VISITS);
    assert_eq!(
        table(ran.succeeded(), "period,key,count,running_count,sum,running_sum"),
        [
            "2026-01-02 home 2 2 20 20",
            "2026-01-03 home 0 2 0 20",
            "2026-01-04 home 1 3 1.5 21.5",
            "2026-01-02 '=shop 0 0 0 0",
            "2026-01-03 '=shop 0 0 0 0",
            "2026-01-04 '=shop 1 1 60 60",
        ]
    );
    assert_eq!(table(&ran.stdout, "running_mean")[..3], ["10", "10", "7.2"]);
    for part in [
        "1 row left out at random",
        "outside --from and --to, at line 8",
        "not in --keys, at line 7",
        "any one person",
    ] {
        assert!(ran.stderr.contains(part), "{part}: {}", ran.stderr);
    }
    assert_eq!(
        fs::read_to_string(folder.path().join("p.svg")).unwrap().matches("<polygon").count(),
        6
    );
    let json: serde_json::Value =
        serde_json::from_str(run(&format!("{options} --json --whole"), VISITS).succeeded())
            .unwrap();
    assert_eq!(
        (&json["rows"][5]["key"], &json["rows"][2]["running_count"]),
        (&"=shop".into(), &3.into())
    );
}

#[test]
fn only_keys_that_many_people_have_are_shown_in_the_order_of_their_names() {
    let crowd = |key: &str| (0..300).map(|it| format!("{key}{it},{key}\n")).collect::<String>();
    let input = format!("who,key\n{}{}{}", crowd("z"), "loner,secret\n".repeat(500), crowd("a"));
    let ran = run("--count --user who --max-rows 2 --by key --epsilon 2 --delta 1e-9", &input);
    assert_eq!(table(ran.succeeded(), "key"), ["a", "z"]);
}

#[test]
fn whole_counts_never_fall_and_an_empty_file_gets_noise_too() {
    let options = "--time when --every hour --from 2026-01-01 --to 2026-01-10 --one-row-each --count --rho 0.1";
    let counts = |more: &str| {
        Vec::from_iter(
            table(run(&format!("{options} {more}"), "when\n").succeeded(), "running_count")
                .iter()
                .map(|it| it.parse::<f64>().unwrap()),
        )
    };
    let (plain, whole) = (counts(""), counts("--whole"));
    assert!(plain.len() == 240 && !plain.is_sorted());
    assert!(whole.is_sorted() && whole.iter().all(|it| *it >= 0.0 && it.fract() == 0.0));
}

#[test]
fn rows_that_are_no_plain_data_give_the_right_sum_and_are_reported() {
    for (option, input, sum, note) in [
        (
            "--summary-rows skip",
            "who,x\na,10\nSubtotal,10\nc,5\nTotal,15\nAverage,7.5\n",
            "15",
            "3 rows passed over as a total",
        ),
        ("--summary-rows keep", "who,x\nTotal,10\nc,5\n", "15", ""),
        ("", "room,x\n# 12,1\n# a remark\nB,2\n# 14,4\n", "7", "a remark, at line 3"),
        ("--decimal comma", "x\n8.200\n12.400\n950\n", "21550", ""),
        (
            "--missing skip",
            "id,x\n1,22\n2,\n3,35\n4,NA\n",
            "57",
            "2 rows passed over for a missing cell",
        ),
        ("--missing -1", "id,x\n1,22\n2,\n", "21", "--missing, at line 3"),
        ("", "id,x\n1,True\n\n2,FALSE\n", "1", "blank, at line 3"),
    ] {
        let ran =
            run(&format!("--column x --bounds -1,20000 --rho 1e12 {option} --one-row-each"), input);
        let found: f64 = table(ran.succeeded(), "sum")[0].parse().unwrap();
        assert!(
            found.round().to_string() == sum && ran.stderr.contains(note),
            "{input}: {found} {}",
            ran.stderr
        );
    }
}

#[test]
fn what_is_unsafe_or_ambiguous_is_refused() {
    for (options, input, part) in [
        (format!("{DAYS} --count"), VISITS, "--one-row-each"),
        ("--count".into(), VISITS, "--one-row-each"),
        ("--count --user who".into(), VISITS, "--max-rows"),
        ("--count --one-row-each --time when --every day".into(), VISITS, "--from"),
        (format!("{DAYS} --count --one-row-each"), "when\n2/1/2026\n", "--date-order"),
        (format!("{DAYS} --count --one-row-each"), "when\n13/1/2026\n1/13/2026\n", "line 3"),
        (format!("{DAYS} --count --one-row-each"), "when\n46024\n", "no date"),
        (format!("{DAYS} --count --one-row-each"), "when\n2026-01\n", "--every"),
        ("--count --user who --max-rows 1".into(), "who,x\n,1\n", "--missing skip"),
        (
            "--count --one-row-each".into(),
            "name,note\nann,fine\neve,slow; dear; rude\nbob,fine\n",
            "lines 1 and 3",
        ),
        (
            "--count --user who --max-rows 1".into(),
            "who,page\nann,x\neve,x;who;y\n",
            "lines 1 and 3",
        ),
        (
            "--count --user who --max-rows 1".into(),
            "who,note\neve,\"great\nann,x\neve,a 27\" screen\n",
            "a quote opens",
        ),
        ("--count --user nobody --max-rows 1".into(), VISITS, "no column \"nobody\""),
        ("--column minutes --one-row-each".into(), VISITS, "--bounds"),
        ("--count --one-row-each --by page --keys a,a".into(), VISITS, "twice"),
    ] {
        run(&format!("{options} --rho 1"), input).refused(&[part]);
    }
}

#[test]
fn a_ledger_refuses_the_run_that_would_overspend_it() {
    let folder = tempfile::tempdir().unwrap();
    let spend = |options: &str, input| {
        run_in(folder.path(), &format!("--count --one-row-each {options}"), input)
    };
    let is_spent = |ran: Ran| {
        ran.stdout.is_empty() && ran.stderr.contains("0.25") && ran.stderr.contains("is left")
    };
    spend("--ledger new --rho 0.5", VISITS).refused(&["--total-rho"]);
    spend("--ledger new --rho 0.5 --total-rho 1", VISITS).succeeded();
    spend("--ledger new --rho 0.5", "a\nTotal\n").refused(&["line 2"]);
    spend("--ledger new --rho 0.25 --total-rho 9", VISITS).refused(&["another total"]);
    spend("--ledger new --rho 0.25", VISITS).succeeded();
    assert!(is_spent(spend("--ledger new --rho 0.3", VISITS)));
    spend("--ledger new --rho 0.25", VISITS).succeeded();

    fs::write(folder.path().join("old"), include_str!("../faults/samples/ledger-1.jsonl")).unwrap();
    assert!(is_spent(spend("--ledger old --rho 0.3", VISITS)));
    fs::write(folder.path().join("other"), VISITS).unwrap();
    spend("--ledger other --rho 0.1 --total-rho 1", VISITS).refused(&["no ledger"]);
    assert_eq!(fs::read_to_string(folder.path().join("other")).unwrap(), VISITS);
}
