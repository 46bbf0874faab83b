//! Describing a child and starting it.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ExitStatus, Output, Stdio};

use super::{Child, orphans};
use crate::sys::process::setup::{Options, Setup};
use crate::sys::sync::MutexGuard;

/// Builds a child process, like [`std::process::Command`]. No shell sees the arguments.
///
/// Starting one blocks the thread until the program has been loaded. That is quickest with
/// `posix_spawn`, which `std` uses unless it is asked for [`uid`](Self::uid), [`gid`](Self::gid),
/// [`pre_exec`](Self::pre_exec), an extra [`fd`](Self::fd), [`detached`](Self::detached),
/// [`default_signals`](Self::default_signals) or a search of a changed `PATH`.
///
/// ```
/// use std::process::Stdio;
/// use uvrt::{prelude::*, process::Command};
///
/// # uvrt::block_on(async {
/// let mut sort = Command::new("sort").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
/// sort.stdin.take().unwrap().write_all(b"b\na\n").await?;
/// assert_eq!(sort.wait_with_output().await?.stdout, b"a\nb\n");
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct Command {
    std: process::Command,
    setup: Option<Setup>,
    kill_on_drop: bool,
}

impl From<process::Command> for Command {
    fn from(std: process::Command) -> Self {
        Self { std, setup: None, kill_on_drop: false }
    }
}

impl Command {
    /// Runs `program`, which is looked for in the child's `PATH` unless it contains a slash.
    pub fn new<S: AsRef<OsStr>>(program: S) -> Self {
        process::Command::new(program).into()
    }

    /// The command inside.
    pub fn as_std(&self) -> &process::Command {
        &self.std
    }

    /// The command inside, to change.
    pub fn as_std_mut(&mut self) -> &mut process::Command {
        &mut self.std
    }

    /// The command inside, which knows nothing of [`Self::kill_on_drop`].
    pub fn into_std(self) -> process::Command {
        self.std
    }

    fn with(
        &mut self,
        change: impl FnOnce(&mut process::Command) -> &mut process::Command,
    ) -> &mut Self {
        change(&mut self.std);
        self
    }

