//! `samovar sign` and `samovar inspect`, and what becomes of bad files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, SAMOVAR, installed, program, programs_folder, samovar};
use num_bigint::BigUint;
use samovar_host::Build;
use samovar_image::{Image, Layout, Settings};
use samovar_payloads::PAYLOADS;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::{TempDir, tempdir};

/// Signs the ordinary program into `folder`.
fn sign(folder: &TempDir, name: &str, options: &[&str]) -> PathBuf {
    let image = folder.path().join(name);
    samovar(["sign"])
        .arg(program("ordinary"))
        .arg("-o")
        .arg(&image)
        .args(options)
        .ran()
        .succeeded();
    image
}

fn inspect(image: &Path) -> Value {
    samovar(["inspect", "--json"]).arg(image).ran().json()
}

fn openssl(folder: &TempDir, arguments: &str) {
    Command::new("openssl").args(arguments.split(' ')).current_dir(folder).ran().succeeded();
}

/// A SIGSTRUCT by the built-in key, with other attributes. Its numbers are little-endian.
fn with_xfrm(sigstruct: &[u8], xfrm: u64, mask: u64) -> Vec<u8> {
    let mut bytes = sigstruct.to_vec();
    bytes[936..944].copy_from_slice(&xfrm.to_le_bytes());
    bytes[952..960].copy_from_slice(&mask.to_le_bytes());
    let mut openssl = Command::new("openssl");
    let key = crate::support::in_repository("runtime/image/built-in-key.pem");
    let signed = [&bytes[..128], &bytes[900..1028]].concat();
    let ran = openssl.args(["dgst", "-sha256", "-hex", "-sign"]).arg(key).fed(&signed);
    let s = BigUint::parse_bytes(ran.succeeded().trim().rsplit(' ').next().unwrap().as_bytes(), 16)
        .unwrap();
    let m = BigUint::from_bytes_le(&bytes[128..512]);
    let q1 = s.pow(2) / &m;
    let q2 = (s.pow(3) - &q1 * &s * &m) / &m;
    for (at, number) in [(516, s), (1040, q1), (1424, q2)] {
        let mut number = number.to_bytes_le();
        number.resize(384, 0);
        bytes[at..at + 384].copy_from_slice(&number);
    }
    bytes
}

#[test]
fn the_image_is_byte_for_byte_what_fortanixs_tool_makes() {
    if !installed("ftxsgx-elf2sgxs") {
        return;
    }
    let (folder, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(5));
    let mut elves = ["ordinary", "unruly", "steady"].map(program).to_vec();
    for payload in PAYLOADS.all.iter().filter(|it| it.build == Build::Sgx) {
        elves.push(folder.path().join(payload.name));
        fs::write(elves.last().unwrap(), payload.elf()).unwrap();
    }
    let [ours, theirs] = ["ours.sgxs", "theirs.sgxs"].map(|name| folder.path().join(name));
    for (round, elf) in elves.iter().chain(&elves).enumerate() {
        let mut options = vec![
            format!("--heap-size={}", random.u64(1..1 << 16) * 4096),
            format!("--stack-size={:#x}", random.u64(1..200) * 4096),
            format!("--threads={}", random.u32(1..9)),
        ];
        options.extend((round % 2 == 0).then(|| "--debug".into()));
        samovar(["sign"]).arg(elf).args(&options).arg("-o").arg(&ours).ran().succeeded();
        Command::new("ftxsgx-elf2sgxs")
            .arg(elf)
            .args(&options)
            .arg("-o")
            .arg(&theirs)
            .ran()
            .succeeded();
        let expected = fs::read(&theirs).unwrap();
        assert!(fs::read(&ours).unwrap() == expected, "{elf:?} {options:?}");
        assert_eq!(inspect(&ours)["mrenclave"], hex::encode(Sha256::digest(expected)));
    }
    // Their image has no signature, and runs all the same.
    Command::new("ftxsgx-elf2sgxs")
        .arg(&elves[0])
        .args(["-H1048576", "-S65536", "-o"])
        .arg(&theirs)
        .ran()
        .succeeded();
    assert_eq!(inspect(&theirs)["mrsigner"], Value::Null);
    assert_eq!(
        samovar(["run"]).arg(&theirs).args(["--", "args", "x"]).ran().succeeded(),
        "[\"x\"]\n"
    );
}

