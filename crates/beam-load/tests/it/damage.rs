//! A damaged file is an error, and never a panic.

use beam_load::{Beam, Error, Program};

use crate::support::{PURE, PURE_PLAIN, engine};

const STRIDE: usize = if cfg!(termheap_slow) { 997 } else { 199 };

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for bytes in [PURE, PURE_PLAIN] {
        for len in (0..bytes.len()).step_by(13) {
            assert!(matches!(Beam::read(&bytes[..len]), Err(Error::Damaged(_))), "{len}");
        }
    }
}

#[test]
fn errors_name_their_cause() {
    let code = PURE.windows(4).position(|name| name == b"Code").unwrap();
    let with = |offset: usize, byte| {
        let mut bytes = PURE.to_vec();
        bytes[offset] = byte;
        Beam::read(&bytes).unwrap_err()
    };
    assert_eq!(with(0, b'X').to_string(), "damaged module: it is not a .beam file");
    assert_eq!(with(code, b'X'), Error::MissingChunk("Code"));
    assert_eq!(with(code + 28, 250), Error::UnknownInstruction(250));
}

#[test]
fn a_changed_byte_is_refused_or_translated() {
    let outcomes = (0..PURE.len()).step_by(STRIDE).map(|offset| {
        let mut bytes = PURE.to_vec();
        bytes[offset] ^= 0x10;
        let (beam, program) = (Beam::read(&bytes)?, Program::new(&engine())?);
        let name = beam.name().to_owned();
        program.load(beam)?;
        program.translate(&name).map(drop)
    });
    let (translated, refused): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
    assert!(!translated.is_empty() && !refused.is_empty());
}
