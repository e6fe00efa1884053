//! Data that the caller hands over, and the functions that it is passed back to.

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::Shared;

use super::{Items, Promised};
use crate::status::{Result, ensure};
use crate::th_status::TH_NULL_POINTER;

/// Frees what the caller handed over. It is called once, on the thread that lets go last.
pub type th_release = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// Tells the caller of an event, on the thread that caused it and with no lock held.
pub type th_notify = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// Data, and null or a function that any thread may release it with.
pub(crate) type Owned<'call> = Promised<'call, (*mut c_void, th_release)>;
/// [`Owned`] data with its size.
pub(crate) type Weighed<'call> = Promised<'call, (*mut c_void, usize, th_release)>;
/// A function that any thread may call with the [`Owned`] data, until that is released.
pub(crate) type Callback<'call> = Promised<'call, (th_notify, *mut c_void, th_release)>;

/// Of [`Items`]: they stay until the [`Owned`] data beside them is released.
pub(crate) enum Lasting {}

/// The caller's data, which is released with the last clone, and only if it has been accepted.
#[derive(Clone)]
pub(crate) struct Foreign(Shared<Handed>);

struct Handed {
    data: *mut c_void,
    notify: th_notify,
    release: th_release,
    accepted: AtomicBool,
}

// SAFETY: the data is never read here. It only goes back to its functions, which any thread may call.
unsafe impl Send for Handed {}
// SAFETY: a shared one can only notify, which several threads may do at once.
unsafe impl Sync for Handed {}

impl Handed {
    fn call(&self, function: th_notify) {
        if let Some(function) = function {
            // SAFETY: both functions came with this data, which has not been released: that is the last
            // thing that happens to a `Handed`.
            unsafe { function(self.data) };
        }
    }
}

impl Drop for Handed {
    fn drop(&mut self) {
        if *self.accepted.get_mut() {
            self.call(self.release);
        }
    }
}

impl Foreign {
    fn new((notify, data, release): (th_notify, *mut c_void, th_release)) -> Result<Foreign> {
        Ok(Foreign(Shared::new(Handed { data, notify, release, accepted: false.into() })?))
    }

    pub(crate) fn data(&self) -> *mut c_void {
        self.0.data
    }

    /// The call that handed the data over can no longer fail.
    pub(crate) fn accept(&self) {
        self.0.accepted.store(true, Relaxed);
    }

    pub(crate) fn notify(&self) {
        self.0.call(self.0.notify);
    }
}

impl Owned<'_> {
    pub(crate) fn take(self) -> Result<Foreign> {
        Foreign::new((None, self.0.0, self.0.1))
    }
}

impl<'call> Weighed<'call> {
    pub(crate) fn split(self) -> (Owned<'call>, usize) {
        let Promised((data, bytes, release), call) = self;
        (Promised((data, release), call), bytes)
    }
}

impl Callback<'_> {
    pub(crate) fn take(self) -> Result<Foreign> {
        ensure(self.0.0.is_some(), TH_NULL_POINTER, "the function to notify is null")?;
        Foreign::new(self.0)
    }
}

/// Bytes that stay as they are until their owner is dropped. They are lent only through `as_ref`.
pub(crate) struct Adopted {
    bytes: &'static [u8],
    _owner: Foreign,
}

impl AsRef<[u8]> for Adopted {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl Items<'_, u8, Lasting> {
    pub(crate) fn adopt(self, owner: Foreign) -> Result<Adopted> {
        Ok(Adopted { bytes: Items::<'static, u8>::items(self.0).get()?, _owner: owner })
    }
}
