//! Where a compiled module finds its constants.
//!
//! Invariant: once `owner` is a runtime's number, `constants` is that runtime's array, and neither
//! changes again. Numbers are never reused, so a cache that outlives its owner matches nobody.

use std::mem::offset_of;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::{ptr, slice};

use heap_blocks::Limit;
use heap_blocks::units::Bytes;
use term_abi::layout::literal_cache;
use term_abi::{Word, word};

use crate::error::{Error, Result, no_room};
use crate::runtime::Runtime;
use crate::tables::locked;
use crate::tables::overhead::hashed;

/// The words in a compiled module's data from which its code reads its constants. All zeros is a new one.
///
/// The first runtime to [`register`](Self::register) the module claims the cache, and its processes
/// read it inline, as `term_abi::layout::literal_cache` says. The others call
/// [`constants`](Self::constants).
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// use term_abi::literal::{Op, Writer};
///
/// static CACHE: runtime::raw::LiteralCache = runtime::raw::LiteralCache::new();
///
/// let mut writer = Writer::new();
/// writer.push(Op::Integer(7))?;
/// CACHE.register(&runtime, &writer.finish()?)?;
/// assert_eq!(CACHE.constants(&runtime)?, [term_abi::word::small(7)]);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug, Default)]
#[repr(C)]
pub struct LiteralCache {
    owner: AtomicUsize,
    constants: AtomicUsize,
    /// The module's key in each runtime. An address would not do: another module can get it later.
    number: AtomicUsize,
}

const _: () = {
    assert!(offset_of!(LiteralCache, owner) == literal_cache::OWNER * word::BYTES);
    assert!(offset_of!(LiteralCache, constants) == literal_cache::CONSTANTS * word::BYTES);
    assert!(size_of::<LiteralCache>() == literal_cache::WORDS * word::BYTES);
};

impl LiteralCache {
    /// A cache that nobody has claimed.
    pub const fn new() -> LiteralCache {
        LiteralCache {
            owner: AtomicUsize::new(0),
            constants: AtomicUsize::new(0),
            number: AtomicUsize::new(0),
        }
    }

    /// [Loads](Runtime::load_literals) the module's literals into `runtime`, and claims the cache if
    /// it is free. Doing so again changes nothing; a bad string registers and claims nothing.
    ///
    /// # Errors
    /// An error of loading, or `WrongType` if the module is registered in `runtime` with other
    /// literals.
    pub fn register<'r>(&self, runtime: &'r Runtime, literals: &[u8]) -> Result<&'r [Word]> {
        let (number, loaded) = (self.number()?, runtime.load_literals(literals)?);
        let (address, len) = (loaded.as_words().as_ptr().expose_provenance(), loaded.len());
        {
            let mut modules = locked(runtime.0.modules.0.write());
            if !modules.contains_key(&number) {
                let entry = Bytes(hashed::<[usize; 3]>());
                runtime.0.overhead.paying(entry, || modules.try_reserve(1).map_err(no_room))?;
            }
            if *modules.entry(number).or_insert((address, len)) != (address, len) {
                return Err(Error::expected("the literals that this module was registered with"));
            }
        }
        if self.constants.compare_exchange(0, address, Relaxed, Relaxed).is_ok() {
            self.owner.store(runtime.0.id, Release);
        }
        self.constants(runtime)
    }

    /// The module's constants in `runtime`.
    ///
    /// # Errors
    /// `WrongOwner` if `runtime` has not registered the module.
    pub fn constants<'r>(&self, runtime: &'r Runtime) -> Result<&'r [Word]> {
        let found = locked(runtime.0.modules.0.read()).get(&self.number.load(Relaxed)).copied();
        let (address, len) = found.ok_or(Error::WrongOwner)?;
        // SAFETY: these were the words of literals of this runtime, which stay while it lives.
        Ok(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), len) })
    }

    fn number(&self) -> Result<usize> {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        if self.number.load(Relaxed) == 0 {
            let fresh = NEXT.fetch_update(Relaxed, Relaxed, |number| number.checked_add(1));
            let fresh = fresh.map_err(|last| Limit::Identifiers.exceeded(last, last - 1))?;
            // Losing the race is as good: the cache has a number.
            let _ = self.number.compare_exchange(0, fresh, Relaxed, Relaxed);
        }
        Ok(self.number.load(Relaxed))
    }
}
