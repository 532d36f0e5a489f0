//! Keys and certificates as `openssl`, `keytool` and `samovar stream cert` write them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::server::{Server, client, self_signed, serve};
use crate::support::{Ran, Run, installed, samovar};

fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

fn shell(folder: &Path, script: &str) {
    Command::new("sh").args(["-ec", script]).current_dir(folder).ran().succeeded();
}

/// Serves with these options, and runs a client with those.
fn talk(folder: &Path, serving: &str, trusting: &str) -> Ran {
    let server = Server::start_in(folder, &words(serving));
    client(server.port, &words(trusting)).arg("-m2").current_dir(folder).ran()
}

#[test]
fn a_self_signed_pair_serves_as_pem_and_as_pkcs12() {
    let made = self_signed(&words("-k server.p12 -t client.p12"));
    let folder = made.path();
    talk(folder, "--cert server.crt --key server.key", "--cert server.crt").succeeded();
    talk(folder, "-k server.p12 --on native", "--truststore client.p12").succeeded();
    talk(folder, "-k server.p12", "--allow-simulated").ended(1, &["no quote", "--cert"]);
    let other = self_signed(&[]);
    let trusting = format!("--cert={}", other.path().join("server.crt").display());
    talk(folder, "-k server.p12", &trusting).ended(1, &["not trusted"]);
    for secret in ["server.key", "server.p12"] {
        assert_eq!(folder.join(secret).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn making_a_pair_replaces_nothing_and_leaves_no_half() {
    let folder = self_signed(&[]);
    let before = fs::read(folder.path().join("server.crt")).unwrap();
    let mut again = samovar(words("stream cert --key new.key"));
    again.current_dir(&folder).ran().refused(&["server.crt", "exists"]);
    assert_eq!(fs::read(folder.path().join("server.crt")).unwrap(), before);
    assert!(!folder.path().join("new.key").exists());
}

#[test]
fn windows_text_and_both_in_one_file_are_read() {
    let made = self_signed(&[]);
    let read = |name| fs::read_to_string(made.path().join(name)).unwrap();
    let both = format!("\u{feff}{}\nBag Attributes\n{}", read("server.key"), read("server.crt"));
    let both = both.replace('\n', "\r\n");
    let wide: Vec<_> = both.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(made.path().join("both.pem"), both).unwrap();
    fs::write(made.path().join("wide.pem"), wide).unwrap();
    talk(made.path(), "--cert both.pem", "--cert wide.pem").succeeded();
    talk(made.path(), "--cert wide.pem --key both.pem", "--cert both.pem").succeeded();
}

#[test]
fn what_openssl_writes_is_read() {
    let folder = tempfile::tempdir().unwrap();
    if !installed("openssl") {
        return;
    }
    shell(
        folder.path(),
        "openssl genrsa -traditional -out pkcs1.key 2048
         openssl ecparam -name secp384r1 -genkey -out sec1.key
         openssl genpkey -algorithm ed25519 -outform DER -out der.key
         for kind in pkcs1 sec1 der; do
             openssl req -x509 -key $kind.key -subj /CN=localhost -text -out $kind.crt
         done
         openssl req -x509 -newkey rsa:2048 -passout pass:sesame -subj /CN=localhost \
             -keyout locked.key -outform DER -out locked.der
         bundle='openssl pkcs12 -export -in pkcs1.crt -inkey pkcs1.key'
         $bundle -passout pass:sesame -out new.p12
         $bundle -passout pass:sesame -legacy -out old.pfx
         $bundle -passout pass: -out open.p12
         openssl pkcs12 -in new.p12 -passin pass:sesame -nodes -out bags.pem
         openssl rsa -in pkcs1.key -traditional -aes128 -passout pass:sesame -out ancient.key
         openssl ecparam -name secp521r1 -genkey -out p521.key",
    );
    for (serving, certificate) in [
        ("--cert pkcs1.crt --key pkcs1.key", "pkcs1.crt"),
        ("--cert sec1.crt --key sec1.key", "sec1.crt"),
        ("--cert der.crt --key der.key", "der.crt"),
        ("--cert locked.der --key locked.key --password sesame", "locked.der"),
        ("--keystore new.p12 --password sesame", "pkcs1.crt"),
        ("--keystore old.pfx --password sesame", "pkcs1.crt"),
        ("--keystore open.p12", "open.p12"),
        ("--cert bags.pem", "bags.pem"),
    ] {
        talk(folder.path(), serving, &format!("--cert {certificate}")).succeeded();
    }
    for (serving, part) in [
        ("--cert locked.der --key locked.key", "--password"),
        ("--keystore new.p12 --password wrong", "--password"),
        ("--cert pkcs1.crt --key ancient.key", "openssl pkcs8"),
        ("--cert pkcs1.crt --key p521.key", "P-384"),
        ("--cert pkcs1.crt --key sec1.key", "no certificate is for this key"),
    ] {
        serve(folder.path(), &words(serving)).ran().refused(&[part]);
    }
}

#[test]
fn a_chain_in_any_order_is_trusted_by_its_root_for_its_name() {
    let folder = tempfile::tempdir().unwrap();
    if !installed("openssl") {
        return;
    }
    shell(
        folder.path(),
        "new='openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
         $new -subj /CN=root -keyout root.key -out root.crt
         $new -subj /CN=middle -CA root.crt -CAkey root.key -keyout middle.key -out middle.crt
         $new -subj /CN=leaf -CA middle.crt -CAkey middle.key -keyout leaf.key -out leaf.crt \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
         cat root.crt leaf.crt middle.crt > chain.pem
         openssl pkcs12 -export -in leaf.crt -inkey leaf.key -certfile middle.crt \
             -passout pass:changeit -out chain.p12",
    );
    let talk = |serving, trusting| talk(folder.path(), serving, trusting);
    talk("--cert chain.pem --key leaf.key", "--cert root.crt").succeeded();
    talk("-k chain.p12", "--cert root.crt").succeeded();
    talk("-k chain.p12", "--cert root.crt -h localhost").ended(1, &["not trusted", "localhost"]);
    talk("--cert leaf.crt --key leaf.key", "--cert root.crt").ended(1, &["not trusted"]);
}

#[test]
fn what_keytool_writes_is_read_and_jks_gets_a_remedy_that_works() {
    let folder = tempfile::tempdir().unwrap();
    if !installed("keytool") {
        return;
    }
    shell(
        folder.path(),
        "new='keytool -genkeypair -alias benchserver -dname CN=localhost -storepass changeit'
         $new -keyalg RSA -keysize 2048 -keypass changeit -storetype JKS -keystore server.jks
         $new -keyalg EC -startdate -10d -validity 1 -keystore expired.keystore
         keytool -importkeystore -srckeystore server.jks -destkeystore server.p12 \
             -deststoretype PKCS12 -srcstorepass changeit -deststorepass changeit
         keytool -exportcert -alias benchserver -storepass changeit -keystore server.p12 -file cer
         keytool -importcert -noprompt -storepass changeit -keystore client.truststore -file cer",
    );
    let jks = serve(folder.path(), &words("-k server.jks")).ran();
    jks.refused(&["server.jks", "JKS", "keytool -importkeystore"]);
    talk(folder.path(), "-k server.p12", "-t client.truststore").succeeded();
    talk(folder.path(), "-k expired.keystore", "-t expired.keystore").ended(1, &["Expired"]);
}

#[test]
fn files_that_will_not_do_are_named() {
    let (made, other) = (self_signed(&words("-k server.p12")), self_signed(&[]));
    let read = |name| fs::read(made.path().join(name)).unwrap();
    for (name, content) in [
        ("empty", &[][..]),
        ("cut.pem", &read("server.crt")[..300]),
        ("cut.p12", &read("server.p12")[..300]),
        ("other.key", &fs::read(other.path().join("server.key")).unwrap()),
    ] {
        fs::write(made.path().join(name), content).unwrap();
    }
    for (serving, parts) in [
        ("--cert missing.pem", ["missing.pem", "cannot read"]),
        ("--cert empty", ["empty", "no key or certificate"]),
        ("--cert cut.pem --key server.key", ["cut.pem", "cut short"]),
        ("-k cut.p12", ["cut.p12", "cannot be read"]),
        ("--cert server.crt", ["server.crt", "--key"]),
        ("--key server.key", ["server.key", "--cert"]),
        ("--cert server.p12 --key other.key", ["server.p12", "several private keys"]),
    ] {
        serve(made.path(), &words(serving)).ran().refused(&parts);
    }
}
