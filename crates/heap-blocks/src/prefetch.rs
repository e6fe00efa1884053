//! Asking for memory ahead of its use.

/// The size of a cache line on most processors.
pub const LINE_BYTES: usize = 64;

/// Starts to load the cache line of any address, on the processors where stable Rust can.
#[inline(always)]
pub fn prefetch(_address: usize) {
    // SAFETY: every x86_64 has SSE, and a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(_address));
    }
}
