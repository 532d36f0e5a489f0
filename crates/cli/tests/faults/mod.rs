//! Limits, soaks, full disks, kills and stored formats, with real images, processes and files.

mod cap;
mod disk;
mod setups;
mod usage;

mod crowds;
mod damage;
mod file_limits;
mod formats;
mod full_disks;
mod kills;
mod machines;
mod released;
mod server_limits;
mod soaks;
mod strangers;
