//! A shared closure as a waker. The standard library makes one only from an `Arc`, which aborts when
//! there is no memory.
//!
//! Invariant: the data of each `RawWaker` made here is one owner of a `Shared<F>`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::task::{RawWaker, RawWakerVTable, Waker};

use super::Shared;

/// Waking calls the closure, which is dropped with the last clone of the waker.
#[doc(hidden)] // For the workspace's own crates.
impl<F: Fn() + Send + Sync + 'static> From<Shared<F>> for Waker {
    fn from(wake: Shared<F>) -> Waker {
        // SAFETY: the table counts owners as a waker must, and `F` lets any thread call and drop it.
        unsafe { Waker::from_raw(raw(wake)) }
    }
}

fn raw<F: Fn()>(wake: Shared<F>) -> RawWaker {
    let table = const {
        // SAFETY: a waker passes these functions its own data. The two that consume the waker take its
        // owner over, and the two that borrow it never drop the owner.
        unsafe {
            &RawWakerVTable::new(
                |data| raw(Shared::clone(&ManuallyDrop::new(owner::<F>(data)))),
                |data| owner::<F>(data)(),
                |data| ManuallyDrop::new(owner::<F>(data))(),
                |data| drop(owner::<F>(data)),
            )
        }
    };
    RawWaker::new(ManuallyDrop::new(wake).inner.as_ptr().cast(), table)
}

/// # Safety
/// `data` is that of a live waker from [`raw`], and the result is dropped only in the waker's place.
unsafe fn owner<F>(data: *const ()) -> Shared<F> {
    let inner = NonNull::new(data.cast_mut().cast()).expect("it came from a `NonNull`");
    Shared { inner, owns: PhantomData }
}
