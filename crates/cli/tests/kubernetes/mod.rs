//! The objects of the `kubernetes` commands, on a real API server with its controllers. There is no
//! kubelet, so no pod runs: the command of each pod that the controllers make runs as a process.

mod control_plane;
mod objects;
mod pods;
mod services;
