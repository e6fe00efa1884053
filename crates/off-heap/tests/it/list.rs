//! The off-heap list and its charges.

use std::panic::{AssertUnwindSafe, catch_unwind};

use heap_blocks::units::Bytes;
use heap_blocks::{Account, AllocError, ByteBuffer};
use off_heap::Generation::{Old, Young};
use off_heap::{Bits, Buffer, Generation, MAX_BYTES, OffHeapList, Registry, Trim, cell};
use term_abi::{Word, word};
use testkit::fail_each_allocation;

use crate::cells::{Cells, account, buffer};

struct Listed {
    list: OffHeapList,
    cells: Cells,
    account: Account,
}

impl Listed {
    fn new() -> Listed {
        Listed { list: OffHeapList::new(), cells: Cells::default(), account: account() }
    }

    /// A cell for a new buffer, not attached yet.
    fn binary(&mut self, bytes: usize) -> Word {
        self.cells.view(&buffer(bytes, &self.account), 0, 800)
    }

    /// Attaches the new cells, and returns the bytes that the list asked to add.
    fn attach(&mut self) -> Result<usize, AllocError> {
        let mut added = 0;
        let admit = |bytes| {
            added = bytes;
            Ok(())
        };
        self.list.attach(&mut self.cells.chain, admit).map(|()| added)
    }

    /// Keeps the given cells where they are, and returns the number that the sweep visited.
    fn sweep(&mut self, full: bool, kept: &[(Word, Generation)]) -> usize {
        let mut visited = 0;
        let moved = |cell: *mut Word| {
            visited += 1;
            kept.iter().find(|kept| kept.0 == word::boxed(cell)).map(|kept| (cell, kept.1))
        };
        // SAFETY: a surviving cell is its own copy.
        unsafe { self.list.sweep(full, moved) };
        assert_eq!(self.list.charges_match(), Ok(true));
        visited
    }

    /// A sweep that every cell survives, and that gives back all the spare room that it may.
    fn trim(&mut self) {
        // SAFETY: a surviving cell is its own copy, and no test holds its bits across this.
        unsafe { self.list.sweep_and_trim(true, Trim::All, |cell| Some((cell, Young))) };
        assert_eq!(self.list.charges_match(), Ok(true));
    }

    /// The bytes held and the cells that wait to be attached.
    fn state(&self) -> (usize, usize) {
        assert_eq!(self.list.charges_match(), Ok(true));
        (self.list.held_bytes(), self.cells.chain.cells().count())
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.sweep(true, &[]);
    }
}

#[test]
fn a_buffer_is_held_once_until_its_last_cell_dies() {
    let mut listed = Listed::new();
    let first = listed.binary(1000);
    listed.cells.copy(first);
    assert_eq!(listed.attach(), Ok(1000));
    let third = listed.cells.copy(first);
    assert_eq!(listed.attach(), Ok(0));
    listed.sweep(false, &[(third, Young)]);
    assert_eq!((listed.list.held_bytes(), listed.account.used_bytes()), (1000, 1000));
    listed.sweep(false, &[]);
    assert_eq!((listed.list.held_bytes(), listed.account.used_bytes()), (0, 0));
}

#[test]
fn only_a_full_sweep_visits_old_cells() {
    let mut listed = Listed::new();
    let (old, young) = (listed.binary(100), listed.binary(200));
    listed.attach().unwrap();
    assert_eq!(listed.sweep(false, &[(old, Old), (young, Young)]), 2);
    assert_eq!(listed.list.cells(Old).map(word::boxed).collect::<Vec<_>>(), [old]);
    assert_eq!((listed.sweep(false, &[]), listed.list.held_bytes()), (1, 100));
    assert_eq!((listed.sweep(true, &[]), listed.list.held_bytes()), (1, 0));
}

#[test]
fn a_refusal_or_a_panic_changes_neither_list_nor_chain() {
    let mut listed = Listed::new();
    let held = listed.binary(100);
    listed.attach().unwrap();
    listed.cells.copy(held);
    listed.binary(200);
    let refused = listed.list.attach(&mut listed.cells.chain, |_| Err(AllocError::OutOfMemory));
    assert_eq!((refused, listed.state()), (Err(AllocError::OutOfMemory), (100, 2)));
    let attach = || listed.list.attach(&mut listed.cells.chain, |_| panic!("in the host"));
    assert!(catch_unwind(AssertUnwindSafe(attach)).is_err());
    assert_eq!(listed.state(), (100, 2));
    assert_eq!((listed.attach(), listed.state()), (Ok(200), (300, 0)));
}

