//! What a storage server keeps. Every file is sealed, and has the server's number in its name, so
//! that a host cannot start one server on another's files. Numbers are little-endian.
//!
//! An upgrade hands the data key on, so nothing that it opens may show who talks to whom.

mod accounts;
mod archive;
mod backlogs;
mod delivery;
mod lockers;
mod mail;
mod registrar;
mod state;

pub(crate) use accounts::Accounts;
use archive::Archive;
pub(crate) use backlogs::BATCH_BYTES;
pub(crate) use delivery::Delivery;
pub use mail::MAIL_FILES;
pub(crate) use mail::{Issue, is_mail_file};
pub(crate) use state::State;

fn unreadable(file: &str) -> samovar_service::Failure {
    format!("the stored file {file:?} is not of this release; use the one that wrote it").into()
}
