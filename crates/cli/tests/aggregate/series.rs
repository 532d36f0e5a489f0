//! A live series through the commands.

use std::fs;

use super::server::Server;
use super::table;

#[test]
fn a_series_outlives_a_crash_and_a_restored_file_does_not_lift_the_cap() {
    let mut server = Server::start("");
    server
        .ask("create s --every month --count --sum --bounds 0,10 --max-rows 2 --keys a,b --rho 1e9")
        .succeeded();
    assert!(server.ask("add s 1 --key a").stderr.contains("--max-rho"));
    let add = |server: &Server, words: &str| server.ask(&format!("add s {words} --max-rho 1e9"));
    let file = server.path("aggregate-data/records/series");
    fs::write(server.path("rows.csv"), "who,key,x\nann,a,1\nann,b,2\nann,b,2\nbob,a,99\n").unwrap();
    assert!(
        add(&server, "--file rows.csv --user who --by key --column x")
            .succeeded()
            .contains("3 rows added; 1 left out")
    );
    let kept = fs::read(&file).unwrap();
    assert_eq!(add(&server, "3 3 --key a").succeeded(), "2 rows added\n");
    add(&server, "3 --key c --person cy").ended(0, &["lacks the key of 1 row"]);

    server.process = None;
    fs::write(&file, kept).unwrap();
    server.serve("");
    assert!(add(&server, "3 --key a").stderr.contains("0 rows added"));
    assert!(server.ask("list").succeeded().contains("a series"));
    let closed = server.ask("close s");
    // The month may have changed meanwhile.
    let last = |key: &str| {
        table(closed.succeeded(), "key,running_count,running_sum")
            .into_iter()
            .rfind(|it| it.starts_with(key))
    };
    assert_eq!([last("a"), last("b")], [Some("a 2 11".into()), Some("b 1 2".into())]);
    assert_eq!(server.ask("read s").succeeded(), closed.stdout);
    let json: serde_json::Value =
        serde_json::from_str(server.ask("read s --json --whole").succeeded()).unwrap();
    assert_eq!(json["rows"].as_array().unwrap().last().unwrap()["running_count"], 1);
    server.ask("close s --remove").succeeded();
    server.ask("read s").ended(2, &["no such"]);
    server.ask("create s --every day --count --max-rows 1 --rho 0.5").succeeded();
    add(&server, "").ended(1, &["--accept-new-series"]);
    add(&server, "--accept-new-series").succeeded();
}
