//! What must not compile, with the compiler's errors pinned in `tests/ui`.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
