//! `bytes::Bytes`.

use bytes::Bytes;

use crate::in_scope;

#[test]
fn large_bytes_are_not_copied_either_way() {
    let bytes = Bytes::from(Vec::from_iter(0..=255));
    let mut back = Bytes::new();
    in_scope(|scope| {
        let term = scope.term(&bytes)?;
        assert_eq!(term.to::<&[u8]>()?.as_ptr(), bytes.as_ptr());
        back = scope.slice(term, 100, 65)?.to()?;
        Ok(())
    });
    assert_eq!((back.as_ptr(), &back[..]), (bytes[100..].as_ptr(), &bytes[100..165]));
}

#[test]
fn any_binary_is_bytes_and_nothing_else_is() {
    in_scope(|scope| {
        let ones = scope.term(Bytes::from(vec![255; 200]))?;
        assert_eq!(scope.slice_bits(ones, 3, 800)?.to::<Bytes>()?, vec![255; 100]);
        assert_eq!(scope.term(Bytes::from("ab"))?.to::<Bytes>()?, "ab");
        assert!(scope.slice_bits(ones, 0, 801)?.to::<Bytes>().is_err());
        assert!(scope.term([1])?.to::<Bytes>().is_err());
        Ok(())
    });
}

#[test]
fn bytes_that_went_to_and_fro_many_times_drop_without_recursion() {
    in_scope(|scope| {
        let mut bytes = Bytes::from(vec![7; 65]);
        for _ in 0..50_000 {
            bytes = scope.term(bytes)?.to()?;
        }
        assert_eq!(bytes, vec![7; 65]);
        Ok(())
    });
}
