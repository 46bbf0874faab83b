//! What the process holds, and how much more of it counts as growth.

use std::{fs, io};

use uvrt_tests::support::Heap;

#[global_allocator]
static HEAP: Heap = Heap::new();

pub const NAMES: [&str; 4] = ["descriptors", "threads", "heap KiB", "RSS KiB"];

/// The pool may grow to the number of jobs in flight, queues keep their largest size, and the
/// system's allocator keeps some of what was freed.
const SLACK: [usize; 4] = [0, 12, 256, 32 << 10];

/// A figure for each of [`NAMES`].
#[derive(Clone, Copy)]
pub struct Usage(pub [usize; 4]);

impl Usage {
    pub fn now() -> io::Result<Self> {
        let count = |folder| fs::read_dir(folder).map(Iterator::count);
        let heap = HEAP.used() >> 10;
        let status = fs::read_to_string("/proc/self/status")?;
        let resident = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1);
        let resident = resident.unwrap_or_default().parse().map_err(io::Error::other)?;
        Ok(Self([count("/proc/self/fd")?, count("/proc/self/task")?, heap, resident]))
    }

    pub fn growth_since(self, first: Self) -> impl Iterator<Item = String> {
        let grown = (0..NAMES.len()).filter(move |&at| self.0[at] > first.0[at] + SLACK[at]);
        grown.map(move |at| format!("{} grew from {} to {}", NAMES[at], first.0[at], self.0[at]))
    }
}