#[test]
fn inspect_reads_back_what_sign_was_given() {
    let folder = tempdir().unwrap();
    let options = [
        "--heap-size=3M",
        "--stack-size=70000",
        "--threads=3",
        "--debug",
        "--product-id=7",
        "--svn=9",
    ];
    let image = sign(&folder, "a.sgxs", &options);
    let found = inspect(&image);
    let expected = json!({
        "heap_size": 3 << 20, "stack_size": 18 * 4096, "threads": 3, "debug": true, "product_id": 7, "svn": 9,
        "xfrm": 7, "hardening": "lvi", "built_in_signer": true, "enclave_size": 4 << 20,
        "mrenclave": hex::encode(Sha256::digest(fs::read(&image).unwrap())),
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&found[name], value, "{name}");
    }
    let text = samovar(["inspect"]).arg(&image).ran();
    assert!(text.succeeded().contains(found["mrsigner"].as_str().unwrap()));
    assert_eq!(
        samovar(["run"]).arg(&image).args(["--", "threads", "2"]).ran().succeeded(),
        "2000\n"
    );
}

#[test]
fn flags_outrank_the_manifest_which_outranks_the_defaults() {
    let folder = tempdir().unwrap();
    let limits = |from: &Path, options: &[&str]| {
        let json = samovar(["inspect", "--json"])
            .arg(program("ordinary"))
            .args(options)
            .current_dir(from)
            .ran()
            .json();
        ["heap_size", "stack_size", "threads"].map(|name| json[name].as_u64().unwrap())
    };
    assert_eq!(limits(folder.path(), &[]), [32 << 20, 128 << 10, 16]);
    assert_eq!(limits(&programs_folder(), &[]), [8 << 20, 256 << 10, 5]);
    assert_eq!(limits(&programs_folder(), &["--threads=2"]), [8 << 20, 256 << 10, 2]);
}

#[test]
fn one_shipped_payload_is_hardened_and_none_uses_an_illegal_instruction() {
    assert!(PAYLOADS.find("boundary-lvi", Build::Sgx).is_ok());
    for payload in PAYLOADS.all.iter().filter(|it| it.build == Build::Sgx) {
        let image = Image::from_elf(payload.elf().into(), Settings::default()).unwrap();
        let expected = if payload.name == "boundary-lvi" { "lvi" } else { "none" };
        assert_eq!(image.survey().hardening().to_string(), expected, "{}", payload.name);
        assert!(image.survey().uses_avx && image.survey().illegal.is_empty(), "{}", payload.name);
    }
}

#[test]
fn openssl_verifies_a_signature_by_the_users_key() {
    if !installed("openssl") {
        return;
    }
    let folder = tempdir().unwrap();
    openssl(&folder, "genrsa -3 -out key.pem 3072");
    let image =
        sign(&folder, "a.sgxs", &["--key", folder.path().join("key.pem").to_str().unwrap()]);
    // The offsets are those of the manual's table of SIGSTRUCT; its numbers are little-endian.
    let sigstruct = fs::read(image.with_extension("sig")).unwrap();
    fs::write(folder.path().join("signed"), [&sigstruct[..128], &sigstruct[900..1028]].concat())
        .unwrap();
    fs::write(
        folder.path().join("signature"),
        sigstruct[516..900].iter().rev().copied().collect::<Vec<_>>(),
    )
    .unwrap();
    openssl(&folder, "dgst -sha256 -prverify key.pem -signature signature signed");
    let found = inspect(&image);
    assert_eq!(found["mrsigner"], hex::encode(Sha256::digest(&sigstruct[128..512])));
    assert_eq!(
        (&found["mrenclave"], &found["built_in_signer"]),
        (&json!(hex::encode(&sigstruct[960..992])), &json!(false))
    );

    for (making, why) in [
        ("genrsa -3 -out bad.pem 2048", "3072 bits"),
        ("genrsa -out bad.pem 3072", "exponent 3"),
        ("rsa -in key.pem -aes128 -passout pass:word -out bad.pem", "encrypted"),
        ("rsa -in key.pem -pubout -out bad.pem", "not an RSA private key"),
    ] {
        openssl(&folder, making);
        let mut sign = samovar(["sign", "--key=bad.pem", "-o", "b.sgxs"]);
        sign.arg(program("ordinary")).current_dir(&folder).ran().refused(&["bad.pem", why]);
    }
}

