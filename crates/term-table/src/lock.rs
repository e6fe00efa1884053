//! A lock under which threads that keep reading write to no common cache line.
//!
//! It starts as one `RwLock`. Once there have been some reads with no write between them, each
//! reading thread is lent a share of the value, under a lock of its own lane. A writer takes the
//! shares back. So a value that is often written costs one lock, and no more.
//!
//! Invariant: a lane holds a share only while its bit of `lent` is set or a writer is about to take
//! it. Shares are lent under the central read lock, so a writer that has taken them is the only owner.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{LockResult, Mutex, OnceLock, PoisonError, RwLock};

use heap_blocks::{Account, AllocError, Charge, LANES, Shared, lane, try_box};

/// Lending a share and taking it back cost about as much as two or three reads.
const READS_BEFORE_LENDING: u32 = 16;

/// Processors fetch cache lines in pairs.
#[repr(align(128))]
struct Central<T> {
    value: RwLock<Shared<T>>,
    /// About how many reads there have been since the last write.
    reads: AtomicU32,
}

#[repr(align(128))]
struct Lane<T> {
    share: Mutex<Option<Shared<T>>>,
    _charge: Charge,
}

pub(crate) struct ReadMostly<T> {
    central: Central<T>,
    lent: AtomicU64,
    lanes: [OnceLock<Box<Lane<T>>>; LANES],
    account: Account,
}

/// No code of the host's runs under these locks, so poison means nothing.
fn locked<Guard>(result: LockResult<Guard>) -> Guard {
    result.unwrap_or_else(PoisonError::into_inner)
}

impl<T> ReadMostly<T> {
    pub(crate) fn new(value: T, account: &Account) -> Result<ReadMostly<T>, AllocError> {
        Ok(ReadMostly {
            central: Central { value: RwLock::new(Shared::new(value)?), reads: AtomicU32::new(0) },
            lent: AtomicU64::new(0),
            lanes: [const { OnceLock::new() }; LANES],
            account: account.clone(),
        })
    }

    #[inline]
    pub(crate) fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        let number = lane();
        let own = self.lanes[number].get().filter(|_| self.lent.load(Relaxed) >> number & 1 == 1);
        let share = own.map(|own| locked(own.share.lock())).filter(|share| share.is_some());
        let central;
        read(match share.as_deref() {
            Some(Some(value)) => value,
            _ => {
                central = locked(self.central.value.read());
                match self.central.reads.load(Relaxed) {
                    READS_BEFORE_LENDING.. => self.lend(number, &central),
                    reads => self.central.reads.store(reads + 1, Relaxed),
                }
                &central
            }
        })
    }

    /// With no memory for a lane, its thread goes on using the central lock.
    #[cold]
    fn lend(&self, number: usize, value: &Shared<T>) {
        let slot = &self.lanes[number];
        if slot.get().is_none()
            && let Ok(charge) = Charge::new(&self.account, size_of::<Lane<T>>())
            && let Ok(lane) = try_box(Lane { share: Mutex::new(None), _charge: charge })
        {
            slot.get_or_init(|| lane);
        }
        if let Some(lane) = slot.get() {
            *locked(lane.share.lock()) = Some(value.clone());
            self.lent.fetch_or(1 << number, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn write<R>(&self, write: impl FnOnce(&mut T) -> R) -> R {
        let mut central = locked(self.central.value.write());
        self.central.reads.store(0, Relaxed);
        if self.lent.load(Relaxed) != 0 {
            self.take_back();
        }
        write(Shared::get_mut(&mut central).expect("every share has been taken back"))
    }

    /// Clearing the bits first sends the readers to the central lock, so none can starve the writer.
    #[cold]
    fn take_back(&self) {
        let mut lent = self.lent.swap(0, Relaxed);
        while lent != 0 {
            if let Some(lane) = self.lanes[lent.trailing_zeros() as usize].get() {
                *locked(lane.share.lock()) = None;
            }
            lent &= lent - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_keeps_reading_leaves_the_central_lock_alone_until_a_write() {
        let lock = ReadMostly::new(0, &Account::new(None).unwrap()).unwrap();
        let read = || lock.read(|&value| (value, lock.central.value.try_write().is_ok()));
        for round in 0..3 {
            (0..=READS_BEFORE_LENDING).for_each(|_| assert_eq!(read(), (round, false)));
            assert_eq!(read(), (round, true));
            lock.write(|value| *value += 1);
        }
    }
}
