//! Keeping an object or a string across what may move it, and objects that a heap cannot take.

fn object_across_a_collection() {
    let mut heap = slot_arena::Heap::new().unwrap();
    let handle = heap.alloc(1).unwrap();
    let object = heap.get(handle).unwrap();
    heap.safepoint(&());
    assert_eq!(*object, 1);
}

fn object_across_an_allocation() {
    let mut heap = slot_arena::Heap::new().unwrap();
    let handle = heap.alloc(1).unwrap();
    let object = heap.get(handle).unwrap();
    heap.alloc(2).unwrap();
    assert_eq!(*object, 1);
}

fn borrowed_data() {
    let mut heap = slot_arena::Heap::new().unwrap();
    let text = String::from("short-lived");
    heap.alloc(text.as_str()).unwrap();
}

fn rc_in_a_heap_that_changes_threads() {
    struct Counted(std::rc::Rc<u8>);
    slot_arena::impl_trace!(struct Counted(_));
    slot_arena::Heap::new().unwrap().alloc(Counted(1.into())).unwrap();
}

fn rc_admitted_by_force() {
    struct Counted(std::rc::Rc<u8>);
    impl slot_arena::Admits<Counted> for slot_arena::Sendable {}
}

fn handle_of_another_type() {
    let mut heap = slot_arena::Heap::new().unwrap();
    let handle = heap.alloc(1u8).unwrap();
    heap.get::<u64>(handle).unwrap();
}

fn untraced_variant() {
    enum Value { Nil, Text(slot_arena::Handle<String>) }
    slot_arena::impl_trace!(enum Value { Nil });
}

fn untraced_field() {
    struct Pair(u8, slot_arena::Handle<String>);
    slot_arena::impl_trace!(struct Pair(first));
}

fn slice_across_a_collection() {
    let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
    let string = pool.string("moves").unwrap();
    let bytes = pool.bytes(string).unwrap();
    pool.safepoint(&string);
    assert_eq!(bytes, b"moves");
}

fn slice_across_a_write() {
    let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
    let string = pool.string("moves").unwrap();
    let bytes = pool.bytes(string).unwrap();
    pool.append(string, bytes).unwrap();
}

fn write_after_sharing() {
    let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
    let string = pool.string("shared").unwrap();
    let bytes = pool.bytes_mut(string).unwrap();
    pool.copy(string).unwrap();
    bytes[0] = 0;
}

fn slice_outlives_its_pool() {
    let mut pool = byte_pool::Pool::new(Default::default()).unwrap();
    let string = pool.constant("ends with the pool").unwrap();
    let bytes = pool.bytes(string).unwrap();
    drop(pool);
    assert!(!bytes.is_empty());
}

fn main() {}
