//! Waiting mail that is damaged, or that has filled its disk, is no dead end.

use std::fs;
use std::process::Command;

use super::disk::{Disk, has_own_mounts};
use super::setups::write_as_stranger;
use crate::messaging::cluster::{Cluster, ports};
use crate::support::{Run, eventually};

#[test]
fn damaged_mail_is_set_aside_and_both_the_operator_and_the_user_are_told() {
    let mut cluster = Cluster::start("sim", 1, &[]);
    let bob = cluster.register("bob");
    let records = cluster.path().join("server-0/records");
    let mail = || {
        let files = fs::read_dir(&records).unwrap().map(|it| it.unwrap().path());
        let is_mail = |it: &std::path::PathBuf| {
            it.to_string_lossy().contains("/mail-") && it.extension().is_none()
        };
        files.filter(is_mail).collect::<Vec<_>>()
    };
    let early = eventually("empty mailboxes", || Some(mail()).filter(|it| it.len() >= 3));
    let text = write_as_stranger(&cluster, "alice", &bob);
    cluster.servers.clear();
    // In the first line, in a record's header, and in a record.
    for (file, at) in early.iter().zip([3, 20, 400]) {
        let mut bytes = fs::read(file).unwrap();
        bytes[at] ^= 1;
        fs::write(file, bytes).unwrap();
    }
    cluster.serve_all(1);
    let inbox = cluster.run("bob", &["inbox"]).succeeded().to_owned();
    assert!(
        inbox.starts_with("* the mail of 3 epochs was damaged") && inbox.ends_with(&text),
        "{inbox}"
    );
    assert_eq!(cluster.read("server-0.err").matches("set aside").count(), 3);
    assert!(early[0].with_extension("damaged").exists());
}

#[test]
fn a_disk_that_mail_has_filled_comes_with_a_remedy_that_works() {
    if !has_own_mounts() {
        return;
    }
    let mut cluster = Cluster::new("sim");
    let disk = Disk::mount(&cluster.path().join("server-0"));
    cluster.init(&[&ports(), "--servers=1"]);
    cluster.serve_all(1);
    cluster.register("bob");
    let records = cluster.path().join("server-0/records");
    eventually("mail to pile up", || (fs::read_dir(&records).unwrap().count() > 24).then_some(()));
    eventually("the server to end", || {
        disk.fill();
        cluster.servers[0].as_mut().unwrap().0.try_wait().unwrap()
    });
    let log = cluster.read("server-0.err");
    let remedy = &log[log.find("find . ").unwrap_or_else(|| panic!("{log}"))..];
    Command::new("sh").args(["-c", remedy]).current_dir(&records).ran().succeeded();
    cluster.serve_all(1);
    cluster.run("bob", &["inbox"]).succeeded();
}
