//! Dropping a loop, and ending its thread.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;

use futures_lite::future::{self, poll_once};
use uvrt::handle::{Idle, Timer, queue_work};
use uvrt::prelude::*;
use uvrt::{Builder, Loop, Remote, RunMode, default_loop, node, task, time};
use uvrt_tests::support::{Drops, Order, watchdog};

use crate::{HOUR, hold, ms, on_drop, socket_pair, with_loop};

#[test]
fn every_task_and_callback_is_dropped_unrun() {
    watchdog(|| {
        let (owner, drops, order) = (Loop::new().unwrap(), Drops::new(), Order::new());
        let event_loop = &owner.clone();
        let callback = || {
            let (guard, note) = (drops.guard(), order.note("ran"));
            move || {
                let _ = &guard;
                note()
            }
        };
        let parked = event_loop.spawn(hold(drops.guard()));
        event_loop.block_on(async {
            node::set_immediate(callback());
            node::set_timeout(ms(0), callback());
        });
        let (idle, on_idle, on_work) = (Idle::new(event_loop), callback(), callback());
        idle.start(move |_| on_idle());
        Timer::new(event_loop).close(callback());
        queue_work(event_loop, || (), move |_| on_work());
        let [queued, mailed] = [callback(), callback()].map(|callback| async move { callback() });
        let tasks = [parked, event_loop.spawn(queued), event_loop.remote().spawn(mailed)];
        drop(owner);
        assert_eq!((drops.count(), order.take().len()), (8, 0));
        assert!(tasks.into_iter().all(|task| future::block_on(task).unwrap_err().is_cancelled()));
    });
}

#[test]
fn destructors_may_use_the_loop_that_is_ending() {
    watchdog(|| {
        let (event_loop, drops, order) = (Loop::new().unwrap(), Drops::new(), Order::new());
        for _ in 0..3 {
            let (mut socket, peer) = socket_pair();
            let sibling = event_loop.spawn(hold((peer, drops.guard())));
            let (drops, note) = (drops.clone(), order.note("job"));
            let reenter = on_drop(move || {
                sibling.abort();
                uvrt::spawn(hold(drops.guard()));
                node::spawn(hold(drops.guard()));
                let [a, b, c] = [(); 3].map(|()| drops.guard());
                node::next_tick(|| unreachable!("{:p}", &{ a }));
                node::set_immediate(|| unreachable!("{:p}", &{ b }));
                node::set_timeout(ms(0), || unreachable!("{:p}", &{ c }));
                task::spawn_blocking(note);
            });
            event_loop.spawn(async move {
                let _reenter = reenter;
                time::timeout(HOUR, socket.read(&mut [0])).await
            });
        }
        event_loop.run(RunMode::NoWait);
        drop(event_loop);
        assert_eq!((drops.count(), order.take().len()), (18, 3));
    });
}

#[test]
fn jobs_are_waited_for_unless_the_shutdown_timeout_passes() {
    watchdog(|| {
        let (order, event_loop) = (Order::new(), Loop::new().unwrap());
        let note = order.note("finished");
        event_loop.spawn_blocking(move || {
            thread::sleep(ms(10));
            note()
        });
        drop(event_loop);
        assert_eq!(order.take(), ["finished"]);

        let event_loop = Builder::new().shutdown_timeout(ms(1)).build().unwrap();
        let ((release, gate), (result, discarded)) = (mpsc::channel::<()>(), mpsc::channel::<()>());
        event_loop.spawn_blocking(move || (gate.recv(), result));
        drop(event_loop);
        drop(release);
        assert!(discarded.recv().is_err());
        assert_eq!(uvrt::block_on(async { task::spawn_blocking(|| 1).await }).unwrap(), 1);
    });
}

#[test]
fn a_job_that_waits_on_the_loop_fails_instead_of_hanging_teardown() {
    watchdog(|| {
        let (order, (mut socket, _peer)) = (Order::new(), socket_pair());
        let [read, join] = [order.clone(), order.clone()];
        uvrt::block_on(async {
            task::spawn_blocking(move || {
                read.push(future::block_on(socket.read(&mut [0])).is_err())
            });
            task::spawn_blocking(move || join.push(Remote::current().block_on(hold(())).is_err()));
            task::spawn_blocking(|| future::block_on(time::sleep(HOUR)));
            time::sleep(ms(5)).await;
        });
        assert_eq!(order.take(), ["true", "true"]);
    });
}

