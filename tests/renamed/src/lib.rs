//! The attributes work in a package, of an older edition, that knows uvrt by another name.
#![cfg(test)]

use runtime::{main as bare_main, spawn};

mod facade {
    pub(crate) use runtime as inner;
}

#[runtime::test]
async fn a_test_finds_the_crate_by_the_attributes_path() {
    assert_eq!(spawn(async { 1 }).await.unwrap(), 1);
}

#[test]
fn main_finds_the_crate_by_the_attributes_path() {
    #[runtime::main(wait_for_tasks)]
    async fn main() -> std::io::Result<u8> {
        Ok(spawn(async { 2 }).await?)
    }
    assert_eq!(main().unwrap(), 2);
}

#[test]
fn the_crate_may_be_named_in_a_string() {
    #[bare_main(crate = "runtime")]
    async fn main() -> u8 {
        spawn(async { 3 }).await.unwrap()
    }
    assert_eq!(main(), 3);
}

#[facade::inner::test(crate = crate::facade::inner)]
async fn the_crate_may_be_named_by_a_path() {
    assert_eq!(spawn(async { 4 }).await.unwrap(), 4);
}
