//! A process's roots, as the collector sees them.

use std::slice;

use heap_gc::Roots;
use map_tree::Tokens;
use term_abi::{FrameDescriptor, Word};

use super::root_table::RootTable;
use crate::process::Process;
use crate::process::scope::Scope;
use crate::runtime::Core;

/// Everything outside the `FrameState` that holds terms.
pub(super) struct ProcessRoots<'a> {
    scope: &'a Scope<'static>,
    core: &'a Core,
    /// Whole frames.
    stack: &'a mut [Word],
    stack_capacity_words: usize,
    table: Option<&'a RootTable>,
    pub(super) mailbox: &'a mut msg::Mailbox,
}

impl<'a> ProcessRoots<'a> {
    pub(super) fn core(&self) -> &'a Core {
        self.core
    }
}

impl Process {
    /// Lends the collector's heap together with the roots, and the tokens.
    pub(super) fn with_roots<R>(
        &self,
        lend: impl FnOnce(&mut heap_gc::Heap, &mut ProcessRoots<'_>, &mut Tokens) -> R + Send,
    ) -> R {
        let scope = self.scope();
        scope.roots.with_both(&scope.tables, |table, budget| {
            table.iter_mut().for_each(|table| table.prune(budget))
        });
        let (stack_top, stack_words) =
            (scope.read_frame(|frame| frame.stack_top), scope.stack_words());
        let (core, stack_capacity_words) = (scope.core(), scope.stack_capacity_words());
        // SAFETY: these are the frames and four separate fields of a process that is not entered. `lend`
        // is `Send`, so it holds no reference to the process, and the roots use only its other fields.
        let (gc, tokens, stack, table, mailbox) = unsafe {
            let stack = slice::from_raw_parts_mut(stack_top, stack_words);
            let table = (*scope.roots.as_ptr()).as_deref();
            (scope.gc_mut(), scope.tokens(), stack, table, scope.mailbox_mut())
        };
        lend(
            gc,
            &mut ProcessRoots { scope, core, stack, stack_capacity_words, table, mailbox },
            tokens,
        )
    }
}

// SAFETY: the stack's frames, the suspended state, the dictionary, the table and the mailbox share no slot.
unsafe impl Roots for ProcessRoots<'_> {
    fn slots(&self) -> usize {
        self.stack.len()
            + 2 * self.scope.dictionary().len()
            + self.table.map_or(0, RootTable::len)
            + self.mailbox.slots()
    }

    #[inline]
    fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
        let mut frames = &mut *self.stack;
        while let [descriptor, rest @ ..] = frames {
            let shape = FrameDescriptor::from_word(*descriptor);
            let (terms, rest) = rest.split_at_mut(shape.terms.into());
            terms.iter_mut().for_each(&mut visitor);
            frames = &mut rest[shape.raw.into()..];
        }
        let mut suspended = self.scope.suspended.get();
        if suspended != 0 {
            visitor(&mut suspended);
            self.scope.suspended.set(suspended);
        }
        self.scope.dictionary().visit(&mut visitor);
        self.table.iter().for_each(|table| table.visit(&mut visitor));
        self.mailbox.visit(visitor);
    }

    fn stack_capacity_words(&self) -> usize {
        self.stack_capacity_words
    }

    fn may_be_node(&self, root: Word) -> bool {
        self.table.is_some_and(|table| table.is_unfinished(root))
    }
}
