//! What moves a cluster from one part of an epoch to the next.
//!
//! Each program names one [`Pace`], so the linker leaves the other out of its image.

use samovar_messaging_protocol::Manifest;
use samovar_service::{Failure, Outbox, Time};

use crate::cluster::{Leader, Moment, Step};
use crate::epoch::Phase;
use crate::server::{Server, timer};

/// Decides when uploads close, and when an epoch is over.
pub(crate) trait Pace: Sync {
    /// Refuses a manifest that was written for another pace.
    fn check(&self, manifest: &Manifest) -> Result<(), Failure>;

    /// The leader is about to begin an epoch.
    fn on_begin(&self, _: &mut Leader, _: &mut Moment) {}

    /// A server has taken some uploads.
    fn on_uploads(&self, _: &mut Server, _: &mut Outbox) {}

    /// The leader has heard how many uploads a server has.
    fn on_progress(&self, _: &mut Leader, _from: usize, _uploads: u32, _: Moment) {}

    /// A server has sent its mailboxes.
    fn on_delivered(&self, server: &mut Server, now: Time, out: &mut Outbox);

    /// A client has confirmed its mailbox, or has gone.
    fn on_confirmed(&self, _: &mut Server, _: &mut Outbox) {}
}

/// The pace of a deployment, which nothing that a client does can change.
pub(crate) struct ByClock;

impl Pace for ByClock {
    fn check(&self, manifest: &Manifest) -> Result<(), Failure> {
        Ok(manifest.check_is_for_deployment()?)
    }

    fn on_begin(&self, leader: &mut Leader, moment: &mut Moment) {
        leader.set_timers(moment);
    }

    /// Clients have a quarter of an epoch to confirm. The next waits for that and for no client.
    fn on_delivered(&self, server: &mut Server, now: Time, out: &mut Outbox) {
        out.timer(timer::WIND_UP, now + server.manifest.epoch() / 4);
    }
}

/// The pace of a benchmark, which waits for its clients and never for a clock.
pub(crate) struct ByUploads;

impl Pace for ByUploads {
    fn check(&self, manifest: &Manifest) -> Result<(), Failure> {
        match manifest.close_at_uploads {
            Some(_) => Ok(()),
            None => Err("the benchmark's image needs a manifest that sets close-at-uploads".into()),
        }
    }

    fn on_uploads(&self, server: &mut Server, out: &mut Outbox) {
        server.tell_leader(Step::Progress(server.node.uploads()), out);
    }

    fn on_progress(&self, leader: &mut Leader, from: usize, uploads: u32, moment: Moment) {
        leader.close_if_enough(from, uploads, moment);
    }

    fn on_delivered(&self, server: &mut Server, _: Time, out: &mut Outbox) {
        self.on_confirmed(server, out);
    }

    fn on_confirmed(&self, server: &mut Server, out: &mut Outbox) {
        if matches!(server.phase, Phase::Delivered) && server.delivery.is_confirmed() {
            server.wind_up(out);
        }
    }
}
