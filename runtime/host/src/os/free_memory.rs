//! How much memory this process can still commit.

use std::fs;
use std::path::Path;

use samovar_image::Size;

use crate::Error;

/// Refuses to commit more than there is, before the kernel kills something.
pub fn check_memory(needed: u64) -> Result<(), Error> {
    match available_memory().filter(|available| *available < needed) {
        Some(available) => Err(Error::Memory { needed: Size(needed), available: Size(available) }),
        None => Ok(()),
    }
}

/// Bytes that can still be committed, if Linux says.
pub fn available_memory() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let line = meminfo.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let machine = line.split_whitespace().next()?.parse::<u64>().ok()? << 10;
    Some(container_limit().map_or(machine, |limit| limit.min(machine)))
}

fn container_limit() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let group = groups.lines().find_map(|line| line.strip_prefix("0::/"))?;
    (Path::new("/sys/fs/cgroup").join(group).ancestors())
        .filter_map(|folder| {
            fs::read_to_string(folder.join("memory.max")).ok()?.trim().parse().ok()
        })
        .min()
}
