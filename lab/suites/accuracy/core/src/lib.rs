//! The trusted half of `samovar bench accuracy` and `samovar calibrate`: our own versions of the
//! workloads whose cost on SGX hardware has been published.

mod compute;
mod joins;
#[cfg(target_env = "sgx")]
mod leaves;
mod memory;

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, Workload, measure};

/// Work that says by itself whether its result was right.
type Kernel = Box<dyn FnMut(usize) -> bool>;

/// Runs the workload that the arguments name.
pub fn main(host: &mut dyn Host, args: &[String]) -> Result<(), Failure> {
    let (name, sizes) = args.split_first().ok_or("name a workload, such as random_read")?;
    let sizes: Vec<usize> = sizes.iter().map(|it| it.parse()).collect::<Result<_, _>>()?;
    match name.as_str() {
        "nothing" => Ok(()),
        name => measure(host, &mut Checked { kernel: kernel(name, &sizes)?, was_right: true }),
    }
}

fn kernel(name: &str, sizes: &[usize]) -> Result<Kernel, Failure> {
    Ok(match (name, sizes) {
        ("random_read", &[bytes @ (8..)]) => memory::random_read(bytes),
        ("scan", &[bytes @ (64..)]) => memory::scan(bytes),
        ("histogram", &[rows @ (8..), bins, 1]) if bins.is_power_of_two() => {
            memory::histogram::<1>(rows, bins)
        }
        ("histogram", &[rows @ (8..), bins, 8]) if bins.is_power_of_two() => {
            memory::histogram::<8>(rows, bins)
        }
        ("hash_build", &[rows @ (2..)]) => joins::hash_build(rows),
        ("join", &[inner @ (1..), outer @ (1..)]) => joins::join(inner, outer),
        ("fannkuch", []) => repeated(compute::fannkuch),
        ("fasta", []) => repeated(compute::fasta),
        ("mandelbrot", []) => repeated(compute::mandelbrot),
        ("n_body", []) => repeated(compute::n_body),
        ("spectral_norm", []) => repeated(compute::spectral_norm),
        #[cfg(target_env = "sgx")]
        ("ereport", []) => leaves::ereport(),
        #[cfg(target_env = "sgx")]
        ("egetkey", []) => leaves::egetkey(),
        _ => return Err(format!("there is no workload {name:?} with the sizes {sizes:?}").into()),
    })
}

fn repeated(work: fn() -> bool) -> Kernel {
    Box::new(move |iterations| (0..iterations).all(|_| work()))
}

/// A key and a payload.
type Row = [u32; 2];

/// Rows whose keys are below `limit` and look random. They are the same in every run.
fn scattered(limit: usize, count: usize) -> Vec<Row> {
    let mut state = 1u64 << 40;
    let row = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        [u32::try_from(((state >> 32) * limit as u64) >> 32).unwrap_or(u32::MAX), 1]
    };
    (0..count).map(row).collect()
}

/// Gives `work` `count` items of `all` in runs, going on from `position` and round again.
fn in_turn<T>(
    all: &[T],
    position: &mut usize,
    mut count: usize,
    mut work: impl FnMut(usize, &[T]),
) {
    while count > 0 {
        let length = count.min(all.len() - *position);
        work(*position, &all[*position..][..length]);
        (*position, count) = ((*position + length) % all.len(), count - length);
    }
}

struct Checked {
    kernel: Kernel,
    was_right: bool,
}

impl Workload for Checked {
    fn run(&mut self, _: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        self.was_right &= (self.kernel)(iterations.try_into()?);
        Ok(())
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        if self.was_right { Ok(()) } else { Err("the workload's result is wrong".into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workload_gets_its_result_in_batches_of_any_size() {
        for (name, sizes) in [
            ("random_read", &[4096][..]),
            ("scan", &[640]),
            ("histogram", &[64, 32, 1]),
            ("histogram", &[64, 1, 8]),
            ("hash_build", &[10]),
            ("join", &[50, 70]),
            ("join", &[70, 50]),
        ] {
            let mut kernel = kernel(name, sizes).unwrap();
            assert!([1, 7, 300].into_iter().all(&mut kernel), "{name} {sizes:?}");
        }
        for name in ["fannkuch", "fasta", "mandelbrot", "n_body", "spectral_norm"] {
            assert!(kernel(name, &[]).unwrap()(1), "{name}");
        }
        assert!(kernel("histogram", &[64, 3, 1]).is_err());
    }
}
