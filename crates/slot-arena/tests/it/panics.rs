//! Hosts whose `Trace` or `Drop` misbehaves.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use slot_arena::{AllocError, Error, Handle, Heap, Local, Options, Trace, Tracer, impl_trace};

/// Panics without printing.
fn fail() -> ! {
    resume_unwind(Box::new("the host's panic"))
}

fn panics<R>(work: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err_and(|panic| panic.is::<&str>())
}

/// Counts down a shared fuse at each `trace` and `owned_bytes`.
struct Fused(Rc<Cell<u32>>, Vec<Handle<Fused>>);

impl Fused {
    fn burn(&self) {
        if self.0.replace(self.0.get().wrapping_sub(1)) == 0 {
            fail();
        }
    }
}

impl Trace for Fused {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.burn();
        self.1.trace(tracer);
    }

    fn owned_bytes(&self) -> usize {
        self.burn();
        100
    }
}

#[test]
fn a_panic_at_any_step_of_marking_frees_nothing_and_leaves_no_marks() {
    for step in 0..20 {
        let fuse = Rc::new(Cell::new(u32::MAX));
        let mut heap = Heap::local(Options::new()).unwrap();
        let mut nodes = Vec::new();
        for _ in 0..12 {
            nodes.push(heap.alloc(Fused(fuse.clone(), nodes.clone())).unwrap());
        }
        let before = heap.stats();
        fuse.set(step);
        assert!(panics(|| heap.collect(&nodes[9])));
        fuse.set(0);
        assert!(panics(|| heap.alloc(Fused(fuse.clone(), vec![]))));
        assert_eq!(heap.stats(), before);
        assert_eq!(heap.account().used_bytes(), before.charged_bytes);
        assert!(nodes.iter().all(|&node| heap.contains(node)));

        assert_eq!(heap.collect(&nodes[4]).live_objects, 5);
        assert_eq!(Rc::strong_count(&fuse), 6);
    }
}

struct Bomb {
    armed: bool,
    drops: Rc<Cell<usize>>,
    buffer: Vec<u8>,
}
impl_trace!(struct Bomb { buffer, .. });

impl Drop for Bomb {
    fn drop(&mut self) {
        self.drops.set(self.drops.get() + 1);
        if self.armed {
            fail();
        }
    }
}

fn bombs(armed: bool) -> (Heap<Local>, Vec<Handle<Bomb>>, Rc<Cell<usize>>) {
    let drops = Rc::new(Cell::new(0));
    let mut heap = Heap::local(Options::new()).unwrap();
    let bomb = |n| Bomb { armed: armed && n % 7 == 3, drops: drops.clone(), buffer: vec![0; 50] };
    let handles = (0..200).map(|n| heap.alloc(bomb(n)).unwrap()).collect();
    heap.alloc("an arena that is swept later").unwrap();
    (heap, handles, drops)
}

#[test]
fn panics_in_drop_leave_the_heap_as_if_there_were_none() {
    let (mut heap, handles, drops) = bombs(true);
    let (mut calm, calm_handles, _) = bombs(false);
    assert!(panics(|| heap.collect(&handles[..3])));
    calm.collect(&calm_handles[..3]);

    assert_eq!(drops.get(), 197);
    let figures = |heap: &Heap<Local>| {
        (heap.stats().objects, heap.stats().bytes, heap.account().used_bytes())
    };
    assert_eq!(figures(&heap), figures(&calm));
    assert!(handles[3..].iter().all(|&bomb| heap.get(bomb).err() == Some(Error::InvalidHandle)));
    let new = heap.alloc(Bomb { armed: false, drops: drops.clone(), buffer: vec![] }).unwrap();
    assert_eq!(heap.collect(&new).freed_objects, 3);
}

#[test]
fn a_heap_drops_all_its_objects_although_several_panic() {
    for while_unwinding in [false, true] {
        let (heap, _, drops) = bombs(true);
        let account = heap.account().clone();
        assert!(panics(move || {
            let _owned = heap;
            if while_unwinding {
                fail();
            }
        }));
        assert_eq!((drops.get(), account.used_bytes()), (200, 0));
    }
}

#[test]
fn a_drop_cannot_read_its_dead_neighbour() {
    type Shared = Rc<RefCell<Heap<Local>>>;
    struct Nosy(Option<Handle<Nosy>>, Shared, Rc<RefCell<Vec<Handle<Nosy>>>>);
    impl_trace!(struct Nosy(neighbour, ..));
    impl Drop for Nosy {
        fn drop(&mut self) {
            assert!(self.1.try_borrow().is_err(), "the heap is out of reach while it collects");
            self.2.borrow_mut().extend(self.0);
        }
    }

    let shared: Shared = Rc::new(Heap::local(Options::new()).unwrap().into());
    let smuggled = Rc::new(RefCell::new(Vec::new()));
    let mut heap = shared.borrow_mut();
    let first = heap.alloc(Nosy(None, shared.clone(), smuggled.clone())).unwrap();
    let second = heap.alloc(Nosy(Some(first), shared.clone(), smuggled.clone())).unwrap();
    heap.get_mut(first).unwrap().0 = Some(second);
    heap.collect(&());
    let errors: Vec<_> = smuggled.borrow().iter().map(|&dead| heap.get(dead).err()).collect();
    assert_eq!(errors, [Some(Error::InvalidHandle); 2]);
}

#[test]
fn a_wrong_trace_only_loses_objects() {
    struct Liar(Handle<String>, usize);
    impl Trace for Liar {
        fn trace(&self, _: &mut Tracer<'_>) {}

        fn owned_bytes(&self) -> usize {
            self.1
        }
    }

    let mut heap = Heap::new().unwrap();
    let text = heap.alloc(String::from("forgotten")).unwrap();
    let refused = Err(Error::Alloc(AllocError::OutOfMemory));
    assert_eq!(heap.alloc(Liar(text, usize::MAX)), refused);
    let liars = [(); 3].map(|()| heap.alloc(Liar(text, 0)).unwrap());
    heap.iter_mut::<Liar>().for_each(|(_, liar)| liar.1 = usize::MAX);
    assert_eq!(heap.collect(&liars).live_objects, 3);
    assert_eq!(heap.get(heap.get(liars[0]).unwrap().0), Err(Error::InvalidHandle));

    assert_eq!(heap.collect(&()).live_bytes, 0);
    let account = heap.account().clone();
    drop(heap);
    assert_eq!(account.used_bytes(), 0);
}
