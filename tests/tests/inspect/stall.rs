use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use uvrt::inspect::{Inspector, Stall};
use uvrt::{Loop, Phase, node, task};
use uvrt_tests::example;
use uvrt_tests::support::{Child, TIME_LIMIT};

use crate::millis;

fn reports() -> Receiver<Stall> {
    let (sender, reports) = mpsc::channel();
    Inspector::current()
        .on_stall(millis(20), move |stall| drop(sender.send(stall.clone())))
        .unwrap();
    reports
}

/// Holds the loop until the stall that began at `line` is reported. A busy machine may add others.
fn hold_until_reported(reports: &Receiver<Stall>, line: u32) -> Stall {
    std::iter::repeat_with(|| reports.recv_timeout(TIME_LIMIT).unwrap())
        .find(|stall| stall.location.line() == line)
        .unwrap()
}

#[uvrt::test]
async fn a_task_is_reported_once_while_it_is_still_stuck() {
    let (reports, builder) = (reports(), task::Builder::new().name("two\nlines"));
    let line = line!() + 1;
    let stuck = builder.spawn(async move {
        node::immediate().await;
        let stall = hold_until_reported(&reports, line);
        assert!(reports.recv_timeout(millis(100)).is_err(), "reported twice");
        stall
    });
    let stuck = stuck.unwrap();
    let (id, stall) = (stuck.id(), stuck.await.unwrap());
    assert_eq!(
        (stall.task, stall.phase, stall.location.file()),
        (Some(id), Some(Phase::Check), file!())
    );
    assert!(stall.duration >= millis(20));
    assert!(stall.to_string().contains(r#""two\nlines" from"#), "{stall}");
}

#[test]
fn a_callback_is_reported_with_the_line_that_registered_it() {
    let (sender, seen) = mpsc::channel();
    uvrt::block_on(async {
        let (reports, line) = (reports(), line!() + 2);
        let hold = move || sender.send(hold_until_reported(&reports, line)).unwrap();
        node::set_timeout(millis(1), hold);
    });
    let stall = seen.try_recv().unwrap();
    assert_eq!((stall.task, stall.phase), (None, Some(Phase::Timers)));
}

#[test]
fn the_task_that_asks_for_reports_is_watched_at_once() {
    let stall = uvrt::block_on(async { reports().recv_timeout(TIME_LIMIT).unwrap() });
    assert_eq!((stall.name.as_deref(), stall.phase), (Some("main"), None));
}

#[test]
fn waiting_is_no_stall_and_the_watchdog_ends_with_its_loop() {
    let (sender, reports) = mpsc::channel();
    let event_loop = Loop::new().unwrap();
    Inspector::new(event_loop.remote())
        .on_stall(millis(400), move |_| sender.send(()).unwrap())
        .unwrap();
    event_loop.block_on(uvrt::time::sleep(millis(900)));
    drop(event_loop);
    assert_eq!(reports.recv_timeout(TIME_LIMIT), Err(mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn the_example_names_its_blocking_task() {
    let source = include_str!("../../../examples/stall.rs");
    let line = source.lines().position(|line| line.contains(".spawn(")).unwrap() + 1;
    let output = Command::new(example::build("stall")).env("UVRT_STALL_MS", "50").output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success());
    assert_eq!(
        stderr.matches(&format!("\"resize image\" from examples/stall.rs:{line}:")).count(),
        1,
        "{stderr}"
    );
}

#[test]
fn a_bad_variable_is_named_with_the_values_it_takes() {
    let cases = [
        ("UVRT_STALL_MS", "soon", "milliseconds"),
        ("UVRT_STALL_MS", "0", "1 or more"),
        ("UVRT_STALL_MS", "-5", "milliseconds"),
        ("UVRT_DUMP_SIGNAL", "KILL", "USR1, USR2"),
    ];
    for (name, value, takes) in cases {
        Child::new().case(value).env(name, value).run(|| {
            let message = Loop::new().unwrap_err().to_string();
            assert!([name, value, takes].iter().all(|part| message.contains(part)), "{message}");
        });
    }
}
