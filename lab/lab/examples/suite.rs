//! A whole suite in one file: `cargo run -p samovar-lab --example suite -- bench`.
//!
//! The program is its own payload. Its two variants sum a vector forwards and in strides.

use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::Duration;

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::{Host, HostError, NoFunctions};
use samovar_lab::{Bench, Case, Error, Metered, NoBackends, Request, Result, Suite, Variant};
use samovar_meter::Meter;

struct Sums;

impl Suite for Sums {
    fn name(&self) -> &'static str {
        "sums"
    }

    fn about(&self) -> &'static str {
        "The order in which a vector is summed"
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let case = |values: usize| {
            Case::new("sum")
                .param("values", values)
                .variants([variant("forwards", values, 1), variant("strided", values, 64)])
                .cores(1)
                .headline(values == 1 << 16)
        };
        Ok([1 << 12, 1 << 16, if request.full { 1 << 24 } else { 1 << 20 }].map(case).into())
    }
}

fn variant(name: &str, values: usize, stride: usize) -> Variant {
    let trial = Metered::command(move |_| {
        let mut command = Command::new(std::env::current_exe().map_err(Error::failed)?);
        command.args(["payload", &values.to_string(), &stride.to_string()]);
        Ok(command)
    });
    Variant::new(name, trial)
}

fn payload(values: usize, stride: usize) -> Result<(), HostError> {
    let mut meter = Meter::new(NoFunctions, || Duration::ZERO);
    let vector: Vec<usize> = (0..values).collect();
    while let iterations @ 1.. = meter.call(BEGIN, 0)? {
        let mut sum = 0;
        for _ in 0..iterations {
            let lane = |first| black_box(&vector)[first..].iter().step_by(stride).sum::<usize>();
            sum = black_box((0..stride).map(lane).sum());
        }
        meter.call(END, 0)?;
        assert_eq!(sum, values * (values - 1) / 2, "a wrong sum voids the run");
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<usize> = arguments.iter().filter_map(|word| word.parse().ok()).collect();
    let outcome = match numbers[..] {
        [values, stride] if arguments[0] == "payload" => {
            payload(values, stride).map_err(Error::failed)
        }
        _ => {
            let bench = Bench::new(vec![Box::new(Sums)]);
            bench.run(&bench.command().get_matches_from(arguments), &NoBackends)
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(error.exit_code())
        },
        |()| ExitCode::SUCCESS,
    )
}
