//! Attestation, sealing and upgrades, with real images.

mod collateral;
mod desk;
mod example;
mod quotes;
mod release;
mod sealing;
mod self_test;
mod tls;
mod upgrade;
