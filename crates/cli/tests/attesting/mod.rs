//! Attestation, sealing and upgrades, with real images.

mod collateral;
mod desk;
mod example;
mod quotes;
mod release;
mod sealing;
mod tls;
mod upgrade;
