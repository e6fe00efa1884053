//! One value of any type for each runtime.

use std::any::Any;

use heap_blocks::{Shared, try_box};

use crate::error::Result;
use crate::runtime::Runtime;
use crate::tables::locked;

impl Runtime {
    /// Lends the runtime's one value of the type `T`, which the first call makes. A crate that stands on
    /// this one keeps its state for a runtime here, under a private type.
    ///
    /// The value is dropped with the runtime, so it must not hold a clone of that for ever.
    ///
    /// ```
    /// #[derive(Default)]
    /// struct Logins(std::sync::Mutex<u32>);
    ///
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// runtime.extension(|Logins(count)| *count.lock().unwrap() += 1)?;
    /// assert_eq!(runtime.clone().extension(|Logins(count)| *count.lock().unwrap())?, 1);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory to make the value. Once it exists, this cannot fail.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn extension<T: Any + Default + Send + Sync, R>(
        &self,
        lend: impl FnOnce(&T) -> R,
    ) -> Result<R> {
        let find = |all: &[Box<dyn Any + Send + Sync>]| {
            all.iter().find_map(|value| value.downcast_ref::<Shared<T>>()).cloned()
        };
        let known = find(&locked(self.0.extensions.lock()));
        if let Some(value) = known {
            return Ok(lend(&value));
        }
        // The host's code makes and drops a value, so both happen outside the lock.
        let new = Shared::new(T::default())?;
        let mut all = locked(self.0.extensions.lock());
        let known = find(&all);
        if known.is_none() {
            all.try_reserve(1)?;
            all.push(try_box(new.clone())?);
        }
        drop(all);
        Ok(lend(known.as_ref().unwrap_or(&new)))
    }
}
