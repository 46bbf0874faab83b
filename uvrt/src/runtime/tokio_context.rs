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
    let handle = match &mut *runtime {
        Some(runtime) => runtime.handle().clone(),
        None => {
            let mut builder = Builder::new_multi_thread();
            builder.worker_threads(1).thread_name("uvrt-tokio").enable_all();
            runtime.insert(builder.build()?).handle().clone()
        }
    };
    shared.context.get_or_init(|| {
        Box::new(move |run| {
            // Entering would panic while the thread ends.
            let ending = Handle::try_current().is_err_and(|why| why.is_thread_local_destroyed());
            let _entered = (!ending).then(|| handle.enter());
            run();
        })
    });
    Ok(())
}
