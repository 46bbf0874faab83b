//! How long a dropped stream goes on sending.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::event_loop::current;
use crate::sys::threads;
use crate::task::blocking::{Blocking, Class};
use crate::time::sleep;

const PATIENCE: Duration = Duration::from_secs(30);
/// On a paused clock the patience passes at once, so a real peer gets this much real time as well.
const REAL_GRACE: Duration = Duration::from_secs(2);

/// Polls `send` until it is ready, or until the count that it returns has stood still for too long.
pub(crate) async fn while_progressing(
    mut send: impl FnMut(&mut Context<'_>) -> (Poll<io::Result<()>>, u64),
) -> io::Result<()> {
    let (mut patience, mut sent_before) = (pin!(run_out_of_patience()), None);
    poll_fn(|cx| {
        let (result, sent) = send(cx);
        if result.is_ready() {
            return result;
        }
        if sent_before.replace(sent) != Some(sent) {
            patience.set(run_out_of_patience());
        }
        patience.as_mut().poll(cx).map(Err)
    })
    .await
}

async fn run_out_of_patience() -> io::Error {
    sleep(PATIENCE).await;
    if current::with(|core| core.is_some_and(|core| core.shared.clock.is_paused())) {
        // The job holds the clock still, and ends early if this future is dropped.
        let (_waiting, dropped) = threads::token();
        let _ = Blocking::new(Class::Expendable, move || dropped.comes_within(REAL_GRACE)).await;
    }
    io::Error::new(io::ErrorKind::TimedOut, "the peer took nothing for 30 seconds")
}
