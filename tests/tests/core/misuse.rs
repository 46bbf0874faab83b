//! Misuse panics at the caller's line, with a message that gives the fix.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use uvrt::handle::{Idle, Timer};
use uvrt::{Loop, Remote, RunMode, node, task, time};
use uvrt_tests::support::Child;

use crate::ms;

uvrt::task_local! {
    static UNSET: u8;
}

/// Replaces the panic hook, so it is for child processes.
#[track_caller]
fn assert_panics<T>(advice: &str, misuse: impl FnOnce() -> T) {
    static REPORT: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|report| *REPORT.lock().unwrap() = report.to_string()));
    let result = panic::catch_unwind(AssertUnwindSafe(misuse));
    drop(panic::take_hook());
    assert!(result.is_err(), "no panic");
    let (report, caller) = (REPORT.lock().unwrap(), panic::Location::caller());
    assert!(report.contains(&format!("{}:{}:", caller.file(), caller.line())), "{report}");
    assert!(report.contains(advice), "{report}");
}

#[test]
fn free_functions_need_a_running_loop() {
    Child::new().run(|| {
        let _not_running = uvrt::default_loop();
        let fix = "call it inside `#[uvrt::main]`";
        assert_panics(fix, || uvrt::spawn(async {}));
        assert_panics(fix, || task::spawn_blocking(|| ()));
        assert_panics(fix, || task::Builder::new().spawn(async {}));
        assert_panics(fix, || task::JoinSet::new().spawn(async {}));
        assert_panics(fix, || node::spawn(async {}));
        assert_panics(fix, || node::next_tick(|| {}));
        assert_panics(fix, || node::queue_microtask(|| {}));
        assert_panics(fix, || node::set_immediate(|| {}));
        assert_panics(fix, || node::set_timeout(ms(1), || {}));
        assert_panics(fix, || node::set_interval(ms(1), |_| {}));
        assert_panics(fix, || _ = Loop::current());
        assert_panics(fix, || _ = Remote::current());
        assert_panics(fix, || [time::pause()]);
    });
}

#[test]
fn a_run_cannot_nest_and_the_outer_one_goes_on() {
    Child::new().run(|| {
        let (other, fix) = (Loop::new().unwrap(), "`.await` the future instead");
        assert_panics("use `Loop::block_on`", || other.remote().block_on(async {}));
        uvrt::block_on(async {
            assert_panics(fix, || uvrt::block_on(async {}));
            assert_panics(fix, || uvrt::Builder::new().block_on(async {}));
            assert_panics(fix, || Loop::current().run(RunMode::NoWait));
            assert_panics(fix, || other.block_on(async {}));
            assert_panics(fix, || other.remote().block_on(async {}));
            time::sleep(ms(1)).await;
        });
    });
}

#[test]
fn what_is_closed_or_unset_says_so() {
    Child::new().run(|| {
        let event_loop = Loop::new().unwrap();
        let (timer, idle) = (Timer::new(&event_loop), Idle::new(&event_loop));
        assert_panics("needs `start` first", || timer.restart(ms(1)));
        event_loop.block_on(async {
            assert_panics("call `time::pause` first", || [time::resume()]);
            assert_panics("call `time::pause` first", || time::advance(ms(1)));
            time::pause();
            assert_panics("already paused", || [time::pause()]);
        });
        let view = event_loop.clone();
        drop(event_loop);
        let fix = "make a new one";
        assert_panics(fix, || timer.start(ms(1), None, |_| {}));
        assert_panics(fix, || idle.start(|_| {}));
        assert_panics(fix, || Timer::new(&view));
        assert_panics(fix, || view.run(RunMode::Default));
        assert_panics(fix, || uvrt::handle::queue_work(&view, || (), drop));
        assert_panics("use `yield_now`", || time::interval(ms(0)));
        assert_panics("use `task::try_id`", || _ = task::id());
        assert_panics("inside its `scope`", || UNSET.get());
    });
}
