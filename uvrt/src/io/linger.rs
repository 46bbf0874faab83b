//! How long a dropped stream goes on sending.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::time::sleep;

const PATIENCE: Duration = Duration::from_secs(30);

/// Polls `send` until it is ready, or until the count that it returns has stood still for too long.
pub(crate) async fn while_progressing(
    mut send: impl FnMut(&mut Context<'_>) -> (Poll<io::Result<()>>, u64),
) -> io::Result<()> {
    let (mut patience, mut sent_before) = (sleep(PATIENCE), None);
    poll_fn(|cx| {
        let (result, sent) = send(cx);
        if result.is_ready() {
            return result;
        }
        if sent_before.replace(sent) != Some(sent) {
            patience = sleep(PATIENCE);
        }
        let gave_up = |()| {
            Err(io::Error::new(io::ErrorKind::TimedOut, "the peer took nothing for 30 seconds"))
        };
        Pin::new(&mut patience).poll(cx).map(gave_up)
    })
    .await
}
