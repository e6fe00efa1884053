//! Looking at all the messages, and changing neither their order nor the cursor.

use off_heap::Chain;
use term_abi::Word;

use super::Mailbox;
use super::table::Message;

impl Mailbox {
    /// The owning cells of the messages that are not in the heap yet. Priority messages that have not
    /// been admitted are left out.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn unread_chains(&mut self) -> impl Iterator<Item = &Chain> {
        self.fetch();
        self.received.runs().chain(self.pending.lists()).flat_map(|list| list.chains())
    }

    /// Calls `visit` with each message's place from 0, its term, and the bytes that it takes beside its
    /// cells. A message in two parts is visited once for each. Priority messages that have not been
    /// admitted are left out.
    ///
    /// The terms can be read in place until the mailbox changes or its heap is collected.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn for_each_message(&mut self, mut visit: impl FnMut(usize, Word, usize)) {
        self.fetch();
        let mut next = 0..;
        for message in self.received.messages() {
            match message {
                Message::Term(term, _) => visit(next.next().unwrap_or(0), *term, 0),
                Message::Run(run) => run.for_each_term(&mut next, &mut visit),
            }
        }
        let [oldest_first, newest_first] = self.pending.lists();
        oldest_first.for_each_term(&mut next, &mut visit);
        let places = next.start..next.start + newest_first.count();
        newest_first.for_each_term(&mut places.rev(), &mut visit);
    }
}