#[test]
fn files_that_are_no_image_are_refused_in_one_line() {
    let folder = tempdir().unwrap();
    let (elf, sgxs) =
        (fs::read(program("ordinary")).unwrap(), fs::read(sign(&folder, "a.sgxs", &[])).unwrap());
    let file = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    };
    for (path, why) in [
        (file("empty", b""), "neither an ELF nor an SGXS"),
        (file("text", b"hello, world\n"), "neither an ELF nor an SGXS"),
        ("/dev/zero".into(), "neither an ELF nor an SGXS"),
        (file("stub", &elf[..5]), "truncated"),
        (file("half", &elf[..elf.len() / 2]), "truncated"),
        (file("half.sgxs", &sgxs[..sgxs.len() / 2]), "truncated"),
        (file("nearly.sgxs", &sgxs[..sgxs.len() - 64]), "truncated"),
        (file("header.sgxs", &sgxs[..64]), "truncated"),
        (file("extended.sgxs", &[&sgxs[..], b"\n"].concat()), "damaged"),
        (SAMOVAR.into(), "not an SGX enclave"),
        (folder.path().into(), "cannot read"),
        (folder.path().join("missing\nfile"), "cannot read"),
    ] {
        for command in ["run", "inspect", "sign"] {
            samovar([command]).arg(&path).current_dir(&folder).ran().refused(&[why]);
        }
    }
}

#[test]
fn a_signature_must_be_valid_match_the_image_and_allow_its_instructions() {
    let folder = tempdir().unwrap();
    let (image, other) = (sign(&folder, "a.sgxs", &[]), sign(&folder, "b.sgxs", &["--threads=2"]));
    let good = fs::read(image.with_extension("sig")).unwrap();
    let mut forged = good.clone();
    forged[1026] += 1;
    for (signature, why) in [
        (fs::read(other.with_extension("sig")).unwrap(), "does not match the image"),
        (forged, "RSA verification failed"),
        (good[..1000].to_vec(), "1808 bytes"),
    ] {
        fs::write(image.with_extension("sig"), signature).unwrap();
        for command in ["run", "inspect"] {
            samovar([command]).arg(&image).ran().refused(&[
                "SIGSTRUCT",
                why,
                "sign the image again",
            ]);
        }
    }

    if !installed("openssl") {
        return;
    }
    // What Fortanix's signer makes unless told otherwise: XFRM 0x3, and no other bit allowed.
    fs::write(image.with_extension("sig"), with_xfrm(&good, 3, !3)).unwrap();
    samovar(["run"]).arg(&image).ran().refused(&["AVX instructions", "XFRM 0x3", "samovar sign"]);
    assert!(inspect(&image)["warnings"].to_string().contains("XFRM 0x3"));
}

#[test]
fn avx512_that_the_signature_forbids_faults_only_if_it_runs() {
    if !installed("openssl") {
        return;
    }
    let folder = tempdir().unwrap();
    let (image, signature) = (folder.path().join("a.sgxs"), folder.path().join("a.sig"));
    samovar(["sign", "-o"]).arg(&image).arg(program("unruly")).ran().succeeded();
    let good = fs::read(&signature).unwrap();
    let run = |command| samovar(["run"]).arg(&image).args(["--", command]).ran();
    fs::write(&signature, with_xfrm(&good, 7, !0)).unwrap();
    run("alloc-absurd").ended(0, &["warning: the image has AVX-512"]);
    run("avx-512").ended(1, &["samovar: the image has AVX-512", "XFRM 0x7"]);
    fs::write(&signature, with_xfrm(&good, 0, 0)).unwrap();
    run("alloc-absurd").refused(&["x87 and SSE"]);
}

