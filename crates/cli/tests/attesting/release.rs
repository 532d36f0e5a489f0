//! Keys, signing in two steps, and builds that give the same measurement.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::desk::{Desk, built};
use crate::support::{Run, installed, write_files};

#[test]
fn a_key_in_an_hsm_gives_the_very_signature_that_its_file_would() {
    if !installed("openssl") {
        return;
    }
    let desk = Desk::new();
    let line = desk.samovar("key new signing -o key.pem").ran().succeeded().to_owned();
    let key = desk.read("key.pem");
    assert_eq!(fs::metadata(desk.path("key.pem")).unwrap().permissions().mode() & 0o777, 0o600);
    desk.samovar("key new signing -o key.pem").ran().refused(&["it exists"]);
    desk.sign("plain", "direct", "--key key.pem --product-id 5 --svn 6");
    let mrsigner = &desk.samovar("inspect direct.sgxs --json").ran().json()["mrsigner"];
    assert_eq!(line, format!("mrsigner = {mrsigner}\n"));

    let sign = |options: &str| {
        let common = "sign --heap-size 4M --stack-size 256K --product-id 5";
        desk.samovar(&format!("{common} {options}")).arg(built("plain")).ran()
    };
    sign("--svn 6 --signing-data data.bin").succeeded();
    for step in [
        "pkey -in key.pem -pubout -out public.pem",
        "dgst -sha256 -sign key.pem -out data.rsa data.bin",
    ] {
        desk.tool(&format!("openssl {step}")).ran().succeeded();
    }
    assert_eq!(desk.samovar("key show public.pem").ran().succeeded(), line);
    let finish = "--public-key public.pem -o hsm.sgxs --signature";
    sign(&format!("--svn 7 {finish} data.rsa")).refused(&["the same ELF and options"]);
    sign(&format!("--svn 6 {finish} key.pem")).refused(&["not that key's signature"]);
    assert!(!desk.path("hsm.sgxs").exists());
    sign(&format!("--svn 6 {finish} data.rsa")).succeeded();
    assert_eq!(desk.read("hsm.sig"), desk.read("direct.sig"));
    desk.output("hsm", &["nothing"]);
    assert_eq!(desk.read("key.pem"), key);
}

#[test]
fn an_upgrade_key_from_openssl_is_as_good_as_ours() {
    if !installed("openssl") {
        return;
    }
    let desk = Desk::new();
    desk.tool("openssl genpkey -algorithm ed25519 -out theirs.pem").ran().succeeded();
    desk.samovar("key new upgrade -o ours.pem").ran().succeeded();
    for key in ["theirs.pem", "ours.pem"] {
        desk.tool(&format!("openssl pkey -in {key} -pubout -outform der -out public"))
            .ran()
            .succeeded();
        let line = format!("upgrade-key = \"{}\"\n", hex::encode(&desk.read("public")[12..]));
        assert_eq!(desk.samovar(&format!("key show {key}")).ran().succeeded(), line);
    }
    desk.samovar("key show public").ran().refused(&["no upgrade key"]);
}

/// Each of its three sources of code can panic, and so has its path in the image.
const CRATE: [(&str, &str); 5] = [
    (
        "Cargo.toml",
        "[package]\nname = 'same'\nedition = '2024'\n[dependencies]\nhex = '0.4'\n\
         inner = { path = 'inner' }\n[workspace]\n",
    ),
    ("inner/Cargo.toml", "[package]\nname = 'inner'\nedition = '2024'\n"),
    ("inner/src/lib.rs", "pub fn second(all: &[String]) -> &str { &all[1] }"),
    (
        "build.rs",
        r#"fn main() {
            let code = "fn third(all: &[String]) -> &str { &all[2] }";
            std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", code).unwrap();
        }"#,
    ),
    (
        "src/main.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/made.rs"));
        fn main() {
            let all: Vec<_> = std::env::args().collect();
            println!("{:?} {}", hex::decode(inner::second(&all)), third(&all));
        }"#,
    ),
];

#[test]
fn clean_builds_in_other_folders_by_other_users_give_the_same_image() {
    let home = std::env::var_os("CARGO_HOME").map(Into::into);
    let cargo_home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
    let images = ["a", "deeper/in a/folder"].map(|name| {
        let desk = Desk::new();
        let folder = desk.path(name);
        write_files(&folder, &CRATE);
        std::os::unix::fs::symlink(&cargo_home, desk.path("cargo-home")).unwrap();
        let samovar = |line| {
            let mut command = desk.samovar(line);
            command.current_dir(&folder).env("CARGO_HOME", desk.path("cargo-home"));
            command.env_remove("CARGO_TARGET_DIR").ran().succeeded();
        };
        samovar("cargo build --release --offline");
        samovar("sign target/x86_64-fortanix-unknown-sgx/release/same -o same.sgxs");
        let image = fs::read(folder.join("same.sgxs")).unwrap();
        let holds = |text: &str| image.windows(text.len()).any(|it| it == text.as_bytes());
        assert!(holds("hex-0.4") && holds("made.rs"), "the paths that could differ are in it");
        fs::read(folder.join("same.sig")).unwrap()
    });
    // A signature holds MRENCLAVE, and has no date.
    assert!(images[0] == images[1]);
}
