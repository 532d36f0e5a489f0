//! What a load measured.

use std::time::Duration;

use samovar_command::text::one_line;
use samovar_command::{Error, Result};
use samovar_lab::latency::Latencies;
use serde_json::{Map, Value, json};

const PERCENTILES: [(&str, f64); 6] =
    [("min", 0.0), ("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)];

/// The outcome of [`Clients::run`](super::Clients::run).
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many connections there were.
    pub clients: usize,
    /// How many messages were to be sent.
    pub messages: usize,
    /// How many were.
    pub sent: usize,
    /// One latency for each reply that was right.
    pub latencies: Latencies,
    /// From the first message to the last reply.
    pub elapsed: Duration,
    /// The client's own processor time meanwhile.
    pub computing: Duration,
    /// For each connection, from its start to the end of its handshake.
    pub handshakes: Latencies,
    /// From the start of the first connection to the end of the last handshake.
    pub connecting: Duration,
    /// Why the first connection that failed did so.
    pub first_failure: Option<String>,
    /// Who did not keep up with a fixed rate.
    pub doubt: Option<&'static str>,
}

impl Report {
    /// Right replies a second.
    pub fn throughput(&self) -> f64 {
        self.latencies.count() as f64 / self.elapsed.as_secs_f64()
    }

    fn errors(&self) -> u64 {
        self.messages as u64 - self.latencies.count()
    }

    /// Fails unless every message got the right reply.
    pub fn success(&self) -> Result<()> {
        let Some(why) = &self.first_failure else { return Ok(()) };
        let (errors, messages) = (self.errors(), self.messages);
        Err(Error::failed(one_line(&format!(
            "{errors} of {messages} messages got no right reply, beginning with {why}; \
             see the server's log"
        ))))
    }

    /// The lines of the original's report for one client or for a load test, and then our own.
    pub fn to_text(&self, load_test: bool) -> String {
        let (right, mut lines) = (self.latencies.count(), Vec::new());
        if load_test {
            lines.push("=== Load Test Results ===".to_owned());
            lines.push(format!("Total clients: {}", self.clients));
            lines.push(format!("Messages per client: {}", self.messages / self.clients));
            lines.push(format!("Total messages processed: {right}"));
        } else {
            lines.push("=== Statistics ===".to_owned());
            lines.push(format!("Total messages sent: {}", self.sent));
            lines.push(format!("Successful acknowledgments: {right}"));
        }
        lines.extend([
            format!("Total errors: {}", self.errors()),
            format!("Total time: {} ms", milliseconds(self.elapsed)),
            format!("Throughput: {:.2} messages/second", self.throughput()),
        ]);
        if right > 0 {
            lines.push(format!("Average latency: {} ms", milliseconds(self.latencies.mean())));
            lines.push(format!("Latency (ms): {}", percentiles(&self.latencies)));
        }
        lines.push(format!("Connecting time: {} ms", milliseconds(self.connecting)));
        lines.push(format!("Handshake (ms): {}", percentiles(&self.handshakes)));
        lines.join("\n")
    }

    /// The same figures, with times in seconds.
    pub fn to_json(&self) -> Value {
        json!({
            "clients": self.clients,
            "sent": self.sent,
            "acknowledged": self.latencies.count(),
            "errors": self.errors(),
            "seconds": self.elapsed.as_secs_f64(),
            "throughput": self.throughput(),
            "latency": summary(&self.latencies),
            "connecting_seconds": self.connecting.as_secs_f64(),
            "handshake": summary(&self.handshakes),
        })
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

fn percentiles(times: &Latencies) -> String {
    PERCENTILES.map(|(name, at)| format!("{name} {}", milliseconds(times.quantile(at)))).join(", ")
}

fn summary(times: &Latencies) -> Option<Map<String, Value>> {
    let all = PERCENTILES.map(|(name, at)| (name, times.quantile(at)));
    let all = all.into_iter().chain([("mean", times.mean())]);
    (times.count() > 0)
        .then(|| all.map(|(name, it)| (name.into(), it.as_secs_f64().into())).collect())
}
