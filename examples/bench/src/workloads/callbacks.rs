//! uvrt's callback face. The peers' sides are in `peers/`.

use std::cell::{Cell, RefCell};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use uvrt::handle::{self, Async, Check, Idle, Poll, Prepare, Stream, Timer};
use uvrt::io::Interest;
use uvrt::net::TcpListener;
use uvrt::{Loop, RunMode, node};

use super::new_loop;
use crate::meter::{BATCH, Meter, Sample};
use crate::trial::Trial;
use crate::{delays, load};

/// Counts callbacks, and stops the loop when the trial has run for long enough.
struct Tally {
    meter: RefCell<Meter>,
    length: Duration,
    /// The clock is read after this many calls.
    batch: usize,
    calls: Cell<usize>,
    finished: Cell<bool>,
}

impl Tally {
    /// Leaked, so that callbacks share it without counting references.
    fn start(trial: Trial, batch: usize) -> &'static Self {
        let (meter, length) = (RefCell::new(Meter::start()), trial.length);
        Box::leak(Box::new(Self {
            meter,
            length,
            batch,
            calls: Cell::new(0),
            finished: Cell::new(false),
        }))
    }

    /// Returns true if this call completed a batch.
    fn count(&self) -> bool {
        self.calls.set(self.calls.get() + 1);
        let complete = self.calls.get() == self.batch;
        if complete {
            let mut meter = self.meter.borrow_mut();
            meter.count(self.calls.take());
            if !meter.runs_for(self.length) {
                self.finished.set(true);
                Loop::current().stop();
            }
        }
        complete
    }

    fn run(&self, event_loop: &Loop) -> Result<Sample> {
        event_loop.run(RunMode::Default);
        ensure!(self.finished.get(), "the loop ran dry before the workload finished");
        self.meter.replace(Meter::start()).finish()
    }
}

pub fn idle(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, BATCH);
    let handles: Vec<_> = (0..trial.size).map(|_| Idle::new(&event_loop)).collect();
    for handle in &handles {
        handle.start(|_| _ = tally.count());
    }
    tally.run(&event_loop)
}

pub fn prepare_and_check(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let (tally, awake) = (Tally::start(trial, BATCH), Idle::new(&event_loop));
    awake.start(|_| {});
    let pairs: Vec<_> =
        (0..trial.size).map(|_| (Prepare::new(&event_loop), Check::new(&event_loop))).collect();
    for (prepare, check) in &pairs {
        prepare.start(|_| _ = tally.count());
        check.start(|_| _ = tally.count());
    }
    tally.run(&event_loop)
}

pub fn asyncs(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, BATCH);
    let again = |handle: &Async| {
        tally.count();
        handle.send();
    };
    let handles: Vec<_> = (0..trial.size).map(|_| Async::new(&event_loop, again)).collect();
    handles.iter().for_each(Async::send);
    tally.run(&event_loop)
}

pub fn polls(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, BATCH);
    let start = |_| {
        let (mut near, far) = UnixStream::pair()?;
        let far = Rc::new(far);
        near.write_all(b"x")?;
        let poll = Poll::new(&event_loop, far.clone())?;
        poll.start(Interest::READABLE, move |_, _| {
            let passed_on = (&*far).read(&mut [0; 2]).and_then(|count| near.write(&b"xx"[..count]));
            assert_eq!(passed_on.ok(), Some(1), "the byte was lost");
            tally.count();
        })?;
        Ok(poll)
    };
    let _handles = (0..trial.size).map(start).collect::<Result<Vec<_>>>()?;
    tally.run(&event_loop)
}

/// In each iteration, `size` chains of ticks that go on as microtasks.
pub fn ticks(trial: Trial) -> Result<Sample> {
    const LINKS: usize = 10;
    fn link(tally: &'static Tally, left: usize) {
        tally.count();
        match left {
            0 => {}
            _ if left >= LINKS / 2 => node::next_tick(move || link(tally, left - 1)),
            _ => node::queue_microtask(move || link(tally, left - 1)),
        }
    }
    fn start(tally: &'static Tally, chains: usize) {
        (0..chains).for_each(|_| node::next_tick(move || link(tally, LINKS - 1)));
        node::set_immediate(move || start(tally, chains));
    }
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, BATCH);
    event_loop.spawn(async move { start(tally, trial.size) });
    tally.run(&event_loop)
}

