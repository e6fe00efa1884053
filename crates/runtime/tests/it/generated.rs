//! The `raw` layer, used as generated code uses it.

use runtime::raw::{self, Context, FrameDescriptor, FrameState, LiteralCache, Word};
use runtime::{Error, Limit, Process, ProcessOptions, Result, Runtime, RuntimeOptions, Stress};
use term_abi::layout::literal_cache;
use term_abi::literal::{Op, Writer};
use term_abi::{Kind, REGISTERS, Width, word};

use crate::support::{in_every_mode, with_runtime};

/// A process driven through its frame state alone. The tests keep the rules of `raw`, but for those
/// that break one where admission or stress mode is bound to notice first.
struct Machine {
    process: Process,
    context: Context,
}

const fn frame(terms: u16, raw: u16) -> FrameDescriptor {
    FrameDescriptor { terms, raw }
}

impl Machine {
    fn new(mut process: Process) -> Machine {
        Machine { context: raw::context(&mut process), process }
    }

    fn state(&mut self) -> &mut FrameState {
        // SAFETY: the process is alive, and borrowed with the machine.
        unsafe { self.context.as_mut() }
    }

    fn slot(&mut self, index: usize) -> &mut Word {
        // SAFETY: the tests name slots of the newest frame.
        unsafe { &mut *self.state().stack_top.add(1 + index) }
    }

    fn room(&mut self) -> usize {
        (self.state().heap_limit.addr() - self.state().heap_top.addr()) / word::BYTES
    }

    fn cell(&mut self, words: &[Word]) -> Result<*mut Word> {
        // SAFETY: the words are a whole cell, and are written where there is room for them.
        unsafe {
            let mut cell = self.state().heap_top;
            if self.room() >= words.len() {
                self.state().heap_top = cell.add(words.len());
            } else {
                cell = raw::enter(self.context, |it| raw::allocate(it, words.len()))?.as_ptr();
            }
            cell.copy_from(words.as_ptr(), words.len());
            Ok(cell)
        }
    }

    fn pair(&mut self, left: Word, right: Word) -> Result<Word> {
        Ok(word::boxed(self.cell(&[word::header(Kind::Tuple, 2), left, right])?))
    }

    fn enter(&mut self, live: usize, frame: FrameDescriptor) -> Result<()> {
        // SAFETY: see the type.
        unsafe { raw::enter_function(self.context, live, frame) }
    }

    fn tail_call(&mut self, live: usize, frame: FrameDescriptor) -> Result<()> {
        // SAFETY: see the type.
        unsafe { raw::tail_call(self.context, live, frame) }
    }

    fn leave(&mut self, live: usize) -> Result<()> {
        // SAFETY: see the type.
        unsafe { raw::leave_function(self.context, live) }
    }

    fn loop_head(&mut self, live: usize) -> Result<()> {
        // SAFETY: see the type.
        unsafe { raw::loop_head(self.context, live) }
    }

    fn show(&mut self, word: Word) -> Result<String> {
        self.process.enter(|scope| Ok(scope.admit(word)?.to_string()))
    }

    fn collections(&self) -> u64 {
        let stats = self.process.stats().heap;
        stats.minor_collections + stats.full_collections
    }

    /// A full tree over the leaf in the first register.
    fn tree(&mut self, depth: usize) -> Result<Word> {
        self.enter(1, frame(1, 1))?;
        let mut tree = self.state().x[0];
        if depth > 0 {
            // The raw slot looks like a pointer, and must never be followed.
            (*self.slot(0), *self.slot(1)) = (tree, word::TAG_BOXED);
            let left = self.tree(depth - 1)?;
            self.state().x[0] = std::mem::replace(self.slot(0), left);
            let right = self.tree(depth - 1)?;
            let left = *self.slot(0);
            assert_eq!(*self.slot(1), word::TAG_BOXED);
            tree = self.pair(left, right)?;
        }
        self.leave(0).map(|()| tree)
    }
}

fn stressed(test: impl FnOnce(Machine) -> Result<()>) {
    let options = RuntimeOptions::default().process(ProcessOptions::default().stress(Stress::Full));
    with_runtime(options, |runtime| test(Machine::new(runtime.spawn()?)));
}

