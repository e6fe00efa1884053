//! Random programs, and the text form.

use term_codegen::{Compile, EngineOptions};

use crate::random::{self, Program, bytes_of};

/// The numbers of so many programs. `TERMHEAP_SEED` and `TERMHEAP_TIMES` choose others, and more.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text: String| text.parse::<u64>().unwrap());
    let first = setting("TERMHEAP_SEED").unwrap_or(0).wrapping_mul(1 << 20) % (1 << 60);
    first
        ..first
            + if cfg!(termheap_slow) { count.div_ceil(5) } else { count }
                * setting("TERMHEAP_TIMES").unwrap_or(1)
}

fn most_end(seeds: std::ops::Range<u64>, compile: Compile) {
    let ended =
        seeds.clone().filter(|&seed| random::check(&bytes_of(seed), compile, |_| {})).count();
    assert!(2 * ended >= seeds.count(), "only {ended} programs ended");
}

#[test]
fn the_passes_change_no_result() {
    most_end(seeds(30), Compile::Never);
}

#[test]
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn native_code_changes_no_result() {
    most_end(seeds(8), Compile::AtFirstCall);
}

#[test]
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn a_hot_loop_leaves_the_evaluator_and_calls_cold_functions() {
    let text = "
        function @main/1
        b0(v0):
          jump b1(v0)
        b1(v1):
          v2 = leaf @is_native/0
          exact_ne v2, `3` else b2
          v3 = tuple v0
          jump b1(v3)
        b2:
          v4 = call @cold/1 v1
          return v4
        function @cold/1
        b0(v0):
          v1 = tuple v0
          return v1";
    let program = crate::support::Program::new(
        EngineOptions::default().quantum(20).compile(Compile::WhenHot(50)),
        Default::default(),
    );
    let (main, turns) =
        (program.engine.declare("main", 1).unwrap(), std::sync::atomic::AtomicU16::new(0));
    let is_native = program.engine.host("is_native", 0, move |call, _| {
        // The loop goes on for some quanta after it has been compiled.
        let step = call.engine().is_compiled(main).into();
        std::thread::yield_now();
        Ok((turns.fetch_add(step, std::sync::atomic::Ordering::Relaxed) / 20).into())
    });
    is_native.unwrap();
    let mut program = program.with(text);
    assert_eq!(program.call("main", "[[a]]"), "{{[a]}}");
    assert!(!program.engine.is_compiled(program.id("cold")));
}

#[test]
fn a_program_prints_as_text_that_reads_back_as_itself() {
    for bytes in seeds(10).map(bytes_of) {
        let mut program =
            Program::new(&bytes, EngineOptions::default().compile(Compile::Never)).unwrap();
        let print = |program: &Program| {
            program.functions.iter().map(|function| function.to_string()).collect::<String>()
        };
        let text = print(&program);
        program.functions = program.engine.parse(&text).unwrap();
        assert_eq!(print(&program), text);
        if let Some(expected) = random::reference(&bytes) {
            assert_eq!(program.run(None, u64::MAX).unwrap(), Some(expected));
        }
    }
}

#[test]
fn names_and_constants_of_any_spelling_read_back() {
    let engine = crate::support::Program::new(Default::default(), Default::default()).engine;
    let function = engine.declare("a \"b\"\n\\`é\u{1b};", 0).unwrap();
    let mut b = engine.builder(function).unwrap();
    let (atom, float) = (b.atom(engine.runtime().atom("`;\n").unwrap()), b.float(-1e-300));
    let boxed = b.box_number(float);
    let pair = b.tuple(&[atom, boxed]);
    b.ret(pair);
    let text = b.finish().unwrap().to_string();
    let read = engine.parse(&text).unwrap().remove(0);
    assert_eq!((read.id(), read.to_string(), text.lines().count()), (function, text.clone(), 5));
}