pub async fn clear_timeouts(trial: Trial) -> Result<Sample> {
    let set = |delay| node::set_timeout(delay, || panic!("a distant timer fired"));
    let _waiting: Vec<_> = (0..trial.size).map(delays::distant).map(set).collect();
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        (0..BATCH).for_each(|index| node::clear_timeout(&set(delays::more_distant(index))));
        meter.count(BATCH);
        node::immediate().await;
    }
    meter.finish()
}

pub fn repeat_timers(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, trial.size.min(BATCH));
    let timers: Vec<_> = (0..trial.size).map(|_| Timer::new(&event_loop)).collect();
    for (timer, period) in timers.iter().zip((0..).map(delays::period)) {
        timer.start(period, Some(period), |_| _ = tally.count());
    }
    tally.run(&event_loop)
}

pub fn immediates(trial: Trial) -> Result<Sample> {
    fn link(tally: &'static Tally) {
        tally.count();
        node::set_immediate(move || link(tally));
    }
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, BATCH);
    event_loop.spawn(async move { (0..trial.size).for_each(|_| link(tally)) });
    tally.run(&event_loop)
}

pub fn cancel_timers(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let start = |delay| start_timer(&event_loop, delay, |_| panic!("a distant timer fired"));
    let _waiting: Vec<_> = (0..trial.size).map(delays::distant).map(start).collect();
    let timer = start(delays::more_distant(0));
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        for index in 0..BATCH {
            timer.restart(delays::more_distant(index));
            ensure!(timer.is_active(), "the timer did not start");
            timer.stop();
        }
        meter.count(BATCH);
    }
    meter.finish()
}

pub fn fire_timers(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    let fired: &Cell<usize> = Box::leak(Box::default());
    let mut meter = Meter::start();
    let start = |delay| start_timer(&event_loop, delay, move |_| fired.set(fired.get() + 1));
    let _timers: Vec<_> = (0..trial.size).map(delays::scattered).map(start).collect();
    event_loop.run(RunMode::Default);
    ensure!(fired.get() == trial.size, "{} timers fired", fired.get());
    meter.count(trial.size);
    meter.finish()
}

fn start_timer(
    event_loop: &Loop,
    delay: Duration,
    callback: impl FnMut(&Timer) + 'static,
) -> Timer {
    let timer = Timer::new(event_loop);
    timer.start(delay, None, callback);
    timer
}

pub fn queue_work(trial: Trial) -> Result<Sample> {
    fn submit_burst(event_loop: &Loop, tally: &'static Tally) {
        for index in 0..tally.batch {
            handle::queue_work(
                event_loop,
                move || index,
                move |result| {
                    assert_eq!(result.ok(), Some(index), "a job lost its result");
                    if tally.count() && !tally.finished.get() {
                        submit_burst(&Loop::current(), tally);
                    }
                },
            );
        }
    }
    let event_loop = new_loop(trial)?;
    let tally = Tally::start(trial, trial.size);
    submit_burst(&event_loop, tally);
    tally.run(&event_loop)
}

pub fn echo(trial: Trial) -> Result<Sample> {
    let event_loop = new_loop(trial)?;
    event_loop.block_on(async {
        let listener = TcpListener::from_std(load::start(trial)?)?;
        // Dropping a stream would close it.
        let mut streams = Vec::new();
        loop {
            let (socket, _) = listener.accept().await?;
            socket.set_nodelay(true)?;
            let stream = Stream::new(&event_loop, socket);
            stream.read_start(|stream, chunk| match chunk {
                Ok(Some(bytes)) if stream.write(bytes, |_, _| {}).is_ok() => {}
                _ => stream.close(|| {}),
            });
            streams.push(stream);
        }
    })
}
