//! Whatever a plain function may have, a function under the attributes may have.

use std::error::Error;
use std::fmt::Display;
use std::process::{ExitCode, Termination};
use std::thread;

use uvrt::task::yield_now;

#[test]
fn the_question_mark_converts_to_the_declared_error() {
    #[uvrt::main]
    async fn double(text: &str) -> Result<u8, Box<dyn Error>> {
        yield_now().await;
        Ok(2 * text.parse::<u8>()?)
    }
    assert_eq!(double("21").unwrap(), 42);
    assert!(double("x").unwrap_err().is::<std::num::ParseIntError>());
}

#[test]
fn main_may_return_an_exit_code() {
    #[uvrt::main]
    async fn main() -> ExitCode {
        ExitCode::from(3)
    }
    assert_eq!(main(), ExitCode::from(3));
}

#[test]
fn main_may_return_any_termination() {
    #[uvrt::main]
    async fn main() -> impl Termination {
        ExitCode::from(4)
    }
    assert_eq!(main().report(), ExitCode::from(4));
}

#[test]
fn main_may_never_return() {
    #[uvrt::main]
    async fn main() -> ! {
        yield_now().await;
        panic!("the only way out")
    }
    let panic = thread::spawn::<_, ()>(|| main()).join().unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"the only way out"));
}

#[test]
fn results_coerce_to_the_return_type() {
    #[uvrt::main]
    async fn either(early: bool) -> Box<dyn Display> {
        if early {
            return Box::new(1);
        }
        Box::new("two")
    }
    assert_eq!(format!("{} {}", either(true), either(false)), "1 two");
}

#[test]
fn a_method_keeps_its_receiver_and_generics() {
    struct Counter(u8);
    impl Counter {
        #[uvrt::main]
        pub(crate) async fn add<F: Fn() -> T, T>(&mut self, step: F) -> &mut Self
        where
            T: Into<u8>,
        {
            self.0 += step().into();
            self
        }
    }
    assert_eq!(Counter(1).add(|| 2).add(|| true).0, 4);
}

#[test]
fn the_function_may_come_from_a_macro() {
    macro_rules! define {
        ($(#[$attribute:meta])* $visibility:vis $name:ident, $output:ty, $spin:expr, $body:block) => {
            #[uvrt::main(spin = $spin)]
            $(#[$attribute])*
            $visibility async fn $name() -> $output $body
        };
    }
    define!(#[inline] pub(crate) seven, u8, false, { 7 });
    assert_eq!(seven(), 7);
}

#[test]
#[deny(unused_variables)]
fn the_body_keeps_its_own_attributes_and_imports() {
    #[uvrt::main]
    async fn main() -> Result<u8, ()> {
        #![allow(unused_variables)]
        use std::fmt::Result;
        let unused: Result = Ok(());
        Ok(1)
    }
    assert_eq!(main(), Ok(1));
}

#[uvrt::test]
async fn a_test_may_return_a_result() -> Result<(), Box<dyn Error>> {
    assert_eq!(uvrt::spawn(async { "5" }).await?.parse::<u8>()?, 5);
    Ok(())
}

#[uvrt::test]
#[should_panic(expected = "after a wait")]
async fn a_test_may_be_expected_to_panic() {
    yield_now().await;
    panic!("after a wait");
}
