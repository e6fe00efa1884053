//! Integers as limbs and digits.

use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::{Error, Limit, Runtime, Term};
use term_abi::layout::bignum::MAX_BITS;

const MAX_LIMBS: usize = MAX_BITS / usize::BITS as usize;

#[test]
fn a_result_built_in_place_has_its_one_form() {
    let mut process = Runtime::new(Default::default()).unwrap().spawn().unwrap();
    process.enter(|scope| {
        for len in [2, 9] {
            let build = |limbs: [usize; 2]| {
                let fill = |out: &mut [usize]| {
                    out[..2].copy_from_slice(&limbs);
                    Ok(())
                };
                scope.integer_with(true, len, fill).unwrap()
            };
            assert_eq!(build([0, 0]).to_word(), Term::from(0u8).to_word());
            assert_eq!(build([5, 0]).to_word(), Term::from(-5i8).to_word());
            assert_eq!(build([0, 1]), scope.term(-(1i128 << usize::BITS)).unwrap());
            assert_eq!(*build([3, 4]).as_integer().unwrap().magnitude(), [3, 4]);
            assert_eq!(
                scope.integer_with(true, len, |_| Err(Error::NotFinite)),
                Err(Error::NotFinite)
            );
        }
        let panics = |limbs: &mut [usize]| {
            limbs.fill(2);
            std::panic::resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| scope.integer_with(false, 9, panics))).is_err());
    });
    process.verify().unwrap();
}

#[test]
fn an_integer_past_the_greatest_size_is_refused() {
    Runtime::new(Default::default()).unwrap().spawn().unwrap().enter(|scope| {
        let with_top = |len, top: usize| {
            scope.integer_with(false, len, |limbs| {
                limbs[top] = 1;
                Ok(())
            })
        };
        assert!(with_top(MAX_LIMBS + 2, MAX_LIMBS - 1).is_ok());
        let digits = scope.integer_from_digits(false, &vec![b'9'; MAX_BITS / 3], 10);
        for refused in [with_top(MAX_LIMBS + 1, MAX_LIMBS), with_top(usize::MAX, 0), digits] {
            assert!(matches!(refused, Err(Error::LimitExceeded { limit: Limit::IntegerBits, .. })));
        }
    });
}

#[test]
fn digits_go_both_ways() {
    Runtime::new(Default::default()).unwrap().spawn().unwrap().enter(|scope| {
        let power =
            scope.integer_from_digits(true, format!("00f{:032}", 0).as_bytes(), 16).unwrap();
        assert_eq!(power.to_string(), "-5104235503814076951950619111476523171840");
        let integer = power.as_integer().unwrap();
        assert_eq!(integer.digits(16).unwrap(), format!("-F{:032}", 0).as_bytes());
        assert!(integer.digits(37).is_err());
        for (digits, radix) in [(&b""[..], 10), (b"12", 2), (b"-1", 10), (b"0", 1)] {
            let refused = scope.integer_from_digits(false, digits, radix);
            assert!(matches!(refused, Err(Error::WrongType { .. })));
        }
    });
}

#[test]
fn the_code_that_writes_an_integer_may_allocate_but_cannot_have_the_area_read() {
    let mut process = Runtime::new(Default::default()).unwrap().spawn().unwrap();
    process.enter(|scope| {
        let older = scope.term((1, 2)).unwrap().to_word();
        let is_barred = || {
            let checks = [scope.admit(older).map(drop), runtime::raw::check(scope, older)];
            checks.map(|outcome| matches!(outcome, Err(Error::CorruptHeap(_))))
        };
        // A cell, a small integer and an error: the last two give their words back.
        for (top, outcome) in [(8, Ok(())), (0, Ok(())), (8, Err(Error::NotFinite))] {
            let mut inner = Term::NIL;
            let outer = scope.integer_with(false, 9, |limbs| {
                inner = scope.integer_with(false, 9, |limbs| {
                    limbs[5] = 7;
                    Ok(())
                })?;
                assert_eq!(is_barred(), [true; 2]);
                limbs[top] = 1;
                outcome
            });
            scope.list_from_iter(0..20).unwrap();
            let len = outer.map(|term| term.as_integer().unwrap().magnitude().len());
            assert_eq!(len, outcome.map(|()| top + 1));
            assert_eq!(*inner.as_integer().unwrap().magnitude(), [0, 0, 0, 0, 0, 7]);
        }
        let panics = |_: &mut [usize]| std::panic::resume_unwind(Box::new(()));
        assert!(catch_unwind(AssertUnwindSafe(|| scope.integer_with(false, 9, panics))).is_err());
        assert_eq!(is_barred(), [false; 2]);
    });
    process.verify().unwrap();
}
