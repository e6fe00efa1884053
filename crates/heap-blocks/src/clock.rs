//! The time, also on `wasm32-unknown-unknown`, whose standard library has none.
//!
//! There [`Instant`] is a type of this module, and its clock moves only when [`pass`] is called.
//! Everywhere else it is the standard library's.
//!
//! ```
//! use heap_blocks::clock::{self, Instant};
//! use std::time::Duration;
//!
//! let start = Instant::now();
//! clock::pass(Duration::from_millis(1));
//! assert!(start.elapsed() >= Duration::from_millis(1));
//! ```

use std::time::Duration;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use std::time::Instant;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use manual::Instant;

/// Whether the program can have no second thread, so that nothing but time can end a wait.
#[doc(hidden)] // For the workspace's own crates.
pub const IS_ALONE: bool = cfg!(all(target_family = "wasm", not(target_feature = "atomics")));

/// Lets `time` pass. The thread sleeps; on `wasm32-unknown-unknown` the clock moves on at once.
pub fn pass(time: Duration) {
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    std::thread::sleep(time);
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    manual::pass(time);
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod manual {
    use std::ops::{Add, Sub};
    use std::sync::{Mutex, PoisonError};
    use std::time::Duration;

    static NOW: Mutex<Duration> = Mutex::new(Duration::ZERO);

    pub(super) fn pass(time: Duration) {
        let mut now = NOW.lock().unwrap_or_else(PoisonError::into_inner);
        *now = now.saturating_add(time);
    }

    /// A reading of the clock that [`pass`](super::pass) moves, with the methods of `std::time::Instant`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Instant(Duration);

    impl Instant {
        /// The present.
        pub fn now() -> Instant {
            Instant(*NOW.lock().unwrap_or_else(PoisonError::into_inner))
        }

        /// The time from this to the present.
        pub fn elapsed(&self) -> Duration {
            Instant::now() - *self
        }

        /// The time from `earlier` to this, or zero.
        pub fn saturating_duration_since(&self, earlier: Instant) -> Duration {
            self.0.saturating_sub(earlier.0)
        }

        /// So much later, if the clock goes that far.
        pub fn checked_add(&self, time: Duration) -> Option<Instant> {
            self.0.checked_add(time).map(Instant)
        }
    }

    impl Add<Duration> for Instant {
        type Output = Instant;

        fn add(self, time: Duration) -> Instant {
            Instant(self.0 + time)
        }
    }

    impl Sub for Instant {
        type Output = Duration;

        fn sub(self, earlier: Instant) -> Duration {
            self.saturating_duration_since(earlier)
        }
    }
}
