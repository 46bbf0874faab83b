//! Values that belong to a future, lent to a thread-local while it is polled or dropped.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::{fmt, mem, thread};

use crate::event_loop::current::Defer;

/// Declares task-local keys, of type [`LocalKey`](crate::task::LocalKey).
///
/// ```
/// uvrt::task_local! {
///     static REQUEST: u32;
/// }
///
/// uvrt::block_on(REQUEST.scope(7, async {
///     uvrt::task::yield_now().await;
///     assert_eq!(REQUEST.get(), 7);
/// }));
/// ```
#[macro_export]
macro_rules! task_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty);* $(;)?) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::task::LocalKey<$type> = {
            ::std::thread_local! {
                static SLOT: ::std::cell::RefCell<::std::option::Option<$type>> =
                    const { ::std::cell::RefCell::new(::std::option::Option::None) };
            }
            $crate::task::LocalKey { slot: SLOT }
        };
    )*};
}

/// The key of a task-local value, made by [`task_local!`]. Spawned tasks do not inherit values.
#[derive(Debug)]
pub struct LocalKey<T: 'static> {
    #[doc(hidden)]
    pub slot: thread::LocalKey<RefCell<Option<T>>>,
}

impl<T: 'static> LocalKey<T> {
    /// Gives the key `value` whenever `future` is polled or dropped.
    pub fn scope<F: Future>(&'static self, value: T, future: F) -> TaskLocalFuture<T, F> {
        TaskLocalFuture { key: self, value: Some(value), future: Some(future) }
    }

    /// Gives the key `value` while `f` runs.
    ///
    /// # Panics
    ///
    /// Inside [`Self::with`] on the same key.
    pub fn sync_scope<F: FnOnce() -> R, R>(&'static self, value: T, f: F) -> R {
        self.lend(&mut Some(value), f)
    }

    fn lend<R>(&'static self, value: &mut Option<T>, f: impl FnOnce() -> R) -> R {
        // While the thread ends there is no slot, and `f` finds no value.
        let mut swap = || {
            let _ = self.slot.try_with(|slot| {
                let slot = slot.try_borrow_mut();
                mem::swap(
                    value,
                    &mut slot.expect("a task-local's scope cannot begin inside its `with`"),
                );
            });
        };
        swap();
        let _take_back = Defer(swap);
        f()
    }

    /// Passes the value to `f`.
    ///
    /// # Panics
    ///
    /// Outside the key's [`scope`](Self::scope).
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> R {
        self.try_with(f).expect("this task-local is not set: run the code inside its `scope`")
    }

    /// Passes the value to `f`, or fails outside the key's [`scope`](Self::scope).
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> Result<R, AccessError> {
        self.slot
            .try_with(|slot| slot.borrow().as_ref().map(f))
            .ok()
            .flatten()
            .ok_or(AccessError(()))
    }
}

impl<T: Clone + 'static> LocalKey<T> {
    /// A clone of the value. Panics as [`Self::with`] does.
    #[track_caller]
    pub fn get(&'static self) -> T {
        self.with(T::clone)
    }

    /// A clone of the value, or an error outside the key's [`scope`](Self::scope).
    pub fn try_get(&'static self) -> Result<T, AccessError> {
        self.try_with(T::clone)
    }
}

pin_project_lite::pin_project! {
    /// The future of [`LocalKey::scope`].
    #[derive(Debug)]
    #[must_use = "futures do nothing unless awaited"]
    pub struct TaskLocalFuture<T: 'static, F> {
        key: &'static LocalKey<T>,
        value: Option<T>,
        #[pin]
        future: Option<F>,
    }

    impl<T: 'static, F> PinnedDrop for TaskLocalFuture<T, F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.key.slot.try_with(|slot| slot.try_borrow_mut().is_ok()) == Ok(true) {
                this.key.lend(this.value, || this.future.set(None));
            }
        }
    }
}

impl<T: 'static, F> TaskLocalFuture<T, F> {
    /// Takes the value out, after which the key is not set for this future.
    pub fn take_value(self: Pin<&mut Self>) -> Option<T> {
        self.project().value.take()
    }
}

impl<T: 'static, F: Future> Future for TaskLocalFuture<T, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let future = this.future.as_pin_mut().expect("it is taken only when dropped");
        this.key.lend(this.value, || future.poll(cx))
    }
}

/// A task-local was read outside its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessError(());

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the task-local value is not set")
    }
}

impl std::error::Error for AccessError {}