#[cfg(unix)]
#[test]
fn teardown_sleeps_while_it_waits_even_if_a_destructor_stops_the_loop() {
    use uvrt_tests::support::thread_cpu_time;
    watchdog(|| {
        let event_loop = Loop::new().unwrap();
        event_loop.spawn(hold(on_drop(|| Loop::current().stop())));
        event_loop.spawn_blocking(|| thread::sleep(ms(300)));
        let before = thread_cpu_time();
        drop(event_loop);
        assert!(thread_cpu_time() - before < ms(20), "{:?}", thread_cpu_time() - before);
    });
}

#[test]
fn a_loop_may_be_dropped_by_its_own_task_or_inside_another_loop() {
    with_loop(|outer, _| {
        let (owner, drops) = (Loop::new().unwrap(), Drops::new());
        let view = owner.clone();
        view.spawn(hold(drops.guard()));
        view.spawn(async {
            node::immediate().await;
            drop(owner)
        });
        view.run(RunMode::Default);
        assert_eq!((drops.count(), view.is_alive()), (1, false));

        let inner = Loop::new().unwrap();
        let task = inner.spawn(hold(drops.guard()));
        outer.spawn(async {
            node::immediate().await;
            drop(inner)
        });
        assert!(outer.block_on(task).unwrap_err().is_cancelled());
        assert_eq!(drops.count(), 2);
    });
}

#[test]
fn handles_and_spawns_are_harmless_after_the_loop_is_gone() {
    watchdog(|| {
        let (owner, drops) = (Loop::new().unwrap(), Drops::new());
        let (view, timer) = (owner.clone(), Timer::new(&owner));
        timer.start(HOUR, None, |_| {});
        let immediate = owner.block_on(async { node::set_immediate(|| {}) });
        drop(owner);
        assert!(timer.is_closing() && !timer.is_active() && !immediate.has_ref());
        node::clear_immediate(&immediate);
        let guard = drops.guard();
        timer.close(|| drop(guard));
        for task in [view.spawn(hold(drops.guard())), view.remote().spawn(hold(drops.guard()))] {
            assert!(future::block_on(task).unwrap_err().is_cancelled());
        }
        assert_eq!(drops.count(), 3);
    });
}

#[test]
fn a_thread_ends_cleanly_whichever_thread_local_was_touched_first() {
    thread_local!(static KEPT: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) });
    for user_first in [true, false] {
        let (drops, (mut socket, mut peer)) = (Drops::new(), socket_pair());
        let guard = drops.guard();
        let task = watchdog(move || {
            if user_first {
                KEPT.with(|_| ());
            }
            let (own, mut nap) = (Loop::new().unwrap(), time::sleep(HOUR));
            let task = default_loop().spawn(hold(Rc::new(guard)));
            default_loop().block_on(poll_once(&mut nap));
            own.spawn(time::sleep(HOUR));
            own.block_on(poll_once(socket.read(&mut [0])));
            let timer = Timer::new(&default_loop());
            timer.start(HOUR, None, |_| {});
            KEPT.with_borrow_mut(|kept| kept.push(Box::new((own, nap, socket, timer))));
            task
        });
        assert!(future::block_on(task).unwrap_err().is_cancelled());
        assert_eq!(drops.count(), 0, "no task's destructor runs while a thread ends");
        assert_eq!(std::io::Read::read(&mut peer, &mut [0]).unwrap(), 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn teardown_closes_the_loops_descriptors_whoever_still_refers_to_it() {
    uvrt_tests::support::Child::new().run(|| {
        let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let (mut socket, _peer) = socket_pair();
        let (before, owner) = (open(), Loop::new().unwrap());
        let wakeup = uvrt::handle::Async::new(&owner, |_| {});
        let _kept = (owner.clone(), owner.remote(), wakeup.sender(), owner.spawn(hold(())));
        owner.block_on(poll_once(socket.read(&mut [0])));
        assert!(open() > before);
        drop(owner);
        assert_eq!(open(), before);
    });
}
