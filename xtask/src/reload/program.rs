//! A loop down a list with a safepoint at its head, in LLVM IR, as a compiler would emit it.

use term_abi::layout::cons;
use term_abi::{Width, word};

/// The term slot that holds the list. It is far enough into the frame that its offset is not that
/// of a field of the context or of a spilled register.
const SLOT: usize = 50;

/// How the loop gets its list back after the safepoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variant {
    /// From the frame that the context points to. This follows the rule.
    Reloads,
    /// It goes on with the word that it had before.
    KeepsRegister,
    /// From a frame on the machine's stack, which the safepoint has no way to reach.
    HidesFrame,
}

/// The bytes from a frame's descriptor to the slot.
pub(super) fn slot_offset(width: Width) -> usize {
    (1 + SLOT) * width.bytes()
}

/// The module. Its pointers are typed, which old and new versions of LLVM both read.
pub(super) fn text(triple: &str, width: Width, variant: Variant) -> String {
    let w = format!("i{}", width.bits());
    let offsets = width.frame_offsets();
    let address = |name: &str, base: &str, offset: usize, of: &str| {
        format!(
            "%{name}.byte = getelementptr i8, i8* %{base}, {w} {offset}
  %{name} = bitcast i8* %{name}.byte to {of}*"
        )
    };
    let slot = |name: &str| match variant {
        Variant::HidesFrame => address(name, "hidden", slot_offset(width), &w),
        Variant::Reloads | Variant::KeepsRegister => format!(
            "{}\n  %{name}.frame = load i8*, i8** %{name}.top\n  {}",
            address(&format!("{name}.top"), "context", offsets.stack_top, "i8*"),
            address(name, &format!("{name}.frame"), slot_offset(width), &w),
        ),
    };
    let (before, after) = (slot("before"), slot("after"));
    let wanted = address("wanted", "context", offsets.collection_wanted, &w);
    let tail = address("tail", "cell", cons::TAIL * width.bytes() - word::TAG_LIST, &w);
    let frame_bytes = slot_offset(width) + width.bytes();
    let nil = word::NIL;
    let moved = match variant {
        Variant::KeepsRegister => format!("add {w} %list, 0"),
        Variant::Reloads | Variant::HidesFrame => format!("load {w}, {w}* %after"),
    };
    format!(
        r#"target triple = "{triple}"

declare void @safepoint(i8*) nounwind

define {w} @length(i8* %context, {w} %argument) nounwind {{
entry:
  %hidden.array = alloca [{frame_bytes} x i8], align 8
  %hidden = bitcast [{frame_bytes} x i8]* %hidden.array to i8*
  br label %head
head:
  %list = phi {w} [%argument, %entry], [%rest, %step]
  %count = phi {w} [0, %entry], [%next, %step]
  {wanted}
  %flag = load {w}, {w}* %wanted
  %idle = icmp eq {w} %flag, 0
  br i1 %idle, label %test, label %collect
collect:
  {before}
  store {w} %list, {w}* %before
  call void @safepoint(i8* %context)
  {after}
  %moved = {moved}
  br label %test
test:
  %current = phi {w} [%list, %head], [%moved, %collect]
  %empty = icmp eq {w} %current, {nil}
  br i1 %empty, label %done, label %step
step:
  %cell = inttoptr {w} %current to i8*
  {tail}
  %rest = load {w}, {w}* %tail
  %next = add {w} %count, 1
  br label %head
done:
  ret {w} %count
}}
"#
    )
}
