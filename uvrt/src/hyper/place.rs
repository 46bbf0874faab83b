//! Where a server's connections run.

use std::io;

use crate::cluster::Cluster;
use crate::task::JoinHandle;

/// Where [`serve`](super::serve) runs connections that each need a `T`: on [`ThisLoop`], or, if `T`
/// is `Send`, on a [`Cluster`].
pub trait Place<T> {
    /// Starts the task that `make` makes of `value`.
    fn start<M, F>(&self, value: T, make: M) -> JoinHandle<()>
    where
        M: FnOnce(T) -> F + Send + 'static,
        F: Future<Output = ()> + 'static;

    /// Waits until this place is no longer fit to serve.
    fn failure(&self) -> impl Future<Output = io::Error>;
}

/// The loop that awaits the server.
#[derive(Clone, Copy, Debug)]
pub struct ThisLoop;

impl<T> Place<T> for ThisLoop {
    fn start<M, F>(&self, value: T, make: M) -> JoinHandle<()>
    where
        M: FnOnce(T) -> F + Send + 'static,
        F: Future<Output = ()> + 'static,
    {
        crate::spawn(make(value))
    }

    fn failure(&self) -> impl Future<Output = io::Error> {
        std::future::pending()
    }
}

impl<T: Send + 'static> Place<T> for &Cluster {
    fn start<M, F>(&self, value: T, make: M) -> JoinHandle<()>
    where
        M: FnOnce(T) -> F + Send + 'static,
        F: Future<Output = ()> + 'static,
    {
        self.spawn_with(|| make(value))
    }

    fn failure(&self) -> impl Future<Output = io::Error> {
        Cluster::failure(self)
    }
}
