//! What the compiler must refuse, because uvrt's `unsafe` code relies on it.

use std::cell::Cell;
use std::rc::Rc;

use uvrt::task::{JoinHandle, JoinSet};
use uvrt::{Loop, handle, node};

/// Compiles only if none of the types has the trait: with it, both impls would apply.
macro_rules! lacks {
    ($trait:ident: $($type:ty),+) => {
        const _: () = {
            trait Ambiguous<Why> {
                const PROOF: () = ();
            }
            impl<T> Ambiguous<()> for T {}
            impl<T: $trait> Ambiguous<u8> for T {}
            $(let () = <$type as Ambiguous<_>>::PROOF;)+
        };
    };
}

macro_rules! stays_on_its_thread {
    ($($type:ty),+) => {
        lacks!(Send: $($type),+);
        lacks!(Sync: $($type),+);
    };
}

stays_on_its_thread!(Loop, node::Timeout, node::Immediate);
stays_on_its_thread!(handle::Timer, handle::Idle, handle::Prepare, handle::Check);
stays_on_its_thread!(handle::Async, handle::Poll, handle::Stream);
// Whoever holds these gets the output, or drops it.
lacks!(Send: JoinHandle<Rc<()>>, JoinSet<Rc<()>>, uvrt::time::Timeout<Rc<()>>);
lacks!(Sync: uvrt::time::Timeout<Cell<()>>);

#[test]
fn local_values_and_borrows_cannot_escape() {
    trybuild::TestCases::new().compile_fail("tests/trust/unsound/*.rs");
}
