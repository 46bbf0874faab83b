// Nothing that may be tied to one thread can go to another, or come back from it. Each case has a
// function of its own, or the compiler would report only some.
use std::future::{Ready, ready};
use std::rc::Rc;

use uvrt::handle::queue_work;
use uvrt::task::spawn_blocking;
use uvrt::{Loop, Remote};

fn remote_future(remote: Remote, future: impl Future<Output = ()> + 'static) {
    remote.spawn(future);
}

fn remote_maker(remote: Remote, make: impl FnOnce() -> Ready<()> + 'static) {
    remote.spawn_with(make);
}

fn remote_wait(remote: Remote, future: impl Future<Output = ()> + 'static) {
    let _ = remote.block_on(future);
}

fn remote_job(remote: Remote, job: impl FnOnce() + 'static) {
    remote.spawn_blocking(job);
}

fn loop_job(event_loop: Loop, job: impl FnOnce() + 'static) {
    event_loop.spawn_blocking(job);
}

fn free_job(job: impl FnOnce() + 'static) {
    spawn_blocking(job);
}

fn work(event_loop: Loop, job: impl FnOnce() + 'static) {
    queue_work(&event_loop, job, drop);
}

fn results(event_loop: Loop, remote: Remote) {
    remote.spawn_with(|| ready(Rc::new(())));
    remote.spawn_blocking(|| Rc::new(()));
    spawn_blocking(|| Rc::new(()));
    queue_work(&event_loop, || Rc::new(()), drop);
}

fn main() {}