#[test]
fn impossible_settings_and_outputs_are_refused_and_nothing_is_written() {
    let folder = tempdir().unwrap();
    fs::copy(program("ordinary"), folder.path().join("elf")).unwrap();
    for (option, why) in [
        ("--heap-size=0", "heap-size"),
        ("--heap-size=1000T", "heap-size"),
        ("--heap-size=18446744073709551615", "heap-size"),
        ("--heap-size=99999999999999999999999", "heap-size"),
        ("--heap-size=lots", "heap-size"),
        ("--stack-size=500G", "lower heap-size, stack-size or threads"),
        ("--threads=0", "threads"),
        ("--threads=4000000000", "threads"),
        ("--svn=65536", "svn"),
        ("--output=nowhere/a.sgxs", "cannot write"),
        ("--output=.", "cannot write"),
        ("--output=a.sig", "its signature's name"),
        ("--output=elf", "would be lost"),
    ] {
        samovar(["sign", "elf", option]).current_dir(&folder).ran().refused(&[why]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{option}");
    }
    let beyond_memory = format!("--heap-size={}", samovar_host::available_memory().unwrap() * 2);
    samovar(["run", "elf", &beyond_memory]).current_dir(&folder).ran().refused(&["heap-size"]);
    samovar(["run", "--threads=2"])
        .arg(sign(&folder, "a.sgxs", &[]))
        .ran()
        .refused(&["samovar sign"]);
}

#[test]
fn damage_anywhere_never_panics_and_never_keeps_the_measurement() {
    let settings =
        Settings { heap_size: 8192, stack_size: 8192, threads: 2, ..Settings::default() };
    let elf = PAYLOADS.find("boundary", Build::Sgx).unwrap().elf();
    let (image, mut sgxs) = (Image::from_elf(elf.into(), settings).unwrap(), Vec::new());
    image.layout().write_sgxs(&mut sgxs).unwrap();
    assert_eq!(Layout::read_sgxs(&sgxs).unwrap().measure(), image.mrenclave());

    let mut random = fastrand::Rng::with_seed(6);
    // Most structure is near the two ends of either file.
    let mut damage = |bytes: &[u8]| {
        let (mut bytes, near) = (bytes.to_vec(), random.usize(..bytes.len()) >> random.u32(..10));
        let at = if random.bool() { near } else { bytes.len() - 1 - near };
        bytes[at] ^= random.u8(1..);
        bytes
    };
    let mut refused_elves = 0;
    for _ in 0..300 {
        let signature = Some(image.signature().clone());
        assert!(
            Layout::read_sgxs(&damage(&sgxs))
                .and_then(|it| Image::from_layout(it, signature))
                .is_err()
        );
        refused_elves += u32::from(Image::from_elf(damage(elf), settings).is_err());
    }
    assert!(refused_elves > 10);
}

#[test]
fn a_cpu_without_avx2_is_refused_before_any_work() {
    if !installed("qemu-x86_64") {
        return;
    }
    let folder = tempdir().unwrap();
    let on_westmere = |arguments: &[&str]| {
        let mut qemu = Command::new("qemu-x86_64");
        qemu.args(["-cpu", "Westmere", SAMOVAR]).args(arguments).current_dir(&folder).ran()
    };
    on_westmere(&["bench"]).refused(&["this CPU lacks AVX2"]);
    on_westmere(&["run", program("ordinary").to_str().unwrap()]).refused(&["this CPU lacks AVX2"]);
    on_westmere(&["inspect", program("ordinary").to_str().unwrap()]).succeeded();
}