#[test]
fn a_recursion_that_allocates_inline_survives_every_kind_of_collection() {
    in_every_mode(|runtime| {
        let mut machine = Machine::new(runtime.spawn()?);
        machine.state().x[0] = machine.pair(word::small(1), word::OK)?;
        let tree = machine.tree(7)?;
        let expected = (0..7).fold("{1,ok}".to_owned(), |tree, _| format!("{{{tree},{tree}}}"));
        assert_eq!(machine.show(tree)?, expected);
        assert!(machine.collections() > 0 && machine.process.stats().stack_words == 0);
        machine.process.verify()
    });
}

#[test]
fn tail_calls_run_in_one_frame_which_keeps_nothing_alive() {
    stressed(|mut machine| {
        machine.enter(0, frame(1, 0))?;
        for step in 0..100 {
            *machine.slot(0) = machine.pair(word::NIL, word::NIL)?;
            machine.state().x[0] = machine.pair(word::small(step), word::NIL)?;
            machine.tail_call(1, frame(2, 1))?;
            assert_eq!([0, 1, 2].map(|slot| *machine.slot(slot)), [word::NIL, word::NIL, 0]);
            let stats = machine.process.stats();
            assert_eq!((stats.stack_words, stats.heap.used_words), (4, 3));
        }
        let argument = machine.state().x[0];
        assert_eq!(machine.show(argument)?, "{99,[]}");
        Ok(())
    });
}

#[test]
fn only_entries_and_loop_heads_collect() {
    stressed(|mut machine| {
        machine.state().x[0] = machine.pair(word::NIL, word::NIL)?;
        machine.enter(1, frame(0, 0))?;
        machine.loop_head(1)?;
        assert_eq!(machine.collections(), 2);
        for _ in 0..500 {
            machine.pair(word::NIL, word::NIL)?;
        }
        machine.leave(1)?;
        assert_eq!(machine.collections(), 2);
        Ok(())
    });
}

#[test]
fn a_wrong_count_or_a_missing_frame_changes_nothing() {
    stressed(|mut machine| {
        assert_eq!(machine.leave(1), Err(Error::WrongFrame));
        assert_eq!(machine.tail_call(1, frame(0, 0)), Err(Error::WrongFrame));
        machine.enter(0, frame(2, 0))?;
        let too_many = Err(Error::OutOfRange { index: REGISTERS, len: REGISTERS });
        assert_eq!(machine.tail_call(REGISTERS + 1, frame(0, 0)), too_many);
        assert_eq!(machine.enter(REGISTERS + 1, frame(0, 0)), too_many);
        assert_eq!((machine.state().live, machine.process.stats().stack_words), (0, 3));
        Ok(())
    });
}

#[test]
fn stress_mode_catches_a_word_that_was_not_reloaded() {
    stressed(|mut machine| {
        let stale = machine.pair(word::NIL, word::NIL)?;
        machine.state().x[0] = stale;
        machine.loop_head(1)?;
        machine.state().x[0] = machine.pair(stale, word::NIL)?;
        assert!(matches!(machine.loop_head(1), Err(Error::CorruptHeap(_))));
        Ok(())
    });
}

#[test]
fn a_nearly_full_block_gives_way_to_the_newest_fragment() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut machine =
            Machine::new(runtime.spawn_with(runtime.process_options().min_heap_words(233))?);
        assert_eq!(machine.room(), 0);
        while machine.pair(word::NIL, word::NIL).map(|_| machine.room())? >= 3 {}
        assert_eq!(
            (machine.process.stats().heap.fragments, machine.state().collection_wanted),
            (0, 0)
        );
        machine.pair(word::NIL, word::NIL)?;
        assert_eq!((machine.room(), machine.process.stats().heap.fragments), (230, 1));
        assert_ne!(machine.state().collection_wanted, 0);
        machine.pair(word::NIL, word::NIL)?;
        assert_eq!(machine.process.stats().heap.used_words, 231 + 6);
        machine.process.verify()
    });
}

