//! What joins a service's core to a back end.
//!
//! These are macros so that this crate, which is trusted, need not depend on the reactor.

/// The [`Hosts`](crate::Hosts) of the back end that the calling package is built for. That package
/// must depend on `samovar-enclave` for SGX, and on `samovar-reactor` for Linux.
#[macro_export]
macro_rules! hosts {
    () => {{
        #[cfg(target_env = "sgx")]
        let hosts: $crate::Hosts = Box::new(|| Box::new(samovar_enclave::Usercalls::new()));
        #[cfg(not(target_env = "sgx"))]
        let hosts: $crate::Hosts = {
            let reactor = samovar_reactor::native();
            Box::new(move || reactor.host())
        };
        hosts
    }};
}

/// Defines a payload's `main` as a service's [`Core`](crate::Core). Beside what [`hosts!`] needs,
/// the package must depend on `samovar-arena` for Linux, which gives it an enclave's allocator.
#[macro_export]
macro_rules! payload {
    ($core:path) => {
        #[cfg(not(target_env = "sgx"))]
        use samovar_arena as _;

        samovar_enclave::replace_memcpy!();

        fn main() -> std::process::ExitCode {
            $crate::run($crate::hosts!(), $core)
        }
    };
}
