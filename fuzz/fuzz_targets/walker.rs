//! Any words, of either width, are cells that tile their area, up to a first error.
#![no_main]

use term_abi::{AreaWord, walk};

fn tile<W: AreaWord>(area: &[W]) {
    let (mut cells, mut next) = (walk(area), 0);
    while let Some(cell) = cells.next() {
        let Ok(cell) = cell else {
            return assert!(cell.is_err_and(|error| error.index == next) && cells.next().is_none());
        };
        assert!(cell.index == next && cell.words > 0);
        next += cell.words;
        let traced = cell.traced();
        assert!(cell.index <= traced.start && traced.start <= next && traced.end == next);
    }
    assert_eq!(next, area.len());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tile(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)));
    tile(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)));
});