    #[inline]
    fn options(&mut self) -> MutexGuard<'_, Options> {
        self.setup.get_or_insert_with(|| Setup::attach(&mut self.std)).options()
    }

    /// Adds an argument.
    pub fn arg<S: AsRef<OsStr>>(&mut self, arg: S) -> &mut Self {
        self.with(|std| std.arg(arg))
    }

    /// Adds several arguments.
    pub fn args<I, S>(&mut self, args: I) -> &mut Self
    where
        I: IntoIterator<Item = S>,
        S: AsRef<OsStr>,
    {
        self.with(|std| std.args(args))
    }

    /// Sets the name that the program sees as its own.
    pub fn arg0<S: AsRef<OsStr>>(&mut self, arg: S) -> &mut Self {
        self.with(|std| std.arg0(arg))
    }

    /// Sets an environment variable.
    pub fn env<K: AsRef<OsStr>, V: AsRef<OsStr>>(&mut self, key: K, val: V) -> &mut Self {
        self.with(|std| std.env(key, val))
    }

    /// Sets several environment variables.
    pub fn envs<I, K, V>(&mut self, vars: I) -> &mut Self
    where
        I: IntoIterator<Item = (K, V)>,
        K: AsRef<OsStr>,
        V: AsRef<OsStr>,
    {
        self.with(|std| std.envs(vars))
    }

    /// Keeps a variable from the child.
    pub fn env_remove<K: AsRef<OsStr>>(&mut self, key: K) -> &mut Self {
        self.with(|std| std.env_remove(key))
    }

    /// Starts from an empty environment.
    pub fn env_clear(&mut self) -> &mut Self {
        self.with(|std| std.env_clear())
    }

    /// Sets the child's working directory.
    pub fn current_dir<P: AsRef<Path>>(&mut self, dir: P) -> &mut Self {
        self.with(|std| std.current_dir(dir))
    }

    /// Sets the child's input. By default it is this process's.
    pub fn stdin<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Self {
        self.with(|std| std.stdin(cfg))
    }

    /// Sets the child's output. By default it is this process's.
    pub fn stdout<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Self {
        self.with(|std| std.stdout(cfg))
    }

    /// Sets the child's error output. By default it is this process's.
    pub fn stderr<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Self {
        self.with(|std| std.stderr(cfg))
    }

    /// Gives the child `source` as its descriptor `number`, whatever numbers are in use here.
    ///
    /// The command keeps `source` open, so drop it before waiting for the end of a pipe. Most
    /// programs expect `source` to be in blocking mode.
    ///
    /// ```
    /// # uvrt::block_on(async {
    /// let (reader, writer) = std::io::pipe()?;
    /// uvrt::process::Command::new("sh").args(["-c", "echo hi >&3"]).fd(3, writer).status().await?;
    /// assert_eq!(std::io::read_to_string(reader)?, "hi\n");
    /// # std::io::Result::Ok(()) }).unwrap();
    /// ```
    pub fn fd(&mut self, number: RawFd, source: impl Into<OwnedFd>) -> &mut Self {
        let source = source.into();
        match number {
            0 => self.stdin(source),
            1 => self.stdout(source),
            2 => self.stderr(source),
            _ => {
                self.options().set_slot(number, source);
                self
            }
        }
    }

    /// Sets the child's user id.
    pub fn uid(&mut self, id: u32) -> &mut Self {
        self.with(|std| std.uid(id))
    }

    /// Sets the child's group id.
    pub fn gid(&mut self, id: u32) -> &mut Self {
        self.with(|std| std.gid(id))
    }

    /// Puts the child in a process group; with 0, in a new one that it leads.
    pub fn process_group(&mut self, pgroup: i32) -> &mut Self {
        self.with(|std| std.process_group(pgroup))
    }

    /// Starts the child in a session of its own, out of reach of this terminal's Ctrl-C and
    /// hang-up. It leads a new group too, so this does not go with [`Self::process_group`].
    #[inline]
    pub fn detached(&mut self, detached: bool) -> &mut Self {
        if detached || self.setup.is_some() {
            self.options().new_session = detached;
        }
        self
    }

    /// Starts the child with no signal blocked or ignored, as libuv does. Otherwise it inherits
    /// both, but for `SIGPIPE`, as with `std`; that is what `nohup` relies on.
    #[inline]
    pub fn default_signals(&mut self, default_signals: bool) -> &mut Self {
        if default_signals || self.setup.is_some() {
            self.options().default_signals = default_signals;
        }
        self
    }

    /// Runs `f` in the child, just before the program.
    ///
    /// # Safety
    ///
    /// As for [`CommandExt::pre_exec`]: `f` may only do what is async-signal-safe.
    #[allow(unsafe_code)]
    pub unsafe fn pre_exec<F>(&mut self, f: F) -> &mut Self
    where
        F: FnMut() -> io::Result<()> + Send + Sync + 'static,
    {
        // SAFETY: the caller's promise.
        self.with(|std| unsafe { std.pre_exec(f) })
    }

    /// Has the child sent `SIGKILL` if its [`Child`] is dropped while it runs. Off by default.
    pub fn kill_on_drop(&mut self, kill_on_drop: bool) -> &mut Self {
        self.kill_on_drop = kill_on_drop;
        self
    }

    /// What [`Self::kill_on_drop`] is set to.
    pub fn get_kill_on_drop(&self) -> bool {
        self.kill_on_drop
    }

    /// Starts the child. It needs no running loop until it is waited for.
    ///
    /// # Errors
    ///
    /// If the program cannot be run. The error names it, and no process is left behind.
    #[inline]
    pub fn spawn(&mut self) -> io::Result<Child> {
        orphans::reap_stranded();
        let child = match &mut self.setup {
            Some(setup) => setup.spawn(&mut self.std),
            None => self.std.spawn(),
        };
        Child::new(child.map_err(|error| self.explain(&error))?, self.kill_on_drop)
    }

    /// A missing directory gives the same error as a missing program, so both are named.
    #[inline]
    fn explain(&self, error: &io::Error) -> io::Error {
        let program = self.std.get_program();
        let place =
            self.std.get_current_dir().map(|dir| format!(" in {dir:?}")).unwrap_or_default();
        io::Error::new(error.kind(), format!("cannot run {program:?}{place}: {error}"))
    }

    /// Starts the child now, and returns a wait for its status. Any pipes to it are closed.
    ///
    /// # Errors
    ///
    /// As for [`Self::spawn`] and [`Child::wait`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the [`Child`].
    #[inline]
    pub fn status(&mut self) -> impl Future<Output = io::Result<ExitStatus>> + use<> {
        let child = self.spawn();
        async {
            let mut child = child?;
            (child.stdout, child.stderr) = (None, None);
            child.wait().await
        }
    }

    /// Starts the child now, and returns a wait for all that it prints. Both outputs are set to
    /// pipes, whatever they were.
    ///
    /// # Errors
    ///
    /// As for [`Self::spawn`] and [`Child::wait_with_output`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the [`Child`], and what has been read.
    #[inline]
    pub fn output(&mut self) -> impl Future<Output = io::Result<Output>> + use<> {
        let child = self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        async { child?.wait_with_output().await }
    }
}
