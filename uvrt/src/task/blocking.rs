//! uvrt's own blocking calls (files, lookups) as futures.

use std::io;
use std::panic::{Location, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

pub(crate) use super::sequence::Sequence;
use super::{Id, JoinHandle, raw};
use crate::event_loop::running;
use crate::event_loop::shared::Message;
use crate::event_loop::task_info::Runnable;
use crate::event_loop::{Core, LoopId, current};
use crate::pool;
pub(crate) use crate::pool::Class;

/// A call on the pool, submitted at the first poll. It needs no loop, and can move between them.
///
/// Dropping it cancels a call that is still queued, unless that is [`Class::Awaited`].
#[derive(Debug)]
pub(crate) struct Blocking<T> {
    unsubmitted: Option<Runnable>,
    result: JoinHandle<T>,
    class: Class,
    sequence: Option<Arc<Sequence>>,
    submitted_in: Option<(LoopId, u64)>,
    /// The task for which a wake has been posted. One is enough, and more would breed more.
    put_off_for: Option<Id>,
}

impl<T: Send + 'static> Blocking<T> {
    #[track_caller]
    pub(crate) fn new(class: Class, call: impl FnOnce() -> T + Send + 'static) -> Self {
        let (task, result) = raw::job(None, Location::caller(), call);
        Self {
            unsubmitted: Some(task),
            result,
            class,
            sequence: None,
            submitted_in: None,
            put_off_for: None,
        }
    }

    /// A call that starts once the earlier ones of `sequence` have ended. Dropping it cancels it
    /// only until then, whatever its class.
    #[track_caller]
    pub(crate) fn after(
        sequence: &Arc<Sequence>,
        class: Class,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Self {
        let own = sequence.clone();
        let mut job = Self::new(class, move || {
            let _next = current::Defer(|| own.advance());
            call()
        });
        job.sequence = Some(sequence.clone());
        job
    }
}

/// Runs a fallible `call` on the pool.
pub(crate) async fn run<T: Send + 'static>(
    class: Class,
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    Blocking::new(class, call).await?
}

impl<T> Blocking<T> {
    /// A call that ends while its task is still being polled has that task polled again at once.
    /// Then this puts the result off to the next poll phase, and says so. A foreign waker is left
    /// alone: its owner may be blocking the loop until the result comes.
    fn is_put_off(&mut self, waker: &Waker) -> bool {
        current::with(|core| {
            let core = core.filter(|core| self.submitted_in == Some(core.mail_round()))?;
            let task = running::with_waker(|running| {
                running.filter(|(_, own)| own.will_wake(waker)).map(|(task, _)| task.id)
            });
            let task = task.filter(|_| self.result.is_finished())?;
            if self.put_off_for != Some(task) {
                let waker = waker.clone();
                core.shared.post(Message::Call(Box::new(|_| waker.wake()))).ok()?;
            }
            self.put_off_for = Some(task);
            self.put_off_for
        })
        .is_some()
    }
}

impl<T> Future for Blocking<T> {
    /// Fails only if the pool can start no thread. The call has not run then, and may be retried.
    type Output = io::Result<T>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<T>> {
        if self.is_put_off(cx.waker()) {
            return Poll::Pending;
        }
        // The waker is in place before the call can end, so it returns in the poll phase.
        let result = Pin::new(&mut self.result).poll(cx);
        if self.unsubmitted.is_some() {
            pool::start()?;
        }
        if let Some(task) = self.unsubmitted.take() {
            self.submitted_in = current::with(|core| core.map(Core::mail_round));
            current::with_ambient(|submitter| match &self.sequence {
                Some(sequence) => sequence.submit(task, self.class, submitter),
                None => pool::submit(task, self.class, submitter.map(Arc::as_ref)),
            });
        }
        Poll::Ready(ready!(result).map_err(|error| match error.try_into_panic() {
            Ok(payload) => resume_unwind(payload),
            Err(error) => error.into(),
        }))
    }
}

impl<T> Drop for Blocking<T> {
    fn drop(&mut self) {
        if self.unsubmitted.is_some() || self.result.is_finished() {
            return;
        }
        match &self.sequence {
            Some(sequence) => sequence.withdraw(self.result.id()),
            None if self.class != Class::Awaited => self.result.abort(),
            None => {}
        }
    }
}
