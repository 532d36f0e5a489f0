//! What the first release stored, together with the image that it ran.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Background, Run, outside, samovar};

#[test]
fn an_aggregation_server_runs_its_kept_image_and_prints_that_images_pins() {
    let Some(archive) = outside("release-f2a6de0.tar.xz") else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut unpack = Command::new("tar");
    unpack
        .args(["--strip-components=1", "-xf"])
        .arg(archive)
        .current_dir(&folder)
        .ran()
        .succeeded();
    let here = folder.path().join("aggregate");
    let aggregate = |line: &str| {
        let mut command = samovar(["aggregate"].into_iter().chain(line.split(' ')));
        command.current_dir(&here).env("SAMOVAR_MACHINE", folder.path().join("machine.json"));
        command
    };
    let mut server =
        Background(aggregate("serve --port=0").stdout(Stdio::piped()).spawn().unwrap());
    let ready = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let port = ready.rsplit(' ').next().unwrap();

    let pins = aggregate("serve --print-policy").ran();
    assert_ne!(pins.succeeded(), aggregate("serve --print-policy --data=new").ran().succeeded());
    fs::write(here.join("pins.toml"), pins.succeeded()).unwrap();
    let read =
        format!("read steps --connect=127.0.0.1:{port} --policy=pins.toml --allow-simulated");
    let expected = fs::read_to_string(here.join("expected-read.csv")).unwrap();
    assert_eq!(aggregate(&read).ran().succeeded(), expected);
}
