//! A running child.

use std::future::poll_fn;
use std::io;
use std::process::{self, ExitStatus, Output};
use std::task::{Context, Poll, ready};

use futures_lite::{AsyncRead, AsyncReadExt, future};

use super::exit::ExitWatch;
use super::{ChildStderr, ChildStdin, ChildStdout, orphans};
use crate::signal::unix::SignalKind;
use crate::sys::process::{Recipient, kill};

/// A process started by [`Command::spawn`](super::Command::spawn).
///
/// Dropping it closes its pipes and leaves it running, unless
/// [`kill_on_drop`](super::Command::kill_on_drop) was set. Either way it leaves no zombie.
#[derive(Debug)]
pub struct Child {
    process: Process,
    /// The child's input, if that was [piped](process::Stdio::piped).
    pub stdin: Option<ChildStdin>,
    /// The child's output, if that was piped.
    pub stdout: Option<ChildStdout>,
    /// The child's error output, if that was piped.
    pub stderr: Option<ChildStderr>,
}

/// Apart from [`Child`], whose fields could not be moved out if it had a destructor.
#[derive(Debug)]
struct Process {
    /// `None` once it is reaped, since its id may then be another process's.
    running: Option<process::Child>,
    status: Option<ExitStatus>,
    /// Made by the first wait.
    watch: Option<ExitWatch>,
    kill_on_drop: bool,
}

impl Process {
    fn id(&self) -> Option<u32> {
        self.running.as_ref().map(process::Child::id)
    }

    #[inline]
    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if let Some(child) = &mut self.running {
            // A wait that does not block can fail only because this is no longer our child.
            let Some(ended) = child.try_wait().transpose() else { return Ok(None) };
            (self.running, self.watch, self.status) = (None, None, ended.ok());
        }
        let lost = "the child's status is lost: other code reaped it, or SIGCHLD is ignored";
        self.status.map(Some).ok_or_else(|| io::Error::other(lost))
    }

    #[inline]
    fn poll_wait(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<ExitStatus>> {
        loop {
            if let Some(status) = self.try_wait()? {
                return Poll::Ready(Ok(status));
            }
            match &mut self.watch {
                Some(watch) => ready!(watch.poll(cx))?,
                None => self.watch = self.id().map(ExitWatch::new).transpose()?,
            }
        }
    }

    /// Looks afresh, in case other code has reaped the child and freed its id.
    #[inline]
    fn live_id(&mut self) -> Option<u32> {
        self.try_wait().ok()?;
        self.id()
    }

    #[inline]
    fn signal(&mut self, recipient: Recipient, kind: SignalKind) -> io::Result<()> {
        let id = self.live_id().ok_or_else(|| io::Error::from_raw_os_error(libc::ESRCH))?;
        kill(id, recipient, kind.into())
    }

    #[inline]
    fn kill(&mut self) -> io::Result<()> {
        self.live_id().map_or(Ok(()), |id| kill(id, Recipient::Process, libc::SIGKILL))
    }
}

impl Drop for Process {
    #[inline]
    fn drop(&mut self) {
        if self.kill_on_drop {
            // Refused only if the child has changed its user, and then it is left to run.
            let _ = self.kill();
        }
        orphans::adopt(self.live_id().and_then(|_| self.running.take()));
    }
}

impl Child {
    #[inline]
    pub(super) fn new(mut child: process::Child, kill_on_drop: bool) -> io::Result<Self> {
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Ok(Self {
            // First, so that the child is reaped even if a pipe fails.
            process: Process { running: Some(child), status: None, watch: None, kill_on_drop },
            stdin: stdin.map(ChildStdin::from_std).transpose()?,
            stdout: stdout.map(ChildStdout::from_std).transpose()?,
            stderr: stderr.map(ChildStderr::from_std).transpose()?,
        })
    }

    /// The process id, until the child is seen to have exited.
    pub fn id(&self) -> Option<u32> {
        self.process.id()
    }

    /// Sends `SIGKILL`, and does not wait. Does nothing if the child has exited.
    ///
    /// # Errors
    ///
    /// If the child has become another user's.
    #[inline]
    pub fn start_kill(&mut self) -> io::Result<()> {
        self.process.kill()
    }

    /// Sends `SIGKILL`, and waits for the child to go.
    ///
    /// # Errors
    ///
    /// As for [`Self::start_kill`] and [`Self::wait`].
    ///
    /// # Cancel safety
    ///
    /// The first poll sends the signal. The status is kept for a later wait.
    pub async fn kill(&mut self) -> io::Result<()> {
        self.start_kill()?;
        self.wait().await.map(drop)
    }

    /// Sends any signal. Number 0 sends nothing, and only asks whether the child still runs.
    ///
    /// # Errors
    ///
    /// `ESRCH` if the child has exited: whoever has its id now is never signalled.
    #[inline]
    pub fn signal(&mut self, kind: SignalKind) -> io::Result<()> {
        self.process.signal(Recipient::Process, kind)
    }

    /// Sends a signal to the group that the child leads, and so to what it has started in turn.
    ///
    /// # Errors
    ///
    /// `ESRCH` if the child has exited, or leads no group; see
    /// [`process_group`](super::Command::process_group).
    #[inline]
    pub fn signal_group(&mut self, kind: SignalKind) -> io::Result<()> {
        self.process.signal(Recipient::Group, kind)
    }

    /// Lets go of the child without killing it, even if it was to be killed on drop.
    #[inline]
    pub fn detach(mut self) {
        self.process.kill_on_drop = false;
    }

    /// Closes the child's [`stdin`](Self::stdin), unless that was taken, and waits for it to exit.
    /// Later calls give the same status.
    ///
    /// # Errors
    ///
    /// If other code has reaped the child, or there is no loop or descriptor to wait with.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no status. The input stays closed.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.stdin = None;
        poll_fn(|cx| self.process.poll_wait(cx)).await
    }

    /// The status, if the child has exited.
    ///
    /// # Errors
    ///
    /// If other code has reaped the child.
    #[inline]
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    /// Waits for the child to exit, and meanwhile reads both of its piped outputs to their ends.
    ///
    /// # Errors
    ///
    /// As for [`Self::wait`], or if a read fails.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the child, and what has been read.
    pub async fn wait_with_output(mut self) -> io::Result<Output> {
        self.stdin = None;
        let outputs = future::try_zip(read_all(self.stdout.take()), read_all(self.stderr.take()));
        let (stdout, stderr) = outputs.await?;
        Ok(Output { status: self.wait().await?, stdout, stderr })
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
