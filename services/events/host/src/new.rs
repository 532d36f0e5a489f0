//! `samovar events new`, which writes a copy of `examples/tally`.

use std::fs;
use std::path::{Path, PathBuf};

use samovar_command::text::shell_word;
use samovar_command::{Error, Result, print};

macro_rules! example {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../../../../examples/tally/", $path)))),*]
    };
}

/// The lock file holds the versions that the example is tested with.
const FILES: [(&str, &str); 8] = example![
    ".gitignore",
    "Cargo.lock",
    "Cargo.toml",
    "app.yaml",
    "button/Cargo.toml",
    "button/src/main.rs",
    "tally/Cargo.toml",
    "tally/src/main.rs"
];

/// Where the example finds the SDK.
const SDK: &str = r#"path = "../../services/events/sdk""#;

#[derive(clap::Args)]
pub struct NewArgs {
    /// The folder to make
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Samovar's source, which has the SDK: a folder, or the address of a Git repository [default: the folder that this program was built in]
    #[arg(long, value_name = "DIR|URL")]
    source: Option<String>,
}

impl NewArgs {
    pub fn run(self) -> Result<()> {
        let (dependency, folder) = (self.dependency()?, &self.folder);
        if folder.read_dir().is_ok_and(|mut it| it.next().is_some()) {
            let folder = folder.display();
            return Err(Error::usage(format!("{folder} has files in it; choose another name")));
        }
        for (path, text) in FILES.map(|(path, text)| (folder.join(path), text)) {
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(&path, text.replace(SDK, &dependency)))
                .map_err(|cause| {
                    Error::usage(format!(
                        "cannot write {} ({cause}); choose another name",
                        path.display()
                    ))
                })?;
        }
        print(format_args!(
            "wrote the modules button and tally, and app.yaml. Next:\n    cd {}\n    cargo test\n    samovar events up app.yaml",
            shell_word(&folder.to_string_lossy())
        ));
        Ok(())
    }

    /// Returns where the SDK is, as a manifest says it.
    fn dependency(&self) -> Result<String> {
        let source =
            self.source.as_deref().unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.."));
        if source.contains("://") {
            return Ok(format!("git = {}", toml::Value::from(source)));
        }
        let sdk = Path::new(source).join("services/events/sdk").canonicalize().map_err(|_| {
            let place = self.source.as_deref().unwrap_or("the folder that this program was built in");
            Error::usage(format!(
                "the SDK is not in {place}; give --source with Samovar's source folder, or the address of its repository"
            ))
        })?;
        Ok(format!("path = {}", toml::Value::from(&*sdk.to_string_lossy())))
    }
}
