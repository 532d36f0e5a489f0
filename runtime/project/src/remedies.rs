//! The one thing to do about a build that has failed for SGX.

use std::path::Path;
use std::process::Command;

use samovar_toolchain::SGX_TARGET;

/// The packages whose build scripts cannot build for an enclave, and the dependency that a remedy is
/// for, if it is not for all. The first that fits is given.
const CANNOT_BUILD: [(&str, Option<&str>, &str); 5] = [
    (
        "aws-lc-sys",
        Some("ureq"),
        "use ring in its place: run `cargo add ureq --no-default-features -F gzip,rustls-no-provider,rustls-webpki-roots` \
         and `cargo add rustls --no-default-features -F ring`, and start `main` with \
         `rustls::crypto::ring::default_provider().install_default().unwrap();`",
    ),
    (
        "aws-lc-sys",
        Some("reqwest"),
        "use ring in its place, with roots that are built in: run `cargo add reqwest@0.12 --no-default-features -F \
         charset,http2,rustls-tls`",
    ),
    (
        "aws-lc-sys",
        None,
        "turn off the default features that choose it, and turn on `ring`, as in `cargo add rustls --no-default-features -F \
         ring,std,tls12`",
    ),
    (
        "openssl-sys",
        None,
        "turn off the features `native-tls` and `default-tls`, and use rustls with ring",
    ),
    (
        "libsqlite3-sys",
        None,
        "SQLite needs C's file functions, so use a store that is written in Rust",
    ),
];

/// What rustc said of a package.
#[derive(Clone, Copy)]
pub(crate) struct Failure<'a> {
    pub package: &'a str,
    /// Whether it is one that the user asked cargo to build.
    pub is_own: bool,
    pub errors: &'a str,
}

/// The lines of `cargo tree` for the enclave's target, with these further arguments.
pub(crate) fn cargo_tree(manifest: Option<&Path>, arguments: &[&str]) -> Vec<String> {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["tree", "--offline", "--workspace", "--prefix=none", "--target", SGX_TARGET])
        .args(arguments);
    cargo.args(manifest.into_iter().flat_map(|it| ["--manifest-path".as_ref(), it]));
    samovar_toolchain::run(&mut cargo, "").unwrap_or_default().lines().map(String::from).collect()
}

/// With no `failure`, it was not rustc that failed.
pub(crate) fn find(
    failure: Option<Failure>,
    tree: &dyn Fn(&[&str]) -> Vec<String>,
) -> Option<String> {
    if let Some(remedy) = failure.and_then(by_the_errors) {
        return Some(remedy);
    }
    // The lines lead from a package up to those of the workspace, which alone show a path.
    let users = |package: &str, edges: &str| tree(&["--edges", edges, "--invert", package]);
    let direct = |lines: &[String]| {
        Some(
            lines.iter().take_while(|it| !it.contains(" (/")).last()?.split(' ').next()?.to_owned(),
        )
    };
    let known = CANNOT_BUILD.iter().find(|it| !users(it.0, "normal,dev,no-proc-macro").is_empty());
    let package = match failure {
        Some(Failure { is_own: true, .. }) => return None,
        _ => known.map(|it| it.0).or(failure.map(|it| it.package))?,
    };
    let brought_by = direct(&users(package, "normal,dev,no-proc-macro")).unwrap_or(package.into());
    let what = match brought_by == package {
        true => format!("{package} cannot be built for an enclave"),
        false => format!("{package}, which {brought_by} brings in, cannot be built for an enclave"),
    };
    let fits = |it: &&(_, Option<_>, _)| it.0 == package && it.1.is_none_or(|it| it == brought_by);
    Some(match CANNOT_BUILD.iter().find(fits) {
        _ if users(package, "normal,no-proc-macro").is_empty() => format!(
            "{what}, and only tests need it; move {brought_by} to [target.'cfg(not(target_env = \"sgx\"))'.dev-dependencies], \
             and put the tests that use it behind the same `cfg`"
        ),
        Some((.., remedy)) => format!("{what}; {remedy}"),
        None => format!(
            "{what}; turn off the feature that needs it, or choose another crate. `cargo tree --target {SGX_TARGET} \
             --invert {package} --edges features` shows the feature"
        ),
    })
}

fn by_the_errors(Failure { package, is_own, errors }: Failure) -> Option<String> {
    let undefined =
        errors.lines().filter_map(|it| it.split_once("undefined symbol: ")).map(|it| it.1.trim());
    let symbols = Vec::from_iter(undefined.take(4));
    Some(match () {
        () if errors.contains("E0554") => format!(
            "{package} uses unstable features of Rust, as Fortanix's interface is; allow them with RUSTC_BOOTSTRAP={}",
            package.replace('-', "_")
        ),
        () if symbols.iter().any(|it| it.starts_with("ring_core_")) => {
            "this version of ring has no assembly for an enclave; get 0.17.14 or later with `cargo update ring`".into()
        }
        () if !symbols.is_empty() => format!(
            "C code calls {}, which an enclave's small C library lacks; define that in Rust, as `#[unsafe(no_mangle)] \
             extern \"C\" fn`, or build the C without its input and output",
            symbols.join(", ")
        ),
        () if is_own && ["could not find `unix` in", "could not find `fd` in `os`", "UnixListener", "UnixStream"].iter().any(|it| errors.contains(it)) => {
            "an enclave is not Unix; put that code behind `#[cfg(unix)]`".into()
        }
        () => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workspace needs aws-lc-sys through rustls if `has_aws`, and its tests need nix through tester.
    fn remedy(failure: Option<(&str, bool, &str)>, has_aws: bool) -> String {
        let tree = |arguments: &[&str]| {
            let lines: &[&str] = match (arguments[3], arguments[1].contains("dev")) {
                ("aws-lc-sys", _) if has_aws => {
                    &["aws-lc-sys v0.1.0", "rustls v0.23.0", "app v0.1.0 (/app)"]
                }
                ("nix", true) => &["nix v0.1.0", "tester v1.0.0", "app v0.1.0 (/app)"],
                ("other", _) => &["other v0.1.0", "app v0.1.0 (/app)"],
                _ => &[],
            };
            lines.iter().map(|it| it.to_string()).collect()
        };
        find(failure.map(|(package, is_own, errors)| Failure { package, is_own, errors }), &tree)
            .unwrap_or_default()
    }

    #[test]
    fn each_kind_of_failure_has_its_remedy_and_a_slip_of_the_users_has_none() {
        for (failure, has_aws, expected) in [
            (Some(("my-app", true, "E0554\n")), false, "RUSTC_BOOTSTRAP=my_app"),
            (
                Some(("app", true, "error: undefined symbol: ring_core_0_16_20_x")),
                false,
                "cargo update ring",
            ),
            (Some(("app", true, "error: undefined symbol: fopen\n")), true, "C code calls fopen,"),
            (Some(("app", true, "could not find `unix` in `os`")), false, "cfg(unix)"),
            (
                None,
                true,
                "aws-lc-sys, which rustls brings in, cannot be built for an enclave; turn off the default",
            ),
            (Some(("nix", false, "E0432")), false, "only tests need it; move tester to"),
            (
                Some(("other", false, "E0432")),
                false,
                "other cannot be built for an enclave; turn off",
            ),
        ] {
            assert!(remedy(failure, has_aws).contains(expected), "{}", remedy(failure, has_aws));
        }
        assert_eq!([remedy(Some(("app", true, "E0308")), true), remedy(None, false)], ["", ""]);
    }
}
