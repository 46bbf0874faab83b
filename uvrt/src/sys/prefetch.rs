//! Asking the processor for memory that will be needed in a moment.
#![allow(unsafe_code)]

/// Asks for `lines` cache lines from `address` on.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn prefetch<T>(address: *const T, lines: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    for line in 0..lines {
        // SAFETY: it is only a hint, which never faults, and every x86-64 has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.wrapping_byte_add(line * 64).cast()) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn prefetch<T>(_: *const T, _: usize) {}
