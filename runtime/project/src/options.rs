//! Command-line options for building and laying out a user's crate.

use clap::Args;
use samovar_image::{Settings, Size};
use samovar_toolchain::{Codegen, Cpu, Hardening};

use crate::{Error, Overrides, Package};

/// What code to make.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct CodegenOptions {
    /// Hardening against load value injection: lvi, or none for SGX2 servers
    #[arg(long, value_name = "lvi|none", default_value = "lvi")]
    pub hardening: Hardening,
    /// The instructions to use: avx2 (with AES-NI), or a name from `rustc --print target-cpus`
    #[arg(long, value_name = "LEVEL", default_value = "avx2")]
    pub cpu: Cpu,
}

impl CodegenOptions {
    /// What was chosen.
    pub fn codegen(&self) -> Codegen {
        Codegen { hardening: self.hardening, cpu: self.cpu.clone() }
    }
}

/// How an ELF is laid out. Flags outrank the manifest, which outranks the defaults.
#[derive(Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct SizeOptions {
    /// The heap, such as 64M [default: the manifest's, else 32M]
    #[arg(long, value_name = "N")]
    heap_size: Option<Size>,
    /// Each thread's stack [default: the manifest's, else 128K]
    #[arg(long, value_name = "N")]
    stack_size: Option<Size>,
    /// Threads that can exist at once [default: the manifest's, else 16]
    #[arg(long, value_name = "N")]
    threads: Option<u32>,
}

impl SizeOptions {
    fn overrides(self) -> Overrides {
        let bytes = |size: Option<Size>| size.map(|Size(bytes)| bytes);
        let (heap_size, stack_size) = (bytes(self.heap_size), bytes(self.stack_size));
        Overrides { heap_size, stack_size, threads: self.threads, ..Overrides::default() }
    }

    /// The settings for a program of `package`.
    pub fn settings(
        self,
        package: Option<&Package>,
        defaults: Settings,
    ) -> Result<Settings, Error> {
        let manifest = package.map(Package::overrides).transpose()?.unwrap_or_default();
        Ok(self.overrides().over(manifest.over(defaults)).checked()?)
    }

    /// These options again, for another `samovar`.
    pub fn to_arguments(self) -> Vec<String> {
        let Overrides { heap_size, stack_size, threads, .. } = self.overrides();
        let options = [
            ("heap-size", heap_size),
            ("stack-size", stack_size),
            ("threads", threads.map(u64::from)),
        ];
        options
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
            .collect()
    }
}
