//! What a mailbox should hold: a list of numbered messages, each passed by the cursor or not.

/// Messages are numbered in the order of their arrival.
#[derive(Clone, Copy, Debug)]
pub(super) struct Letter {
    pub(super) number: u32,
    pub(super) priority: bool,
    /// It is over its receiver's budget.
    pub(super) huge: bool,
    pub(super) refused: bool,
    pub(super) passed: bool,
}

impl Letter {
    fn rank(&self) -> (bool, u32) {
        (!self.priority, self.number)
    }
}

/// The rank of a message, and the number of the next one to arrive at the time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place((bool, u32), u32);

#[derive(Debug, Default)]
pub(super) struct Queue {
    pub(super) letters: Vec<Letter>,
    pub(super) arrivals: u32,
    /// In an attempt: where the cursor was, and what has been removed.
    attempt: Option<(Place, Vec<Letter>)>,
}

impl Queue {
    pub(super) fn arrive(&mut self, priority: bool, huge: bool) {
        let number = self.arrivals;
        self.arrivals += 1;
        self.letters.push(Letter { number, priority, huge, refused: false, passed: false });
        self.letters.sort_by_key(Letter::rank);
    }

    pub(super) fn at_cursor(&mut self) -> Option<&mut Letter> {
        self.letters.iter_mut().find(|letter| !letter.passed)
    }

    pub(super) fn end(&self) -> Place {
        Place((true, self.arrivals), self.arrivals)
    }

    pub(super) fn position(&mut self) -> Place {
        let end = self.end();
        self.at_cursor().map_or(end, |letter| Place(letter.rank(), end.1))
    }

    pub(super) fn seek(&mut self, Place(rank, time): Place) {
        for letter in &mut self.letters {
            letter.passed = letter.rank() < rank && letter.number < time;
        }
    }

    pub(super) fn seek_past(&mut self, Place((ordinary, number), time): Place) {
        self.seek(Place((ordinary, number + 1), time));
    }

    pub(super) fn rewind(&mut self) {
        self.letters.iter_mut().for_each(|letter| letter.passed = false);
    }

    /// Takes out a message if it is there, and rewinds.
    pub(super) fn remove(&mut self, number: u32) {
        let removed = self.letters.extract_if(.., |letter| letter.number == number).next();
        self.attempt.iter_mut().for_each(|(_, taken)| taken.extend(removed));
        self.rewind();
    }

    pub(super) fn begin(&mut self) {
        self.attempt = Some((self.position(), Vec::new()));
    }

    pub(super) fn commit(&mut self) {
        if self.attempt.is_some() {
            self.begin();
        }
    }

    pub(super) fn end_attempt(&mut self, undo: bool) {
        if let Some((start, taken)) = self.attempt.take().filter(|_| undo) {
            self.letters.extend(taken);
            self.letters.sort_by_key(Letter::rank);
            self.seek(start);
        }
    }
}
