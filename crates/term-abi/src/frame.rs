//! The part of a process that generated code reads and writes, and the frames of its stack.
//!
//! Fields are only ever added at the end of [`FrameState`], and each addition raises
//! [`ABI_VERSION`].

use core::ptr::null_mut;

use memoffset::offset_of;

use crate::{Width, Word, word};

/// The version of [`FrameState`], the cell layouts and the C functions.
pub const ABI_VERSION: u32 = 1;

/// The number of registers. Further arguments go in a stack frame.
pub const REGISTERS: usize = 16;

/// The first field of a process's context. Every field is one word, or an array of words.
///
/// ```
/// use term_abi::{FrameState, Width};
///
/// assert_eq!(Width::HOST.frame_offsets().heap_top, std::mem::offset_of!(FrameState, heap_top));
/// assert_eq!(Width::W32.frame_offsets().heap_top, 4);
/// ```
#[derive(Debug)]
#[non_exhaustive]
#[repr(C)]
pub struct FrameState {
    /// The [`ABI_VERSION`] of the library that made the process.
    pub version: usize,
    /// The next free word. Write a whole cell here, then advance it.
    pub heap_top: *mut Word,
    /// The end of the words that `heap_top` may advance over.
    pub heap_limit: *mut Word,
    /// Not zero when the next safepoint has work to do.
    pub collection_wanted: usize,
    /// The [`FrameDescriptor`] of the newest frame, followed by its slots. The stack grows down.
    pub stack_top: *mut Word,
    /// The lowest address that `stack_top` may take before the stack must grow.
    pub stack_limit: *mut Word,
    /// What `stack_top` is with no frames. It points to a descriptor with no slots.
    pub stack_base: *mut Word,
    /// The payload of the failure being propagated, a term; 0 if there is none.
    pub failure: Word,
    /// A number that no other runtime in the program has had.
    pub runtime_id: usize,
    /// How many registers, from the first, hold terms.
    pub live: usize,
    /// The registers. Those from `live` up hold stale words.
    pub x: [Word; REGISTERS],
    /// What generated code names the process by when it calls a service. The C ABI keeps its handle
    /// here; otherwise it is 0, and the host's to use.
    pub handle: usize,
}

impl FrameState {
    /// The state of a process with no heap and no stack.
    pub const fn new() -> FrameState {
        FrameState {
            version: ABI_VERSION as usize,
            heap_top: null_mut(),
            heap_limit: null_mut(),
            collection_wanted: 0,
            stack_top: null_mut(),
            stack_limit: null_mut(),
            stack_base: null_mut(),
            failure: 0,
            runtime_id: 0,
            live: 0,
            x: [word::NIL; REGISTERS],
            handle: 0,
        }
    }
}

impl Default for FrameState {
    fn default() -> FrameState {
        FrameState::new()
    }
}

macro_rules! frame_offsets {
    ($($field:ident),*) => {
        /// The byte offset of each field of [`FrameState`] on a target.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct FrameOffsets {
            $(
                #[doc = concat!("Of [`FrameState::", stringify!($field), "`].")]
                pub $field: usize,
            )*
        }

        impl Width {
            /// Where the fields of [`FrameState`] are at this width.
            pub const fn frame_offsets(self) -> FrameOffsets {
                FrameOffsets {
                    $($field: offset_of!(FrameState, $field) / word::BYTES * self.bytes(),)*
                }
            }
        }
    };
}
frame_offsets!(
    version,
    heap_top,
    heap_limit,
    collection_wanted,
    stack_top,
    stack_limit,
    stack_base,
    failure,
    runtime_id,
    live,
    x,
    handle
);

const _: () = assert!(size_of::<FrameState>() == (11 + REGISTERS) * word::BYTES);

/// The first word of a stack frame. The term slots follow it, then the raw slots.
///
/// ```
/// use term_abi::FrameDescriptor;
///
/// let descriptor = FrameDescriptor { terms: 3, raw: 1 };
/// assert_eq!(descriptor.words(), 5);
/// assert_eq!(FrameDescriptor::from_word(descriptor.to_word()), descriptor);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameDescriptor {
    /// The slots that hold terms, which a collection rewrites.
    pub terms: u16,
    /// The slots that a collection never reads.
    pub raw: u16,
}

impl FrameDescriptor {
    /// The descriptor as it is stored, at either width.
    #[inline(always)]
    pub const fn to_word(self) -> Word {
        self.terms as Word | (self.raw as Word) << 16
    }

    /// The descriptor that a stored word holds.
    #[inline(always)]
    pub const fn from_word(word: Word) -> FrameDescriptor {
        FrameDescriptor { terms: word as u16, raw: (word >> 16) as u16 }
    }

    /// The size of the frame, with its descriptor.
    #[inline(always)]
    pub const fn words(self) -> usize {
        1 + self.terms as usize + self.raw as usize
    }
}
