//! A cargo workspace of the built-in modules and all of ours that they use, from the same sources
//! as on SGX.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use samovar_toolchain::Error;
use toml::{Table, Value};

use crate::sources;

const MANIFEST: &str = include_str!("../../../../../Cargo.toml");
const LOCK: &[u8] = include_bytes!("../../../../../Cargo.lock");

/// The program is small and must fit a slot, so it is optimised as a whole.
const PROFILES: &str = r#"payload = { inherits = "release", codegen-units = 1, lto = "fat" }"#;

static CRATES: [(&str, Dir); 4] = [
    ("services/events/spongent", include_dir!("$CARGO_MANIFEST_DIR/../spongent")),
    ("services/events/protocol", include_dir!("$CARGO_MANIFEST_DIR/../protocol")),
    ("services/events/sdk", include_dir!("$CARGO_MANIFEST_DIR/../sdk")),
    ("services/events/modules", include_dir!("$CARGO_MANIFEST_DIR/../modules")),
];

const MAIN: &[u8] = include_bytes!("../../firmware/trustzone/module/built_in.rs");

/// The folder of the modules' crate, which here has a program.
pub(super) fn unpack() -> Result<PathBuf, Error> {
    let root = edit(MANIFEST, |root| {
        root["workspace"]["members"] = Vec::from_iter(CRATES.iter().map(|it| it.0)).into();
        root["workspace"]["default-members"] = vec![CRATES[3].0].into();
        root["profile"] = PROFILES.parse::<Table>().expect("it is TOML").into();
    });
    let manifests = CRATES.each_ref().map(|(_, folder)| {
        let manifest = folder.get_file("Cargo.toml").and_then(|it| it.contents_utf8());
        edit(manifest.unwrap_or_default(), for_the_secure_world)
    });
    let mut files: Vec<(PathBuf, &[u8])> = vec![
        ("Cargo.toml".into(), root.as_bytes()),
        ("Cargo.lock".into(), LOCK),
        (Path::new(CRATES[3].0).join("src/main.rs"), MAIN),
    ];
    for ((path, folder), manifest) in CRATES.iter().zip(&manifests) {
        let code = sources::files(folder).into_iter().filter(|it| it.path().starts_with("src"));
        files.extend(code.map(|it| (Path::new(path).join(it.path()), it.contents())));
        files.push((Path::new(path).join("Cargo.toml"), manifest.as_bytes()));
    }
    Ok(sources::unpack("trustzone-sources", &files)?.join(CRATES[3].0))
}

fn edit(manifest: &str, change: impl FnOnce(&mut Table)) -> String {
    let mut manifest = manifest.parse().expect("cargo has read it");
    change(&mut manifest);
    manifest.to_string()
}

/// What only other targets use is not here, so the manifest must not name it.
fn for_the_secure_world(manifest: &mut Table) {
    manifest.retain(|key, _| !["target", "dev-dependencies"].contains(&key));
    let features = manifest.get_mut("features").and_then(Value::as_table_mut);
    features.into_iter().flatten().for_each(|(_, needs)| *needs = Value::Array(Vec::new()));
}
