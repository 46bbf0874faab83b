use std::io::Write as _;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use calloop::generic::Generic;
use rustix::event::{PollFd, PollFlags, Timespec};
use uvrt::handle::{Async, Idle, Timer};
use uvrt::net::TcpStream;
use uvrt::prelude::*;
use uvrt::{Loop, RunMode, task, time};
use uvrt_tests::support::{Order, tcp_pair, watchdog};

use crate::millis;

const EVENTS: [&str; 4] = ["timer", "job", "socket", "other thread"];

/// Gives the loop one thing of each kind to wait for, one after the other.
fn start_work(guest: &Loop, order: &Order) {
    let (order, remote, (near, mut far)) = (order.clone(), guest.remote(), tcp_pair());
    guest.spawn(async move {
        time::sleep(millis(20)).await;
        order.push("timer");
        task::spawn_blocking(|| thread::sleep(millis(10))).await.unwrap();
        order.push("job");
        let later =
            |f: Box<dyn FnOnce() + Send>| thread::spawn(|| (thread::sleep(millis(10)), f()));
        later(Box::new(move || far.write_all(b"!").unwrap()));
        TcpStream::from_std(near).unwrap().read_exact(&mut [0]).await.unwrap();
        order.push("socket");
        later(Box::new(move || drop(remote.spawn(async move { order.push("other thread") }))));
    });
}

/// Keeps the guest alive while it has nothing to do, so that its timeout is for ever.
fn keep_open(guest: &Loop) -> Async {
    Async::new(guest, |_| {})
}

#[test]
fn tokio_drives_a_guest_loop() {
    let (seen, steps) = watchdog(|| {
        let host = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (guest, order) = (Loop::new().unwrap(), Order::new());
        let _open = keep_open(&guest);
        let drive = async {
            let fd = guest.backend_fd().unwrap();
            #[allow(unsafe_code)]
            // SAFETY: it owns the descriptor, which nothing else closes or replaces.
            let fd = unsafe { tokio::io::unix::AsyncFd::register(fd) }.unwrap();
            let (mut seen, mut steps) = (Vec::new(), 0);
            while seen.len() < EVENTS.len() {
                let limit = guest.backend_timeout().unwrap_or(Duration::MAX);
                if let Ok(ready) = tokio::time::timeout(limit, fd.readable()).await {
                    ready.unwrap().clear_ready();
                }
                guest.run(RunMode::NoWait);
                seen.extend(order.take());
                steps += 1;
            }
            (seen, steps)
        };
        let add_while_the_host_waits = async {
            tokio::time::sleep(millis(10)).await;
            start_work(&guest, &order);
        };
        host.block_on(futures_lite::future::zip(drive, add_while_the_host_waits)).0
    });
    assert_eq!(seen, EVENTS);
    assert!(steps < 50, "the host spun: {steps} steps");
}

#[test]
fn calloop_drives_a_guest_loop() {
    let (seen, steps) = watchdog(|| {
        let mut host = calloop::EventLoop::<()>::try_new().unwrap();
        let (guest, order) = (Loop::new().unwrap(), Order::new());
        let _open = keep_open(&guest);
        let fd = Generic::new(
            guest.backend_fd().unwrap(),
            calloop::Interest::READ,
            calloop::Mode::Level,
        );
        host.handle().insert_source(fd, |_, _, ()| Ok(calloop::PostAction::Continue)).unwrap();
        start_work(&guest, &order);
        let (mut seen, mut steps) = (Vec::new(), 0);
        while seen.len() < EVENTS.len() {
            host.dispatch(guest.backend_timeout(), &mut ()).unwrap();
            guest.run(RunMode::NoWait);
            seen.extend(order.take());
            steps += 1;
        }
        (seen, steps)
    });
    assert_eq!(seen, EVENTS);
    assert!(steps < 50, "the host spun: {steps} steps");
}

#[test]
fn each_kind_of_work_added_between_runs_makes_the_descriptor_readable() {
    let guest = Loop::new().unwrap();
    let (fd, open) = (guest.backend_fd().unwrap(), keep_open(&guest));
    let is_readable = || {
        rustix::event::poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&Timespec::default()))
            == Ok(1)
    };
    let (timer, idle) = (Timer::new(&guest), Rc::new(Idle::new(&guest)));
    let parked = guest.spawn(std::future::pending::<()>());
    let additions: [(&str, &dyn Fn()); 7] = [
        ("task", &|| drop(guest.spawn(async {}))),
        ("timer", &|| timer.start(Duration::from_secs(3600), None, |_| {})),
        ("idle", &|| idle.start(Idle::stop)),
        ("async", &|| open.send()),
        ("wake", &|| parked.abort()),
        ("close", &|| timer.close(|| {})),
        ("stop", &|| guest.stop()),
    ];
    for (name, add) in additions {
        guest.run(RunMode::NoWait);
        assert!(!is_readable(), "readable before the {name}");
        add();
        assert!(is_readable(), "the {name} did not wake the host");
    }
}

/// Short timers take another path than long ones: an early alarm, and then a spin.
#[test]
fn a_short_timer_fires_in_one_step_whoever_does_the_waiting() {
    watchdog(|| {
        let (guest, order) = (Loop::new().unwrap(), Order::new());
        let (_fd, timer) = (guest.backend_fd().unwrap(), Timer::new(&guest));
        for delay in [0, 1, 30, 90, 500, 3_000].map(Duration::from_micros) {
            for mode in [RunMode::Once, RunMode::NoWait] {
                let (start, fired) = (std::time::Instant::now(), order.note("fired"));
                timer.start(delay, None, move |_| fired());
                // Takes the wake that the start sent to the host.
                if guest.run(RunMode::NoWait) {
                    let limit = guest.backend_timeout().unwrap();
                    assert!(limit <= delay);
                    thread::sleep(if mode == RunMode::NoWait { limit } else { Duration::ZERO });
                    guest.run(mode);
                }
                assert_eq!(order.take(), ["fired"], "{delay:?} in {mode:?}");
                assert!(start.elapsed() >= delay);
            }
        }
    });
}
