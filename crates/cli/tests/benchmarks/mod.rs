//! `samovar bench`, on the built-in payloads and on a user's crate.

mod boundary;
mod own_crate;
mod suites;
