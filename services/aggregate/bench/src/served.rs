//! The case that a deployment sees: the real server, over TLS, with every answer durable.

use std::time::Instant;

use samovar_aggregate_client::{
    Budget, Client, Credential, Fate, Mechanism, Parameters, Policy, Stream,
};
use samovar_attest::TcbStatus;
use samovar_command::{Error, Result};
use samovar_lab::{Case, Metric, Runner, Sample, Variant};
use samovar_service_bench::{Metrics, Server};

/// How one client sends its values.
#[derive(Clone, Copy)]
struct Load {
    is_batched: bool,
    values: u64,
}

pub fn cases(backends: &[String], mechanism: Mechanism) -> Result<Vec<Case>> {
    let case = |(name, is_batched, values)| {
        let load = Load { is_batched, values };
        let parameters = Parameters::new(mechanism, 2 * values, [0.0, 1.0], Budget::Rho(0.5));
        let parameters = parameters.map_err(Error::usage)?;
        let variant = |backend: &String| {
            let name = backend.clone();
            Variant::from_fn(backend, move |runner| load.run(runner, &name, parameters))
        };
        let case = Case::new(name).param("mechanism", mechanism.to_string()).param("size", values);
        Ok(case.variants(backends.iter().map(variant)))
    };
    [("served_per_value", false, 256), ("served_batched", true, 1 << 19)]
        .into_iter()
        .map(case)
        .collect()
}

impl Load {
    fn run(self, runner: &Runner<'_>, backend: &str, parameters: Parameters) -> Result<Sample> {
        // Beside the results, as the temporary folder may be in memory and never wait for a disk.
        let folder = tempfile::tempdir_in(runner.output().path()).map_err(Error::failed)?;
        let folder_path = std::path::absolute(folder.path()).map_err(Error::failed)?;
        let owner: Credential = samovar_aggregate_host::fresh_secret()?;
        let arguments = ["aggregate", "serve", "--port=0", "--owner"];
        let mut arguments = arguments.map(String::from).to_vec();
        arguments.push(owner.fingerprint().to_string());
        let machine = folder_path.join("machine.json");
        let serve = |more: &[&str]| {
            let mut command = Server::command(runner, backend, &machine, &arguments)?;
            command.args(more).current_dir(&folder_path);
            Ok::<_, Error>(command)
        };
        let pins = runner.run(serve(&["--print-policy"])?)?.stdout;
        let pins = Policy::from_toml(&String::from_utf8_lossy(&pins)).map_err(Error::failed)?;
        let policy = Policy { allow_simulated: true, allow_tcb: TcbStatus::ALL.into(), ..pins };
        let Server { process, address, admin, .. } = Server::start(runner, serve(&[])?)?;

        let mut client = Client::connect(&address.to_string(), policy).map_err(Error::failed)?;
        let name = "bench".parse().map_err(Error::failed)?;
        let stream = client.create(&owner, &name, parameters).map_err(Error::failed)?;
        Self { values: self.values / 10, ..self }.send(&mut client, &stream)?;
        let (before, start) = (admin.metrics()?, Instant::now());
        self.send(&mut client, &stream)?;
        let (seconds, after) = (start.elapsed().as_secs_f64(), admin.metrics()?);
        process.stop()?.success()?;

        let spent = |name| Ok::<_, Error>(after.require(name)? - before.require(name)?);
        let (values, modelled) =
            (self.values as f64, (spent(Metrics::MODELLED)? / seconds).min(1.0));
        let exits = Metric::lower_is_better("exits_per_value", "").not_compared();
        Ok(Sample::new()
            .with_modelled(Metric::throughput(), values / seconds, modelled)
            .with(exits, spent(Metrics::EXITS)? / values))
    }

    /// Every value is a half, so each answer can be checked.
    fn send(self, client: &mut Client, stream: &Stream) -> Result<()> {
        let mut right = 0;
        let mut check = |fate| {
            let Fate::Added(it) = fate else { return };
            right += u64::from((it.sum - 0.5 * it.count as f64).abs() <= 8.0 * it.std_error);
        };
        let mut values = (0..self.values).map(|_| 0.5);
        let sent = match self.is_batched {
            true => client.add_all(stream, values, check),
            false => {
                values.try_for_each(|it| client.add(stream, it).map(Fate::Added).map(&mut check))
            }
        };
        sent.map_err(Error::failed)?;
        match right == self.values {
            true => Ok(()),
            false => Err(Error::failed(format!("{right} of {} answers are right", self.values))),
        }
    }
}
