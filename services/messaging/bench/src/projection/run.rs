//! The measured costs of one cluster.

use samovar_lab::Results;
use samovar_lab::results::Measurement;

use super::model::{Growth, Scale};
use crate::{Channel, Experiment, SUITE};

/// Times and bytes are one server's, for one epoch.
pub struct Run<'a> {
    pub figure: &'a Measurement,
    pub scale: Scale,
    channel: Channel,
    message_bytes: usize,
    pub phases: Vec<(&'a str, f64)>,
    pub sent: f64,
    /// The processor time that relays took for each user, if the run had any.
    pub relaying: Option<f64>,
}

impl<'a> Run<'a> {
    /// Those that the model describes. Phases are timed on a server's main thread alone.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let figures = results.metric(SUITE, "server_cpu_seconds");
        figures.filter_map(|figure| Self::new(results, figure)).collect()
    }

    fn new(results: &'a Results, figure: &'a Measurement) -> Option<Self> {
        let number = |name: &str| figure.params.get(name)?.as_u64();
        let scale = Scale {
            users: number("clients")?.try_into().ok().filter(|it| *it > 0)?,
            servers: number("servers")?.try_into().ok().filter(|it| *it > 1)?,
        };
        let servers = f64::from(scale.servers);
        let phase = |other: &'a Measurement| {
            let name = other.metric.strip_prefix("phase_")?.strip_suffix("_seconds")?;
            let is_ours = other.id() == figure.id() && other.variant == figure.variant;
            is_ours.then_some((name, other.median / servers))
        };
        let mut phases: Vec<_> = results.measurements.iter().filter_map(phase).collect();
        if phases.is_empty() || number("threads")? != 1 || figure.params.contains_key("precompute")
        {
            return None;
        }
        let rest = figure.median / servers - phases.iter().map(|it| it.1).sum::<f64>();
        phases.push(("all else", rest.max(0.0)));
        Some(Self {
            figure,
            scale,
            channel: clap::ValueEnum::from_str(&figure.case, false).ok()?,
            message_bytes: number("bytes")?.try_into().ok()?,
            phases,
            relaying: results
                .sibling(figure, "relay_cpu_seconds")
                .map(|it| it.median / f64::from(scale.users)),
            sent: results.sibling(figure, "server_max_bytes")?.median,
        })
    }

    /// Runs that have the same differ only in their scale.
    pub fn kind(&self) -> (&'a str, &'a str, usize, bool, bool) {
        (
            &self.figure.case,
            &self.figure.variant,
            self.message_bytes,
            self.has_default_limits(),
            self.relaying.is_some(),
        )
    }

    pub fn has_default_limits(&self) -> bool {
        self.figure.params.contains_key("default_limits")
    }

    /// One server's processor time at a scale.
    pub fn seconds_at(&self, scale: Scale) -> f64 {
        let grown =
            |(name, seconds): &(&str, f64)| seconds * Growth::of(name).factor(self.scale, scale);
        self.phases.iter().map(grown).sum()
    }

    pub fn experiment_at(&self, scale: Scale) -> Experiment {
        Experiment {
            channel: self.channel,
            clients: scale.users,
            online: scale.users,
            servers: scale.servers,
            threads: 1,
            bytes: self.message_bytes,
            epochs: 1,
            precompute: false,
            default_limits: self.has_default_limits(),
            relayed: true,
        }
    }
}
