//! What servers hold, with the processes that they have started.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub resident_kib: u64,
    /// Writable pages that are not all zeros. An enclave's heap is resident from the start, so only
    /// this shows a leak within it.
    pub written_kib: u64,
    pub threads: usize,
    /// Without those of `record_files`.
    pub descriptors: usize,
    /// A server keeps those open that it has used lately.
    pub record_files: usize,
}

impl Usage {
    pub fn of(processes: &[u32]) -> Self {
        let mut usage = Self::default();
        processes.iter().for_each(|it| usage.add(&it.to_string()));
        usage
    }

    fn add(&mut self, id: &str) {
        let read = |name: &str| fs::read_to_string(format!("/proc/{id}/{name}")).unwrap();
        let list = |name: &str| fs::read_dir(format!("/proc/{id}/{name}")).unwrap().flatten();
        let resident: u64 = read("statm").split(' ').nth(1).unwrap().parse().unwrap();
        self.resident_kib += resident * PAGE as u64 / 1024;
        self.written_kib += written_pages(id, &read("maps")) * PAGE as u64 / 1024;
        self.threads += list("task").count();
        for file in list("fd").filter_map(|it| fs::read_link(it.path()).ok()) {
            match file.parent().is_some_and(|it| it.ends_with("records")) {
                true => self.record_files += 1,
                false => self.descriptors += 1,
            }
        }
        read(&format!("task/{id}/children")).split_whitespace().for_each(|child| self.add(child));
    }
}

fn written_pages(id: &str, maps: &str) -> u64 {
    let (memory, mut page, mut written) =
        (File::open(format!("/proc/{id}/mem")).unwrap(), [0; PAGE], 0);
    for (range, _) in maps.lines().filter_map(|it| it.split_once(" rw")) {
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
        for at in (start..end).step_by(PAGE) {
            // It may have been unmapped since.
            written += u64::from(memory.read_exact_at(&mut page, at).is_ok() && page != [0; PAGE]);
        }
    }
    assert!(written > 0, "the memory of process {id} cannot be read");
    written
}
