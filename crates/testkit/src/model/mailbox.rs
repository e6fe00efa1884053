//! A real mailbox beside its model, with selects that use it again and sections that are retried.

use runtime::{
    Error, Limit, Marker, MessageBuffer, Process, ProcessOptions, Result, Runtime, Scope, Term,
};

use super::Choices;
use super::queue::{Place, Queue};

const BUDGET_BYTES: usize = 1 << 20;
/// Words of padding: a small message, one with an allocation of its own, and one that is adopted.
const PADDINGS: [usize; 6] = [0, 0, 0, 0, 30, 600];

/// Runs a whole program on one mailbox, and panics where that differs from a plain list.
pub fn run_mailbox(program: &[u8]) {
    let mut choices = Choices(program);
    let max_messages = choices.pick(&[None, None, Some(5), Some(40)]);
    let runtime = Runtime::new(Default::default()).unwrap();
    let options = ProcessOptions::default().max_heap_bytes(BUDGET_BYTES).max_messages(max_messages);
    let (mut process, mut sender) =
        (runtime.spawn_with(options).unwrap(), runtime.spawn().unwrap());
    let huge = runtime.binary_from_vec(vec![0; BUDGET_BYTES + 1]).unwrap();
    let huge = runtime.message(|heap| heap.term(huge)).unwrap();
    let mut run = Run { choices, queue: Queue::default(), markers: Vec::new(), max_messages, huge };
    while !run.choices.is_empty() {
        run.between_sections(&mut process, &mut sender);
        process.safepoint();
        assert_eq!(process.has_message(), run.queue.at_cursor().is_some());
    }
    process.verify().unwrap();
    process.enter(|scope| run.drain(scope));
    assert_eq!(process.address().backlog(), Default::default());
    let account = runtime.account().clone();
    drop((run, process, sender, runtime));
    assert_eq!(account.used_bytes(), 0);
}

struct Run<'a> {
    choices: Choices<'a>,
    queue: Queue,
    markers: Vec<(Marker, Place)>,
    max_messages: Option<usize>,
    huge: MessageBuffer,
}

fn number(message: Term<'_>) -> u32 {
    message.as_tuple().unwrap()[0].to().unwrap()
}

