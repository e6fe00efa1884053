//! The evaluator's loop.

use std::cmp::Ordering;
use std::mem::transmute;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::raw;
use term_abi::layout::{float, native_record};
use term_abi::word::{self, BYTES, TAG_BOXED, TAG_LIST, TAG_SMALL};
use term_abi::{FrameDescriptor, Kind, Word};

use super::opcode::Opcode;
use super::operators::{on_floats, on_ints, on_smalls};
use crate::engine::entry::{Entry, Point, address};
use crate::form::WIDE;
use crate::form::test::Test;
use crate::run::driver::Next;
use crate::run::machine::Machine;
use crate::run::service::{FAILED, Host, Request};

/// Runs encoded functions from `start`, until something needs the driver.
///
/// # Safety
/// `start` is the beginning of a function of the machine's engine, with its arguments in the registers;
/// or a way on from one of its resume points, whose frame has just been popped. The stack has room for
/// that function's frames.
pub(crate) unsafe fn evaluate<'r>(machine: &mut Machine<'r>, start: usize) -> Next<'r> {
    #[allow(unused_assignments, reason = "the last operand before leaving moves the cursor too")]
    // SAFETY: the encoder wrote each operand that is read here, in the form that `Opcode` gives, and
    // each address in one is of something that the engine keeps. The verifier has typed each register,
    // and the passes have reloaded each term since the last collection. So a cell is read only after a
    // test of its tag and size, or where the front end has vouched for it. The stack is written only
    // within the room that was checked as the function began, and the heap only below its limit.
    unsafe {
        let mut pc = with_exposed_provenance::<u16>(start);
        let mut top = machine.r.stack_top;
        // What takes the machine borrows the registers, so this is made anew after each such call.
        let mut x = machine.r.x.as_mut_ptr();
        let load = |address: usize| *with_exposed_provenance::<Word>(address);
        let store =
            |address: usize, word: Word| *with_exposed_provenance_mut::<Word>(address) = word;
        let header =
            |term: Word| if word::is_boxed(term) { load(term - TAG_BOXED) } else { word::NIL };

        macro_rules! next {
            ($ty:ty) => {{
                let operand = pc.cast::<$ty>().read_unaligned();
                pc = pc.byte_add(size_of::<$ty>());
                operand
            }};
        }
        macro_rules! register {
            () => {
                x.add(usize::from(next!(u16)))
            };
        }
        macro_rules! wide {
            ($ty:ty) => {
                register!().cast::<$ty>().read_unaligned()
            };
        }
        macro_rules! at {
            ($ty:ty) => {
                &*with_exposed_provenance::<$ty>(next!(usize))
            };
        }
        // Reads a target, and goes there unless the condition holds.
        macro_rules! unless {
            ($holds:expr) => {{
                let holds = $holds;
                let distance = next!(i32);
                if !holds {
                    pc = pc.offset(distance as isize);
                    continue;
                }
            }};
        }
        macro_rules! result_or_slow {
            ($d:expr, $result:expr) => {{
                let result: Option<_> = $result;
                unless!(result.is_some());
                $d.write_unaligned(result.unwrap_or_default());
            }};
        }
        macro_rules! leave {
            ($next:expr) => {{
                machine.r.stack_top = top;
                return $next;
            }};
        }
        macro_rules! nonzero {
            ($word:expr) => {{
                let word = $word;
                x = machine.r.x.as_mut_ptr();
                if word == 0 {
                    leave!(Next::Halt);
                }
                word
            }};
        }
        macro_rules! allocate {
            ($words:expr) => {{
                let (cell, words) = (machine.r.heap_top, $words);
                if machine.r.heap_limit - cell >= words * BYTES {
                    machine.r.heap_top = cell + words * BYTES;
                    cell
                } else {
                    nonzero!(machine.allocate(words))
                }
            }};
        }
        macro_rules! push {
            () => {{
                let point = at!(Point);
                top -= point.frame_bytes;
                store(top, point.descriptor);
                store(
                    top + (1 + usize::from(FrameDescriptor::from_word(point.descriptor).terms))
                        * BYTES,
                    address(point),
                );
            }};
        }
        macro_rules! enter {
            ($entry:expr) => {{
                let entry: &Entry = $entry;
                let start = entry.start.load(Acquire);
                if start == 0
                    || machine.r.fuel <= 0
                    || top - machine.r.stack_limit < entry.stack_bytes.load(Relaxed)
                {
                    leave!(Next::Call(entry));
                }
                machine.r.fuel -= 1;
                pc = with_exposed_provenance(start);
            }};
        }
        macro_rules! enter_fun {
            () => {{
                let count = usize::from(next!(u16));
                let fun = *x.add(count);
                let Some(entry) = machine.unpack(fun, count) else {
                    leave!(Next::CallFun { fun, count })
                };
                x = machine.r.x.as_mut_ptr();
                enter!(entry);
            }};
        }
        macro_rules! give_back {
            ($may_go_on:expr) => {{
                let result = *register!();
                let terms = usize::from(FrameDescriptor::from_word(load(top)).terms);
                let point = &*with_exposed_provenance::<Point>(load(top + (1 + terms) * BYTES));
                let resume = point.resume.load(Relaxed);
                if resume == 0 || !$may_go_on {
                    *x = result;
                    leave!(Next::Return);
                }
                (top, pc) = (top + point.frame_bytes, with_exposed_provenance(resume));
                *x.add(usize::from(point.result)) = result;
            }};
        }
        let holds = |mask: u16, order: Ordering| mask >> (order as i32 + 1) & 1 != 0;

        // Does the work of each opcode that is named, in turn.
        macro_rules! run {
            (Move) => { register!().write(*register!()) };
            (Spill) => { store(top - next!(u32) as usize, *register!()) };
            (Reload) => { *register!() = load(top - next!(u32) as usize) };
            (Load) => { register!().write(load((*register!()).wrapping_add_signed(next!(i32) as isize))) };
            (HasTag) => { unless!(*register!() as u16 & next!(u16) == next!(u16)) };
            (HasHeader) => { unless!(header(*register!()) == next!(Word)) };
            (Same) => { unless!(*register!() == next!(Word)) };
            (Call) => {{
                push!();
                let entry = at!(Entry);
                *x = *register!();
                enter!(entry);
            }};
            ($first:tt $($rest:tt)+) => {{ run!($first); run!($($rest)+) }};
        }
        macro_rules! compare {
            ($b:expr) => {{
                let (a, b, mask) = (*register!(), $b, next!(u16));
                let are_small = word::is_small(a & b);
                unless!(!are_small || holds(mask, (a as isize).cmp(&(b as isize))));
                unless!(are_small);
            }};
        }

        loop {
            match transmute::<u16, Opcode>(next!(u16)) {
                Opcode::Set => register!().write(next!(Word)),
                Opcode::Move => run!(Move),
                Opcode::Spill => run!(Spill),
                Opcode::Reload => run!(Reload),
                Opcode::Move2 => run!(Move Move),
                Opcode::Move3 => run!(Move Move Move),
                Opcode::Spill2 => run!(Spill Spill),
                Opcode::Spill3 => run!(Spill Spill Spill),
                Opcode::Reload2 => run!(Reload Reload),
                Opcode::Reload3 => run!(Reload Reload Reload),
                Opcode::Load2 => run!(Load Load),
                Opcode::Load3 => run!(Load Load Load),
                Opcode::HasTagLoad => run!(HasTag Load),
                Opcode::HasTagLoad2 => run!(HasTag Load Load),
                Opcode::HasHeaderLoad => run!(HasHeader Load),
                Opcode::HasHeaderLoadSame => run!(HasHeader Load Same),
                Opcode::MoveCall => run!(Move Call),
                Opcode::SpillCall => run!(Spill Call),
                Opcode::Caught => register!().write(machine.r.caught[usize::from(next!(u16))]),
                Opcode::Owned => {
                    let (d, flag, source, result) =
                        (register!(), *register!(), *register!(), *register!());
                    *d = if source == result { flag } else { word::TRUE };
                }
                Opcode::Cons => {
                    let cell = allocate!(2);
                    let d = register!();
                    store(cell, *register!());
                    store(cell + BYTES, *register!());
                    *d = cell + TAG_LIST;
                }
                Opcode::Cell => {
                    let (d, header) = (usize::from(next!(u16)), next!(Word));
                    let cell = allocate!(1 + word::count(header));
                    store(cell, header);
                    for index in 0..word::count(header) {
                        store(cell + (1 + index) * BYTES, *register!());
                    }
                    *x.add(d) = cell + TAG_BOXED;
                }
                Opcode::Load => run!(Load),
                Opcode::Offset => register!().write((*register!()).wrapping_add(next!(Word))),

                Opcode::Jump => unless!(false),
                Opcode::HasTag => run!(HasTag),
                Opcode::HasHeader => run!(HasHeader),
                Opcode::HasDefinition => unless!(
                    load(*register!() - TAG_BOXED + native_record::DEFINITION * BYTES)
                        == next!(Word)
                ),
                Opcode::Is => {
                    let (term, test) = (*register!(), Test::from_code(next!(u32) as usize));
                    machine.put_heap();
                    x = machine.r.x.as_mut_ptr();
                    unless!(
                        machine.process.enter(
                            |scope| raw::term(scope, term).is_ok_and(|term| test.holds(term))
                        )
                    );
                }
                Opcode::Same => run!(Same),
                Opcode::Differs => unless!(*register!() != next!(Word)),
                Opcode::Compare => compare!(*register!()),
                Opcode::CompareSmall => compare!(next!(Word)),
                Opcode::Exact => {
                    let (a, b, wants_equal) = (*register!(), *register!(), next!(u16) != 0);
                    let is_plain = a == b || word::is_immediate(a) || word::is_immediate(b);
                    unless!(!is_plain || (a == b) == wants_equal);
                    unless!(is_plain);
                }
                Opcode::CompareInts => {
                    let order = wide!(i64).cmp(&wide!(i64));
                    unless!(holds(next!(u16), order));
                }
                Opcode::CompareFloats => {
                    let order = wide!(f64).partial_cmp(&wide!(f64));
                    unless!(holds(next!(u16), order.unwrap_or(Ordering::Equal)));
                }
                Opcode::Switch => {
                    let (key, mut count) = (*register!(), next!(u32) as usize);
                    let mut first = pc.byte_add(4);
                    while count > 0 {
                        let middle = first.byte_add(count / 2 * (BYTES + 4));
                        match middle.cast::<Word>().read_unaligned().cmp(&key) {
                            Ordering::Equal => (pc, count) = (middle.byte_add(BYTES), 0),
                            Ordering::Less => {
                                (first, count) = (middle.byte_add(BYTES + 4), (count - 1) / 2)
                            }
                            Ordering::Greater => count /= 2,
                        }
                    }
                    unless!(false);
                }
                Opcode::Arity => {
                    let (d, term) = (register!(), *register!());
                    let otherwise = if term == word::EMPTY_TUPLE { 0 } else { Word::MAX };
                    *d = if word::has_kind(header(term), Kind::Tuple) {
                        word::count(header(term))
                    } else {
                        otherwise
                    };
                }

                Opcode::Add => {
                    let (d, a, b) = (register!(), *register!(), *register!());
                    result_or_slow!(
                        d.cast::<isize>(),
                        (a as isize)
                            .checked_add((b ^ TAG_SMALL) as isize)
                            .filter(|_| word::is_small(a & b))
                    );
                }
                Opcode::Sub => {
                    let (d, a, b) = (register!(), *register!(), *register!());
                    result_or_slow!(
                        d.cast::<isize>(),
                        (a as isize)
                            .checked_sub((b ^ TAG_SMALL) as isize)
                            .filter(|_| word::is_small(a & b))
                    );
                }
                Opcode::AddSmall => {
                    let (d, a) = (register!(), *register!());
                    result_or_slow!(
                        d.cast::<isize>(),
                        (a as isize).checked_add(next!(isize)).filter(|_| word::is_small(a))
                    );
                }
                Opcode::Arithmetic => {
                    let d = register!();
                    result_or_slow!(d, on_smalls(*register!(), *register!(), next!(u16)));
                }
                Opcode::Int => register!().cast::<i64>().write_unaligned(on_ints(
                    wide!(i64),
                    wide!(i64),
                    next!(u16),
                )),
                Opcode::Float => {
                    let d = register!();
                    result_or_slow!(d.cast::<f64>(), on_floats(wide!(f64), wide!(f64), next!(u16)));
                }
                Opcode::ToInt => {
                    let (d, a) = (register!(), *register!());
                    result_or_slow!(
                        d.cast::<i64>(),
                        word::is_small(a).then(|| word::small_value(a) as i64)
                    );
                }
                Opcode::FromInt => {
                    let (d, term) =
                        (usize::from(next!(u16)), nonzero!(machine.box_int(wide!(i64))));
                    *x.add(d) = term;
                }
                Opcode::ToFloat => {
                    let (d, a) = (register!(), *register!());
                    let boxed =
                        || word::boxed_cell(a).add(float::VALUE).cast::<f64>().read_unaligned();
                    let small = || word::is_small(a).then(|| word::small_value(a) as f64);
                    result_or_slow!(
                        d.cast::<f64>(),
                        (header(a) == word::header(Kind::Float, WIDE)).then(boxed).or_else(small)
                    );
                }
                Opcode::LoadInt => register!()
                    .cast::<u64>()
                    .write_unaligned(load(*register!() + next!(u32) as usize) as u64),
                Opcode::Element => {
                    let (d, position, tuple) = (register!(), *register!(), *register!());
                    let index = (word::small_value(position) as usize).wrapping_sub(1);
                    let fits = word::is_small(position)
                        && word::has_kind(header(tuple), Kind::Tuple)
                        && index < word::count(header(tuple));
                    result_or_slow!(d, fits.then(|| *word::boxed_cell(tuple).add(1 + index)));
                }
                Opcode::FlatGet => {
                    let (d, key, map) = (register!(), next!(Word), *register!());
                    let entries = if word::has_kind(header(map), Kind::Map) {
                        word::count(header(map)) / 2
                    } else {
                        0
                    };
                    let found = (0..entries)
                        .map(|entry| word::boxed_cell(map).add(1 + 2 * entry))
                        .find(|&entry| *entry == key);
                    result_or_slow!(d, found.map(|entry| *entry.add(1)));
                }

                Opcode::Service => {
                    let (d, host, request) =
                        (usize::from(next!(u16)), at!(Host), Request(next!(u64)));
                    let target = pc;
                    pc = pc.byte_add(4);
                    for index in 0..request.count() {
                        machine.r.args[index] = *register!();
                    }
                    match nonzero!(host.call(machine, request)) {
                        FAILED => {
                            pc = target;
                            unless!(false);
                        }
                        result => *x.add(d) = result,
                    }
                }
                Opcode::Call => run!(Call),
                Opcode::TailCall => {
                    let entry = at!(Entry);
                    *x = *register!();
                    enter!(entry);
                }
                Opcode::CallFun => {
                    push!();
                    enter_fun!();
                }
                Opcode::TailCallFun => enter_fun!(),
                Opcode::Return => give_back!(true),
                Opcode::PollAndReturn => {
                    machine.r.fuel -= 1;
                    give_back!(machine.r.fuel >= 0);
                }
                Opcode::Poll => {
                    machine.r.fuel -= 1;
                    unless!(machine.r.fuel >= 0);
                }
                Opcode::Pause => {
                    push!();
                    *x = word::NIL;
                    leave!(Next::Return);
                }
                Opcode::Propagate => {
                    push!();
                    leave!(Next::Halt);
                }
                Opcode::NoteSlow => at!(Entry).note_slow(next!(u16).into()),
                Opcode::Count => {
                    let entry = at!(Entry);
                    machine.engine.0.compiler.iter().for_each(|compiler| compiler.count(entry));
                }
            }
        }
    }
}
