//! How many threads the pool has.

use std::num::NonZero;

const LIBUV_DEFAULT: usize = 4;
const LIBUV_MAX: usize = 1024;
/// tokio's limit, so that ported code does not deadlock.
const GROWN_MAX: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    /// Threads that start as soon as there is work for them, and stay.
    pub(super) base: usize,
    /// The limit while queued jobs are stuck behind blocked ones.
    pub(super) max: usize,
}

impl Size {
    pub(super) fn from_environment() -> Self {
        match std::env::var_os("UV_THREADPOOL_SIZE") {
            Some(value) => {
                let threads = as_libuv_reads(value.as_encoded_bytes());
                Self { base: threads, max: threads }
            }
            None => {
                let base =
                    std::thread::available_parallelism().map_or(1, NonZero::get).max(LIBUV_DEFAULT);
                Self { base, max: GROWN_MAX.max(base) }
            }
        }
    }

    /// How many threads slow jobs may take.
    pub(super) fn slow_limit(self) -> usize {
        self.base.div_ceil(2)
    }
}

/// C's `atoi` into an unsigned number, from a buffer of 16 bytes, and then clamped.
fn as_libuv_reads(value: &[u8]) -> usize {
    if value.len() >= 16 {
        return LIBUV_DEFAULT;
    }
    let (negative, rest) = match value.trim_ascii_start() {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
    match digits.fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(LIBUV_MAX)) {
        0 => 1,
        _ if negative => LIBUV_MAX,
        number => number,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_variable_is_read_as_libuv_reads_it() {
        let cases = [
            ("1", 1),
            ("1024", 1024),
            ("0", 1),
            ("", 1),
            ("many", 1),
            ("-0", 1),
            ("1025", 1024),
            ("-3", 1024),
            ("12abc", 12),
            (" +7\r\n", 7),
            ("0000000000000008", 4),
        ];
        for (value, threads) in cases {
            assert_eq!(super::as_libuv_reads(value.as_bytes()), threads, "{value:?}");
        }
    }
}
