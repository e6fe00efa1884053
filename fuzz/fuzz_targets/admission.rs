//! Of any words, and of those near a real cell, exactly the terms are admitted.
#![no_main]

use std::collections::BTreeSet;

use runtime::{Result, raw};
use term_abi::word;
use testkit::model::{Choices, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz::with_process(|process| {
    let mut choices = Choices(bytes);
    // Two safepoints leave an old area, a young block and fragments.
    for register in 0..3 {
        process.safepoint();
        let value = Value::draw(&mut choices, 2);
        process.enter(|scope| scope.registers().set(register, scope.term(&value)?)).unwrap();
    }
    let (mut cells, mut terms) = (vec![0], BTreeSet::new());
    let listed = process.for_each_cell(|cell| -> Result<()> {
        cells.push(cell.words.as_ptr().addr());
        terms.extend(cell.term.map(|term| term.to_word()));
        Ok(())
    });
    listed.unwrap();
    process.enter(|scope| {
        for _ in 0..32 {
            let word = if choices.one_in(4) {
                usize::from_le_bytes([(); _].map(|()| choices.byte()))
            } else {
                choices.pick(&cells).wrapping_add_signed((choices.byte() as i8).into())
            };
            let (quickly, exactly) = (raw::check(scope, word), scope.admit(word));
            assert!(word::is_immediate(word) || exactly.is_ok() == terms.contains(&word));
            if let Ok(term) = exactly {
                quickly.unwrap();
                fuzz::exercise(scope, term);
                // That made cells which the list above lacks.
                return;
            }
        }
    });
}));
