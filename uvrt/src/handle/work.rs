//! Pool jobs with a callback.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use crate::Loop;
use crate::event_loop::handles::{HandleState, Resource};
use crate::pool::{self, Class};
use crate::task::{AbortHandle, JoinError, JoinHandle, raw};

/// Runs `job` on the thread pool, and then `callback` in the loop's poll phase.
///
/// The request keeps the loop alive. The callback gets an error if the job was cancelled or
/// panicked, or if the system could start no thread for it.
///
/// # Panics
///
/// If the loop has shut down.
///
/// ```
/// use uvrt::{RunMode, default_loop, handle::queue_work};
///
/// queue_work(&default_loop(), || 6 * 7, |result| assert_eq!(result.unwrap(), 42));
/// default_loop().run(RunMode::Default);
/// ```
#[track_caller]
pub fn queue_work<T: Send + 'static>(
    event_loop: &Loop,
    job: impl FnOnce() -> T + Send + 'static,
    callback: impl FnOnce(Result<T, JoinError>) + 'static,
) -> Work {
    let (core, origin) = (&event_loop.core, Location::caller());
    let (task, result) = match pool::start().map(|()| raw::job(None, origin, job)) {
        Ok((task, result)) => (Some(task), result),
        Err(error) => (None, raw::refused(origin, error)),
    };
    let work = Work(result.abort_handle());
    let request = core.open("pool request", origin, |state| Request {
        waker: state.waker(),
        state,
        result: RefCell::new(result),
        callback: Cell::new(Some(callback)),
    });
    request.state.set_active(true);
    match task {
        Some(task) => {
            // It cannot be ready yet. This puts the waker in place.
            let _ = request.poll();
            pool::submit(task, Class::Awaited, Some(&core.shared));
        }
        None => request.waker.wake_by_ref(),
    }
    work
}

/// The token of [`queue_work`]. Dropping it cancels nothing.
#[derive(Clone, Debug)]
pub struct Work(AbortHandle);

impl Work {
    /// Cancels the job if it has not started, and returns whether it did. The callback still runs,
    /// with a cancelled error.
    pub fn cancel(&self) -> bool {
        pool::cancel(self.0.info())
    }
}

struct Request<T, C> {
    state: HandleState,
    waker: Waker,
    result: RefCell<JoinHandle<T>>,
    callback: Cell<Option<C>>,
}

impl<T, C> Request<T, C> {
    fn poll(&self) -> Poll<Result<T, JoinError>> {
        Pin::new(&mut *self.result.borrow_mut()).poll(&mut Context::from_waker(&self.waker))
    }
}

impl<T: 'static, C: FnOnce(Result<T, JoinError>) + 'static> Resource for Request<T, C> {
    fn state(&self) -> &HandleState {
        &self.state
    }

    fn fire(self: Rc<Self>) {
        if let Poll::Ready(result) = self.poll()
            && let Some(callback) = self.callback.take()
        {
            self.state.core.close(self.clone(), None);
            self.state.call(|| callback(result));
        }
    }

    fn release(self: Rc<Self>) {
        self.callback.take();
    }
}
