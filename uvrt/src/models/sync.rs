//! `sys::sync` as the models see it.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub(crate) use loom::sync::{MutexGuard, atomic};

#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap()
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap()
    }

    #[track_caller]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

thread_local!(static ELAPSED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Each reading takes a fixed time, so that a run can be repeated and a spin ends after two looks.
pub(crate) fn now() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    *START + ELAPSED.replace(ELAPSED.get() + Duration::from_micros(20))
}

/// Threads whose timeouts expire at once, and that can be ended where they park.
pub(crate) mod thread {
    use std::cell::{OnceCell, RefCell};
    use std::io;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::Arc;
    use std::time::Duration;

    use loom::sync::Condvar;
    use loom::thread::JoinHandle;

    use super::{ELAPSED, Mutex};

    /// loom's own stacks are too small for a loop.
    const STACK_WORDS: usize = 1 << 15;
    const MOST_IN_BACKGROUND: usize = loom::MAX_THREADS - 2;

    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    enum Token {
        #[default]
        Absent,
        Present,
        End,
    }

    /// Lets one thread wait for another. A call that comes first is kept for the next wait.
    #[derive(Clone, Debug, Default)]
    pub(crate) struct Thread(Arc<(Mutex<Token>, Condvar)>);

    impl Thread {
        pub(crate) fn unpark(&self) {
            self.give(Token::Present);
        }

        fn give(&self, token: Token) {
            let mut held = self.0.0.lock();
            if *held != Token::End {
                *held = token;
            }
            self.0.1.notify_one();
        }

        pub(crate) fn wait(&self) {
            let mut token = self.0.0.lock();
            while *token == Token::Absent {
                token = self.0.1.wait(token).unwrap();
            }
            if std::mem::take(&mut *token) == Token::End {
                drop(token);
                resume_unwind(Box::new(Token::End));
            }
        }

        /// A wait with no time to spare: it only uses up the call, if there was one.
        pub(crate) fn glance(&self) {
            *self.0.0.lock() = Token::Absent;
        }
    }

    thread_local!(static CURRENT: OnceCell<Thread> = const { OnceCell::new() });
    std::thread_local!(static BACKGROUND: RefCell<Vec<(Thread, JoinHandle<()>)>> = RefCell::default());

    pub(crate) fn current() -> Thread {
        CURRENT.with(|current| current.get_or_init(Thread::default).clone())
    }

    pub(crate) fn park() {
        current().wait();
    }

    pub(crate) fn park_timeout(time: Duration) {
        ELAPSED.set(ELAPSED.get() + time);
    }

    pub(crate) fn sleep(_: Duration) {
        loom::thread::yield_now();
    }

    pub(crate) fn spawn<T: Send + 'static>(
        f: impl FnOnce() -> T + Send + 'static,
    ) -> JoinHandle<T> {
        loom::thread::Builder::new().stack_size(STACK_WORDS).spawn(f).unwrap()
    }

    /// Starts the threads that would live as long as the process.
    pub(crate) struct Builder;

    impl Builder {
        pub(crate) fn new() -> Self {
            Self
        }

        pub(crate) fn name(self, _: String) -> Self {
            self
        }

        pub(crate) fn stack_size(self, _: usize) -> Self {
            self
        }

        pub(crate) fn spawn(self, f: impl FnOnce() + Send + 'static) -> io::Result<()> {
            // loom has room for only so many. A system may refuse one just as well.
            if BACKGROUND.with_borrow(Vec::len) == MOST_IN_BACKGROUND {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            let thread = Thread::default();
            let own = thread.clone();
            let handle = spawn(move || {
                CURRENT.with(|current| current.set(own).unwrap());
                match catch_unwind(AssertUnwindSafe(f)) {
                    Err(panic) if !panic.is::<Token>() => resume_unwind(panic),
                    _ => {}
                }
            });
            BACKGROUND.with_borrow_mut(|all| all.push((thread, handle)));
            Ok(())
        }
    }

    /// Unwinds each at its next `park`: loom takes a thread that is left over for a deadlock.
    pub(crate) fn end_background_threads() {
        while let Some((thread, handle)) = BACKGROUND.with_borrow_mut(Vec::pop) {
            thread.give(Token::End);
            handle.join().unwrap();
        }
    }
}
