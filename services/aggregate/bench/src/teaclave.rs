//! The original's tree in Java, behind the Teaclave SDK, as a variant.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use samovar_aggregate_workload::Work;
use samovar_command::{Error, Result};
use samovar_lab::results::Skipped;
use samovar_lab::{Description, Request, Runner, Sample, Trial, Variant};
use samovar_runtimes::{Workshop, missing};

use super::chosen;
use super::settings::Settings;

const NAME: &str = "teaclave";
/// Each with its note. The first is the default.
pub const MODES: [(&str, &str); 4] = [
    ("MOCK_IN_JVM", "MOCK_IN_JVM, no enclave"),
    ("MOCK_IN_SVM", "MOCK_IN_SVM, no enclave"),
    ("TEE_SDK", "TEE_SDK"),
    ("EMBEDDED_LIB_OS", "EMBEDDED_LIB_OS, Occlum"),
];
/// The original's cap on calls at once, in every mode but the first.
const NATIVE_CAP: usize = 4;

const BUILD: &str =
    r#"exec mvn --batch-mode --quiet --file java/teaclave/pom.xml -Dmaven.test.skip "$@" package"#;
const RUN: &str = r#"exec java -cp java/teaclave/host/target/samovar-teaclave-host-jar-with-dependencies.jar samovar.teaclave.Main "$@""#;

/// What all cases share.
pub struct Teaclave {
    mode: &'static str,
    sigma: f64,
    /// Threads beyond the suite's own cap do not run anyway.
    cap: Option<usize>,
    built: OnceCell<Result<Workshop>>,
}

impl Teaclave {
    /// It takes part if a mode or `--on` asks for it, as its build downloads from Maven Central.
    /// `description` gets its notes, or why it is left out.
    pub fn choose(
        request: &Request<'_>,
        settings: &Settings,
        description: &mut Description,
    ) -> Option<Rc<Self>> {
        let on = chosen(request, "on").map(|on| on.iter().any(|it| *it == NAME));
        if !request.named || on == Some(false) {
            return None;
        }
        let (mode, note) = MODES[settings.teaclave_mode.unwrap_or(0)];
        let is_wanted = on.is_some() || settings.teaclave_mode.is_some();
        let unasked = "it was not asked for; set TEACLAVE_BENCH_ENCLAVE_TYPE, or name it in --on";
        if let Some(why) = if is_wanted { missing(needs(mode)) } else { Some(unasked.into()) } {
            description.skipped.push(Skipped::new(NAME, why));
            return None;
        }
        description.variant_notes.insert(NAME.into(), note.into());
        description.notes.push(format!(
            "`{NAME}` runs the original's tree, with floating-point noise. It is not private, and \
             does less work for a value than the back ends do."
        ));
        let cap = (mode != MODES[0].0 && !settings.parallelism_is_given).then_some(NATIVE_CAP);
        Some(Rc::new(Self { mode, sigma: settings.sigma, cap, built: OnceCell::new() }))
    }

    /// Its part in a case with a call for each value. `sample` gets the seconds of one iteration.
    pub fn variant(
        self: &Rc<Self>,
        work: Work,
        sample: impl Fn(f64) -> Sample + 'static,
    ) -> Variant {
        Variant::new(NAME, Run { teaclave: self.clone(), work, sample })
    }
}

fn needs(mode: &str) -> Vec<(&'static str, &'static str)> {
    let sdk = ("/opt/javaenclave", "the Teaclave Java TEE SDK");
    let graal = ("native-image", "the GraalVM that comes with that SDK");
    let sgx = ("/dev/sgx_enclave", "on a machine with SGX");
    let mut needs = vec![("javac", "a JDK, 11 or later"), ("mvn", "Maven")];
    match mode {
        "MOCK_IN_SVM" => needs.extend([sdk, graal]),
        "TEE_SDK" => needs.extend([sdk, graal, sgx]),
        "EMBEDDED_LIB_OS" => needs.extend([sdk, ("/opt/occlum", "Occlum"), sgx]),
        _ => {}
    }
    needs
}

struct Run<F> {
    teaclave: Rc<Teaclave>,
    work: Work,
    sample: F,
}

impl<F: Fn(f64) -> Sample> Trial for Run<F> {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        let (Teaclave { mode, built, .. }, mut time) = (&*self.teaclave, None);
        let built = built.get_or_init(|| {
            let workshop = Workshop::new()?;
            let mut build = workshop.shell(BUILD);
            build.args((*mode != MODES[0].0).then(|| format!("-Dteaclave.mode={mode}")));
            time = Some(Workshop::build(runner, build)?);
            Ok(workshop)
        });
        built.as_ref().map(|_| time).map_err(Clone::clone)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let Teaclave { mode, sigma, cap, built } = &*self.teaclave;
        let workshop = built.get().and_then(|it| it.as_ref().ok());
        let mut command =
            workshop.ok_or_else(|| Error::failed("it has not been built"))?.shell(RUN);
        let Work { parameters, threads, warm_up, measured, .. } = self.work;
        command.args([mode, &*parameters.capacity().to_string(), &*sigma.to_string()]);
        command.args([threads, cap.unwrap_or(threads)].map(|it| it.to_string()));
        command.args([warm_up, measured].map(|it| it.to_string()));
        let printed = runner.run(command)?.stdout;
        let seconds =
            String::from_utf8_lossy(&printed).lines().rev().find_map(|it| it.parse().ok());
        seconds.map(&self.sample).ok_or_else(|| Error::failed("it printed no time"))
    }
}