impl Run<'_> {
    fn between_sections(&mut self, process: &mut Process, sender: &mut Process) {
        match self.choices.below(12) {
            0 => drop(process.collect().unwrap()),
            1 => drop(process.hibernate().unwrap()),
            2..=4 => {
                (0..self.choices.pick(&[1, 1, 2, 3, 45])).for_each(|_| self.send(sender, process))
            }
            5..=7 => process.enter(|scope| self.section(scope, 2)),
            _ => {
                let memory = Some(Error::OutOfMemory);
                let mut endings = self
                    .choices
                    .pick(&[[None; 2], [memory, None], [memory; 2], [Some(Error::NoSuchKey); 2]])
                    .into_iter();
                _ = process.enter_with_retry(|scope| {
                    self.queue.begin();
                    self.section(scope, 2);
                    let ending = endings.next().expect("there are two runs at most");
                    self.queue.end_attempt(ending == memory);
                    ending.map_or(Ok(()), Err)
                });
            }
        }
    }

    fn send(&mut self, sender: &mut Process, to: &mut Process) {
        let (route, padding) = (self.choices.below(20), self.choices.pick(&PADDINGS));
        let (number, address, huge) = (self.queue.arrivals, to.address(), route == 0);
        let sent = sender.enter(|scope| {
            let padding = scope.tuple_from_iter(std::iter::repeat_n(0, padding))?;
            let message =
                scope.term((number, if huge { scope.term(&self.huge)? } else { padding }))?;
            match route % 4 {
                0 => scope.send(&address, message),
                1 => scope.send_to(address.pid(), message),
                2 => Ok(address.send_buffer(scope.message(message)?)?),
                _ => scope.deliver(to, message),
            }
        });
        sender.safepoint();
        self.settle(sent, false, huge);
    }

    fn settle(&mut self, sent: Result<()>, priority: bool, huge: bool) {
        if self.max_messages.is_some_and(|most| self.queue.letters.len() >= most) {
            assert!(matches!(sent, Err(Error::LimitExceeded { limit: Limit::Mailbox, .. })));
        } else {
            sent.unwrap();
            self.queue.arrive(priority, huge);
        }
    }

    /// Checks what came of looking at the cursor, and gives the number of the message that is there.
    fn seen(&mut self, outcome: Result<Option<Term<'_>>>) -> Option<u32> {
        match self.queue.at_cursor() {
            Some(letter) if letter.huge => {
                assert!(matches!(outcome, Err(Error::LimitExceeded { limit: Limit::Heap, .. })));
                letter.refused = true;
                None
            }
            letter => {
                let expected = letter.map(|letter| letter.number);
                assert_eq!(outcome.unwrap().map(number), expected);
                expected
            }
        }
    }

    fn section(&mut self, scope: &Scope<'_>, depth: u8) {
        for _ in 0..self.choices.below(2 + 3 * usize::from(depth)) {
            self.operate(scope, depth);
            // Asking the mailbox itself would change where its messages wait.
            assert_eq!(scope.address().backlog().messages, self.queue.letters.len());
        }
    }

    fn operate(&mut self, scope: &Scope<'_>, depth: u8) {
        let (mailbox, next) = (scope.mailbox(), self.queue.arrivals);
        match self.choices.below(16) {
            0 => self.settle(scope.send_to(scope.pid(), (next,)), false, false),
            1 => {
                let mut envelope = scope.envelope(&scope.address(), (next,)).unwrap();
                envelope.set_priority(true).unwrap();
                let posted = envelope.post();
                mailbox.admit_priority().unwrap();
                self.settle(posted.map(drop).map_err(Into::into), true, false);
            }
            2 | 3 if self.seen(mailbox.peek()).is_some() => {
                mailbox.skip();
                self.queue.at_cursor().unwrap().passed = true;
            }
            4 | 5 => {
                self.seen(mailbox.receive()).into_iter().for_each(|got| self.queue.remove(got))
            }
            6 => {
                mailbox.rewind();
                self.queue.rewind();
            }
            7 | 8 => self.markers.push((mailbox.mark().unwrap(), self.queue.end())),
            9 if !self.markers.is_empty() => {
                let recent = self.markers.len().saturating_sub(4);
                let (marker, place) = self.choices.pick(&self.markers[recent..]);
                mailbox.seek(marker).unwrap();
                self.queue.seek(place);
            }
            10 => self.discard(scope),
            11 => {
                mailbox.commit();
                self.queue.commit();
            }
            12 => assert_eq!(mailbox.len(), self.queue.letters.len()),
            13.. => self.select(scope, depth),
            _ => {}
        }
    }

    /// A message that was refused earlier, and is behind the cursor's, may be discarded or not.
    fn discard(&mut self, scope: &Scope<'_>) {
        let at_cursor = self.queue.at_cursor().is_some_and(|letter| letter.refused);
        if at_cursor || !self.queue.letters.iter().any(|letter| letter.refused) {
            assert_eq!(scope.mailbox().discard(), at_cursor);
        }
        if let Some(gone) = self.queue.at_cursor().filter(|_| at_cursor).map(|letter| letter.number)
        {
            self.queue.letters.retain(|letter| letter.number != gone);
        }
    }

    fn select(&mut self, scope: &Scope<'_>, depth: u8) {
        let (wanted, last) = (self.choices.pick(&[1, 3, 7, 1000]), self.queue.arrivals + 20);
        let outcome = scope.mailbox().select(|message| {
            let (got, place) = (self.seen(Ok(Some(message))).unwrap(), self.queue.position());
            let is_ordinary = !self.queue.at_cursor().unwrap().priority;
            let nests = depth > 0 && is_ordinary && got < last && self.choices.one_in(6);
            if nests {
                self.section(scope, depth - 1);
            }
            if got % wanted == wanted - 1 {
                self.queue.remove(got);
                return Some(());
            }
            match nests {
                true => self.queue.seek_past(place),
                false => self.queue.at_cursor().unwrap().passed = true,
            }
            None
        });
        if outcome != Ok(Some(())) {
            self.seen(outcome.map(|_| None));
        }
    }

    fn drain(&mut self, scope: &Scope<'_>) {
        scope.mailbox().rewind();
        self.queue.rewind();
        while !self.queue.letters.is_empty() {
            match self.seen(scope.mailbox().receive()) {
                Some(got) => self.queue.remove(got),
                None => self.discard(scope),
            }
        }
        assert!(scope.mailbox().is_empty());
    }
}
