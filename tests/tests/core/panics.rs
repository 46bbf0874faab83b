//! A panic in a callback unwinds out of the run, one in a task is its result, and the loop goes on.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use uvrt::handle::{Idle, Poll, Stream, queue_work};
use uvrt::io::{self, Interest};
use uvrt::{Loop, Phase, RunMode, node, task};
use uvrt_tests::support::{Drops, tcp_pair, watchdog};

use crate::phases::once_in;
use crate::{hold, ms, on_drop, run, with_loop};

/// Panics without the hook's report.
fn boom() {
    resume_unwind(Box::new("boom"))
}

fn panics<T>(body: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(body)).is_err()
}

type Callback = Rc<dyn Fn()>;

/// Queues three callbacks that each panic. Every run must get to exactly one more of them.
fn each_run_gets_further(queue: impl Fn(&Loop, Callback) -> Box<dyn Any> + Send + 'static) {
    with_loop(move |event_loop, order| {
        let note = order.note("ran");
        let callback: Callback = Rc::new(move || {
            note();
            boom()
        });
        let mut handles = Vec::new();
        let mut panicked = usize::from(panics(|| {
            event_loop.block_on(async {
                handles.extend((0..3).map(|_| queue(event_loop, callback.clone())))
            })
        }));
        while panics(|| event_loop.run(RunMode::Default)) {
            assert!(Loop::try_current().is_none());
            panicked += 1;
        }
        assert_eq!((panicked, order.take().len(), event_loop.is_alive()), (3, 3, false));
    });
}

#[test]
fn a_panic_in_any_phase_leaves_the_rest_for_the_next_run() {
    for phase in Phase::ALL {
        each_run_gets_further(move |event_loop, callback| {
            // The poll before a check handle would block.
            let idle = (phase == Phase::Check).then(|| Idle::new(event_loop));
            idle.iter().for_each(|idle| {
                idle.start(|_| {});
                idle.set_ref(false)
            });
            Box::new((idle, once_in(event_loop, phase, move || callback())))
        });
    }
}

#[test]
fn so_does_one_in_a_tick_a_microtask_an_immediate_a_timeout_or_after_a_job() {
    let queues: [fn(Callback); 5] = [
        |callback| node::next_tick(move || callback()),
        |callback| node::queue_microtask(move || callback()),
        |callback| drop(node::set_immediate(move || callback())),
        |callback| drop(node::set_timeout(ms(0), move || callback())),
        |callback| drop(queue_work(&Loop::current(), || (), move |_| callback())),
    ];
    for queue in queues {
        each_run_gets_further(move |_, callback| {
            queue(callback);
            Box::new(())
        });
    }
}

#[test]
fn so_does_one_in_a_poll_handle() {
    each_run_gets_further(|event_loop, callback| {
        let (near, far) = tcp_pair();
        let poll = Poll::new(event_loop, near).unwrap();
        poll.start(Interest::WRITABLE, move |poll, _| {
            poll.stop();
            callback()
        })
        .unwrap();
        Box::new((poll, far))
    });
}

#[test]
fn a_stream_goes_on_after_its_callbacks_panic() {
    with_loop(|event_loop, order| {
        let stream = Stream::from_halves(event_loop, &b"data"[..], io::sink());
        let fail = |name| {
            let note = order.note(name);
            move || {
                note();
                boom()
            }
        };
        let (on_read, on_drain) = (fail("read"), fail("drain"));
        stream.set_high_water_mark(1);
        stream.read_start(move |_, _| on_read());
        stream.on_drain(move |_| on_drain());
        for on_write in [fail("write 1"), fail("write 2")] {
            stream.write("x", move |_, _| on_write()).unwrap();
        }
        while panics(|| event_loop.run(RunMode::Default)) {}
        assert_eq!(order.take(), ["write 1", "write 2", "drain", "read", "read"]);
    });
}

#[test]
fn a_run_that_unwinds_uses_up_its_stop() {
    with_loop(|event_loop, _| {
        let _handle = once_in(event_loop, Phase::Idle, || {
            Loop::current().stop();
            boom()
        });
        assert!(panics(|| event_loop.run(RunMode::Default)));
        let task = event_loop.spawn(task::yield_now());
        assert!(!event_loop.run(RunMode::Default));
        assert!(task.is_finished());
    });
}

#[test]
fn a_panic_drops_the_main_future_and_leaves_the_loop_usable() {
    with_loop(|event_loop, _| {
        let drops = Drops::new();
        assert!(panics(|| event_loop.block_on(async {
            task::yield_now().await;
            boom()
        })));
        assert!(panics(|| event_loop.block_on(async {
            node::set_immediate(boom);
            hold(drops.guard()).await
        })));
        assert_eq!(drops.count(), 1);
        assert!(!event_loop.run(RunMode::Default));
    });
}

#[test]
fn a_panic_in_a_task_or_in_its_destructor_is_a_join_error() {
    run(async |_| {
        let error = uvrt::spawn(async { panic!("number {}", 7) }).await.unwrap_err();
        assert!(error.to_string().contains("number 7"), "{error}");

        let ready_with = |bomb| {
            std::future::poll_fn(move |_| {
                let _ = &bomb;
                std::task::Poll::Ready(())
            })
        };
        let [unpolled, parked] =
            [uvrt::spawn(hold(on_drop(boom))), node::spawn(hold(on_drop(boom)))];
        unpolled.abort();
        parked.abort();
        for task in
            [unpolled, parked, uvrt::spawn(ready_with(on_drop(boom))), task::spawn_blocking(boom)]
        {
            assert_eq!(task.await.unwrap_err().into_panic().downcast_ref(), Some(&"boom"));
        }
    });
}

#[test]
fn an_unclaimed_output_or_payload_may_panic_when_dropped() {
    run(async |order| {
        let bomb = || {
            let note = order.note("dropped");
            on_drop(move || {
                note();
                boom()
            })
        };
        let (output, payload, late) = (bomb(), bomb(), bomb());
        drop(uvrt::spawn(async { output }));
        drop(uvrt::spawn(async { resume_unwind(Box::new(payload)) }));
        let finished = uvrt::spawn(async { late });
        task::yield_now().await;
        drop(finished);
        assert_eq!(order.take().len(), 3);
    });
}

#[test]
fn panicking_destructors_do_not_cut_teardown_short() {
    watchdog(|| {
        let (event_loop, drops) = (Loop::new().unwrap(), Drops::new());
        let bomb = || {
            let held = (drops.guard(), on_drop(boom));
            move || {
                std::hint::black_box(&held);
            }
        };
        let mut handles = Vec::new();
        event_loop.block_on(async {
            for _ in 0..2 {
                uvrt::spawn(hold(bomb()));
                node::set_immediate(bomb());
                node::set_timeout(ms(0), bomb());
                let callback = bomb();
                queue_work(&event_loop, || (), move |_| callback());
                handles.extend(Phase::ALL.map(|phase| once_in(&event_loop, phase, bomb())));
            }
        });
        drop(event_loop);
        assert_eq!(drops.count(), 22);
    });
}
