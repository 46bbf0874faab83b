//! A background tokio runtime, for crates that call tokio's own timers and sockets.

use std::io;

use tokio::runtime::{Builder, Handle, Runtime};

use crate::event_loop::Shared;
use crate::sys::fork::PerProcess;
use crate::sys::sync::Mutex;

/// Started at the first use and never stopped, so that pooled connections can outlive a loop.
static RUNTIME: PerProcess<Mutex<Option<Runtime>>> = PerProcess::new(Mutex::default);

impl super::Builder {
    /// Whether the loop and its pool jobs run inside the context of a background tokio runtime, so
    /// that crates which use tokio's timers, sockets or `spawn` work unchanged. Off by default.
    ///
    /// The process has one such runtime, with one worker thread. What those crates spawn runs there.
    pub fn tokio_context(mut self, enter: bool) -> Self {
        self.install_context = enter.then_some(install);
        self
    }
}

fn install(shared: &Shared) -> io::Result<()> {
    let mut runtime = RUNTIME.get().lock();
    if runtime.is_none() {
        let mut builder = Builder::new_multi_thread();
        *runtime = Some(builder.worker_threads(1).thread_name("uvrt-tokio").enable_all().build()?);
    }
    shared.context.get_or_init(|| enter);
    Ok(())
}

fn enter(run: &mut dyn FnMut()) {
    // Entering would panic while the thread ends.
    let ending = Handle::try_current().is_err_and(|why| why.is_thread_local_destroyed());
    let handle = RUNTIME.get().lock().as_ref().map(|runtime| runtime.handle().clone());
    let _entered = handle.as_ref().filter(|_| !ending).map(Handle::enter);
    run();
}
