//! Programs that must not compile.
//!
//! A reference to an object, held across a collection:
//! ```compile_fail,E0502
//! let mut heap = slot_arena::Heap::new().unwrap();
//! let handle = heap.alloc(1).unwrap();
//! let object = heap.get(handle).unwrap();
//! heap.safepoint(&());
//! assert_eq!(*object, 1);
//! ```
//!
//! The same across an allocation, which may grow the arena:
//! ```compile_fail,E0502
//! let mut heap = slot_arena::Heap::new().unwrap();
//! let handle = heap.alloc(1).unwrap();
//! let object = heap.get(handle).unwrap();
//! heap.alloc(2).unwrap();
//! assert_eq!(*object, 1);
//! ```
//!
//! Borrowed data in an object:
//! ```compile_fail,E0597
//! let mut heap = slot_arena::Heap::new().unwrap();
//! let text = String::from("short-lived");
//! heap.alloc(text.as_str()).unwrap();
//! ```
//!
//! An `Rc` in a heap that can change threads:
//! ```compile_fail,E0277
//! struct Counted(std::rc::Rc<u8>);
//! slot_arena::impl_trace!(struct Counted(_));
//! slot_arena::Heap::new().unwrap().alloc(Counted(1.into())).unwrap();
//! ```
//!
//! Admitting one by force:
//! ```compile_fail,E0277
//! struct Counted(std::rc::Rc<u8>);
//! impl slot_arena::Admits<Counted> for slot_arena::Sendable {}
//! ```
//!
//! A local heap on another thread:
//! ```compile_fail,E0277
//! let heap = slot_arena::Heap::local(Default::default()).unwrap();
//! std::thread::spawn(move || drop(heap));
//! ```
//!
//! A heap shared between threads, since its objects need not be `Sync`:
//! ```compile_fail,E0277
//! let heap = slot_arena::Heap::new().unwrap();
//! std::thread::scope(|scope| drop(scope.spawn(|| heap.stats())));
//! ```
//!
//! A handle read as another type:
//! ```compile_fail,E0308
//! let mut heap = slot_arena::Heap::new().unwrap();
//! let handle = heap.alloc(1u8).unwrap();
//! heap.get::<u64>(handle).unwrap();
//! ```
//!
//! A variant that `impl_trace!` was not told of:
//! ```compile_fail,E0004
//! enum Value { Nil, Text(slot_arena::Handle<String>) }
//! slot_arena::impl_trace!(enum Value { Nil });
//! ```
//!
//! A field that it was not told of:
//! ```compile_fail,E0023
//! struct Pair(u8, slot_arena::Handle<String>);
//! slot_arena::impl_trace!(struct Pair(first));
//! ```