#[test]
fn exhaustion_changes_neither_list_nor_chain() {
    let twenty = || {
        let mut listed = Listed::new();
        (0..20).for_each(|_| _ = listed.binary(100));
        listed
    };
    let refused = fail_each_allocation(twenty, Listed::attach, |listed, result, refused| {
        assert_eq!(result.is_err(), refused);
        assert_eq!(listed.state(), if refused { (0, 20) } else { (2000, 0) });
    });
    assert!(refused >= 3);
}

#[test]
fn declared_sizes_cannot_overflow_the_total() {
    let (mut listed, registry) = (Listed::new(), Registry::new().unwrap());
    for number in 0..9 {
        let huge = Buffer::from_value((), MAX_BYTES, number, &registry, &listed.account).unwrap();
        listed.cells.handle(&huge);
    }
    assert_eq!((listed.attach(), listed.state()), (Err(AllocError::OutOfMemory), (0, 9)));
}

#[test]
fn holdings_give_each_buffer_with_the_bytes_in_view() {
    let mut listed = Listed::new();
    let large = buffer(5000, &listed.account);
    listed.cells.view(&large, 800, 800);
    listed.cells.view(&large, 2400, 801);
    let appended = listed.cells.joined(&[(&[1; 70]).into()], 256, &listed.account);
    listed.cells.append_in_place(appended, b"more".into()).unwrap();
    let registry = Registry::new().unwrap();
    listed.cells.handle(&Buffer::from_value((), 999, 1, &registry, &listed.account).unwrap());
    listed.attach().unwrap();
    let holdings = listed.list.holdings().unwrap().into_iter();
    let figures = holdings.map(|held| (held.capacity_bytes, held.viewed_bytes, held.cells));
    assert_eq!(figures.collect::<Vec<_>>(), [(5000, 201, 2), (999, 0, 1), (256, 74, 1)]);
}

#[test]
fn spare_room_and_its_charge_are_given_back_only_while_nobody_else_has_the_buffer() {
    let (mut listed, mut other_heap) = (Listed::new(), Cells::default());
    let binary = listed.cells.joined(&[(&[7; 100]).into()], 4096, &listed.account);
    assert_eq!(listed.attach(), Ok(4096));
    let charged = listed.account.used_bytes();
    other_heap.copy(binary);
    listed.trim();
    assert_eq!((listed.list.held_bytes(), listed.account.used_bytes()), (4096, charged));
    drop(other_heap);
    listed.trim();
    assert_eq!((listed.list.held_bytes(), listed.account.used_bytes()), (100, charged - 3996));
    assert_eq!(listed.cells.bits(binary), (&[7; 100]).into());
}

#[test]
fn a_buffer_grows_by_just_what_is_needed_when_spare_room_is_refused() {
    const SIZE: usize = 4 << 20;
    let mut listed = Listed::new();
    let bytes = vec![7; SIZE - 10];
    let (parts, room) = ([Bits::new(&bytes).unwrap()], listed.cells.room());
    let Listed { cells, account, .. } = &mut listed;
    // SAFETY: the room is new.
    let binary =
        unsafe { cell::write_appended(room, &parts, SIZE, true, account, &mut cells.chain) };
    let binary = binary.unwrap();
    assert_eq!(listed.attach(), Ok(SIZE));
    let admit = |Bytes(added)| if added > 90 { Err(AllocError::OutOfMemory) } else { Ok(()) };
    // SAFETY: the cell is on this list.
    let grown = unsafe { listed.list.grow(binary, (&[1; 100]).into(), admit) };
    // Elsewhere a buffer reserves no addresses to grow into.
    let in_place = ByteBuffer::is_backed_on_demand(2 * SIZE);
    assert_eq!((grown, listed.state().0), (Ok(in_place), SIZE + if in_place { 90 } else { 0 }));
}

#[test]
fn a_buffer_that_is_charged_to_the_account_alone_leaves_the_budget_as_it_found_it() {
    let mut listed = Listed::new();
    let (own, exempt) = (listed.binary(1000), buffer(500, &listed.account));
    exempt.charge_account_alone();
    listed.cells.view(&exempt, 0, 800);
    assert_eq!((listed.attach(), listed.list.held_bytes()), (Ok(1000), 1500));
    listed.sweep(true, &[(own, Young)]);
    assert_eq!((listed.list.budgeted(), listed.list.held_bytes()), (Bytes(1000), 1000));
}
