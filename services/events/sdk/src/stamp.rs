//! The place in a program that the deployer fills in, so that it is part of the measurement.

use samovar_events_protocol::Stamp;

static STAMP: [u8; Stamp::BLANK.len()] = Stamp::BLANK;

pub(crate) fn read() -> Option<Stamp<'static>> {
    // The compiler must not take it to be blank.
    Stamp::read(core::hint::black_box(&STAMP))
}
