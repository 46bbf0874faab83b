//! What becomes of a signal's action: beside other handlers, after `reset`, and across `fork`.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use futures_lite::future::zip;
use libc::{SIGINT, SIGTERM, SIGUSR1};
use uvrt::signal::reset;
use uvrt::signal::unix::signal;
use uvrt_tests::support::Child;

use crate::os::{self, raise};
use crate::{abandon, run};

#[test]
fn a_signal_stays_caught_until_it_is_reset() {
    let outcome = Child::new().output(|| {
        // A shell starts background jobs with this one ignored.
        os::restore_default(SIGINT);
        let (first, mut second) = (signal(SIGINT.into()).unwrap(), signal(SIGINT.into()).unwrap());
        drop(first);
        raise(SIGINT);
        run(second.recv()).unwrap();
        drop(second);
        raise(SIGINT);
        println!("alive");
        reset(SIGINT.into()).unwrap();
        raise(SIGINT);
    });
    assert_eq!((outcome.stdout.as_str(), outcome.status.signal()), ("alive\n", Some(SIGINT)));
}

#[test]
fn reset_gives_back_whatever_was_there_and_listening_works_again() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: i32) {
        CALLS.fetch_add(1, SeqCst);
    }
    fn listen_and_reset(earlier: libc::sighandler_t) {
        reset(SIGUSR1.into()).unwrap();
        let mut listener = signal(SIGUSR1.into()).unwrap();
        raise(SIGUSR1);
        run(listener.recv()).unwrap();
        reset(SIGUSR1.into()).unwrap();
        assert_eq!(os::action_of(SIGUSR1), earlier);
    }
    Child::new().run(|| {
        listen_and_reset(libc::SIG_DFL);
        let handler = os::handle(SIGUSR1, count);
        listen_and_reset(handler);
        listen_and_reset(handler);
        os::ignore(SIGUSR1);
        listen_and_reset(libc::SIG_IGN);
        assert_eq!(CALLS.load(SeqCst), 2);
    });
}

/// Gives `body` a way to make one signal and see tokio hear it. tokio installs its handler now.
fn beside_tokio(body: impl FnOnce(&mut dyn FnMut())) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let listen = async { tokio::signal::unix::signal(SIGUSR1.into()).unwrap() };
    let mut listener = runtime.block_on(listen);
    body(&mut || {
        raise(SIGUSR1);
        runtime.block_on(listener.recv()).unwrap();
    });
}

#[test]
fn a_handler_that_was_there_first_is_still_called() {
    Child::new().run(|| {
        beside_tokio(|tokio_hears_one| {
            let mut listener = signal(SIGUSR1.into()).unwrap();
            tokio_hears_one();
            run(listener.recv()).unwrap();
            reset(SIGUSR1.into()).unwrap();
            tokio_hears_one();
            run(abandon(listener.recv()));
        });
    });
}

#[test]
fn a_handler_that_came_later_is_not_displaced() {
    Child::new().run(|| {
        drop(signal(SIGUSR1.into()).unwrap());
        beside_tokio(|tokio_hears_one| {
            assert_eq!(reset(SIGUSR1.into()).unwrap_err().kind(), ErrorKind::ResourceBusy);
            let mut listener = signal(SIGUSR1.into()).unwrap();
            tokio_hears_one();
            run(listener.recv()).unwrap();
        });
    });
}

#[test]
fn a_forked_child_has_its_own_listeners_pool_and_children() {
    Child::new().run(|| {
        let mut parents = signal(SIGUSR1.into()).unwrap();
        run(abandon(parents.recv()));
        let manifest = || run(uvrt::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")));
        let expected = manifest().unwrap();
        let status = os::in_fork(|| {
            let mut own = signal(SIGUSR1.into()).unwrap();
            assert_eq!(run(zip(own.recv(), async { raise(SIGUSR1) })).0, Some(()));
            assert_eq!(run(parents.recv()), None);
            assert_eq!(manifest().unwrap(), expected);
            assert_eq!(run(crate::sh("exit 3").status()).unwrap().code(), Some(3));
            raise(SIGUSR1);
        });
        assert!(status.success(), "{status}");
        run(abandon(parents.recv()));
        assert_eq!(run(zip(parents.recv(), async { raise(SIGUSR1) })).0, Some(()));
    });
}

#[test]
fn a_forked_child_can_be_ended_by_a_signal_that_its_parent_catches() {
    Child::new().run(|| {
        let mut parents = signal(SIGTERM.into()).unwrap();
        assert_eq!(os::in_fork(|| raise(SIGTERM)).signal(), Some(SIGTERM));
        run(abandon(parents.recv()));
    });
}

#[test]
fn a_child_inherits_ignored_and_blocked_signals_unless_asked() {
    Child::new().run(|| {
        os::ignore(SIGTERM);
        os::block_on_this_thread(SIGUSR1);
        for (number, clean) in
            [(SIGTERM, false), (SIGTERM, true), (SIGUSR1, false), (SIGUSR1, true)]
        {
            let mut cat = crate::cat().default_signals(clean).spawn().unwrap();
            cat.signal(number.into()).unwrap();
            assert_eq!(run(cat.wait()).unwrap().signal(), clean.then_some(number));
        }
    });
}
