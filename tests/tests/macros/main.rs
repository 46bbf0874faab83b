//! `#[uvrt::main]` and `#[uvrt::test]`.

mod options;
mod signatures;

#[test]
fn misuse_is_a_compile_error_at_the_users_own_tokens() {
    trybuild::TestCases::new().compile_fail("tests/macros/misuse/*.rs");
}
