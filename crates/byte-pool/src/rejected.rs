//! Programs that must not compile.
//!
//! A slice held across a collection:
//! ```compile_fail,E0502
//! let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
//! let string = pool.string("moves").unwrap();
//! let bytes = pool.bytes(string).unwrap();
//! pool.safepoint(&string);
//! assert_eq!(bytes, b"moves");
//! ```
//!
//! A slice held across a write, which may move the body:
//! ```compile_fail,E0502
//! let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
//! let string = pool.string("moves").unwrap();
//! let bytes = pool.bytes(string).unwrap();
//! pool.append(string, bytes).unwrap();
//! ```
//!
//! A write through a slice that was taken before the body became shared:
//! ```compile_fail,E0499
//! let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
//! let string = pool.string("shared").unwrap();
//! let bytes = pool.bytes_mut(string).unwrap();
//! pool.copy(string).unwrap();
//! bytes[0] = 0;
//! ```
//!
//! A slice that outlives its pool:
//! ```compile_fail,E0505
//! let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
//! let string = pool.constant("ends with the pool").unwrap();
//! let bytes = pool.bytes(string).unwrap();
//! drop(pool);
//! assert!(!bytes.is_empty());
//! ```