#[test]
fn floats_closures_and_records_are_built_from_words() {
    in_every_mode(|runtime| {
        let (module, name) = (runtime.atom("m")?, runtime.atom("f")?);
        let code = raw::fun_word(runtime.define_fun(module, name, 0, 1, 77)?);
        let shape = raw::record_word(runtime.define_record(module, name, false, &[name])?);
        let mut machine = Machine::new(runtime.spawn()?);
        let mut float = vec![word::header(Kind::Float, Width::HOST.words_for(8))];
        float.extend(1.5f64.to_ne_bytes().as_chunks().0.iter().map(|it| Word::from_ne_bytes(*it)));
        let float = word::boxed(machine.cell(&float)?);
        let closure = machine.cell(&[word::header(Kind::FunClosure, 2), code, float])?;
        machine.state().x[0] = word::boxed(closure);
        machine.loop_head(1)?;
        // SAFETY: the words are definitions of this runtime, and 0 is always refused.
        machine.process.enter(|scope| unsafe {
            let float = scope.float(1.5)?;
            assert_eq!(scope.registers().get(0)?, raw::fun(scope, code, &[float])?);
            assert_eq!(raw::record(scope, shape, &[float])?.to_string(), "#m:f{f = 1.5}");
            assert!(matches!(raw::fun(scope, 0, &[]), Err(Error::CorruptHeap(_))));
            assert_eq!(*std::ptr::with_exposed_provenance::<u64>(code), 77);
            Ok(())
        })
    });
}

#[test]
fn exhaustion_unwinds_to_the_bottom_frame_and_the_process_goes_on() {
    let options = ProcessOptions::default();
    let cases = [
        (options.max_heap_bytes(1 << 15), Limit::Heap),
        (options.max_stack_bytes(128), Limit::Stack),
    ];
    for (options, expected) in cases {
        with_runtime(RuntimeOptions::default().process(options), |runtime| {
            let mut machine = Machine::new(runtime.spawn()?);
            machine.enter(0, frame(1, 0))?;
            *machine.slot(0) = machine.pair(word::OK, word::NIL)?;
            let bottom = machine.process.enter(|scope| scope.stack().mark());
            (machine.state().x[0], machine.state().failure) = (word::NIL, word::ERROR);
            let error = machine.tree(20).unwrap_err();
            assert!(matches!(error, Error::LimitExceeded { limit, .. } if limit == expected));

            machine.process.enter(|scope| raw::unwind(scope, bottom));
            assert_eq!((machine.state().failure, machine.state().live), (0, 0));
            machine.loop_head(0)?;
            let (stats, kept) = (machine.process.stats(), *machine.slot(0));
            assert_eq!((stats.stack_words, stats.heap.used_words), (2, 3));
            assert_eq!(machine.show(kept)?, "{ok,[]}");
            machine.state().x[0] = kept;
            machine.tree(2).map(drop)
        });
    }
}

fn encoded(atom: &str) -> Vec<u8> {
    let mut writer = Writer::new();
    [Op::Atom(atom), Op::Tuple(1)].into_iter().for_each(|op| writer.push(op).unwrap());
    writer.finish().unwrap()
}

#[test]
fn the_first_runtime_claims_a_literal_cache_and_others_use_the_service() -> Result<()> {
    let cache = LiteralCache::new();
    // SAFETY: the cache is that many words, and no other thread has it.
    let inline = || unsafe { (&raw const cache).cast::<[Word; literal_cache::WORDS]>().read() };
    let [first, second] = [(); 2].map(|()| Runtime::new(RuntimeOptions::default()).unwrap());
    assert!(matches!(cache.register(&second, b"junk"), Err(Error::BadLiterals(_))));
    assert_eq!(inline()[literal_cache::OWNER], 0);

    let address = cache.register(&first, &encoded("hello"))?.as_ptr().addr();
    let owner = Machine::new(first.spawn()?).state().runtime_id;
    assert_eq!(cache.constants(&second), Err(Error::WrongOwner));
    drop(first);
    let constants = cache.register(&second, &encoded("hello"))?;
    assert_eq!(
        [literal_cache::OWNER, literal_cache::CONSTANTS].map(|at| inline()[at]),
        [owner, address]
    );

    let mut machine = Machine::new(second.spawn()?);
    assert_ne!(machine.state().runtime_id, owner);
    assert_eq!(machine.show(constants[0])?, "{hello}");
    assert!(matches!(cache.register(&second, &encoded("other")), Err(Error::WrongType { .. })));
    assert_eq!(cache.constants(&second)?, constants);
    assert_eq!(LiteralCache::new().constants(&second), Err(Error::WrongOwner));
    Ok(())
}
