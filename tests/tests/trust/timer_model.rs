//! The timer queue against a sorted list, on a paused clock.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use proptest::prelude::*;
use uvrt::handle::Timer;
use uvrt::time::{self, Duration, Instant, Sleep};
use uvrt::{Builder, Loop};
use uvrt_tests::support::watchdog;

/// Even ones are handles, and odd ones futures.
const TIMERS: usize = 24;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Starts a timer, or resets it.
    Set(usize, Duration),
    /// Gives the first timer the deadline of the second, plus some nanoseconds.
    Tie(usize, usize, u64),
    Cancel(usize),
    /// Lets the clock go from timer to timer.
    Sleep(Duration),
    /// Moves the clock past them all at once.
    Jump(Duration),
}

/// Every order of magnitude is as likely, and so every level of the wheel. Many lie at the edge of
/// a slot.
fn delay(most_bits: u32) -> impl Strategy<Value = Duration> {
    let nanos = (0..=most_bits).prop_flat_map(|bits| {
        let edge = 1u64 << bits;
        prop_oneof![3 => 0..=edge, 1 => edge - 1..=edge + 1]
    });
    nanos.prop_map(Duration::from_nanos)
}

fn step() -> impl Strategy<Value = Step> {
    let huge = [Duration::MAX, Duration::from_nanos(u64::MAX), Duration::from_secs(1 << 40)];
    let huge = prop::sample::select(huge.to_vec());
    prop_oneof![
        12 => (0..TIMERS, delay(62)).prop_map(|(timer, delay)| Step::Set(timer, delay)),
        1 => (0..TIMERS, huge).prop_map(|(timer, delay)| Step::Set(timer, delay)),
        6 => (0..TIMERS, 0..TIMERS, 0..2u64).prop_map(|(a, b, nanos)| Step::Tie(a, b, nanos)),
        3 => (0..TIMERS).prop_map(Step::Cancel),
        3 => delay(54).prop_map(Step::Sleep),
        1 => delay(54).prop_map(Step::Jump),
    ]
}

/// Which timer fired, and how long after the start.
type Firing = (usize, Duration);

#[derive(Default)]
struct Model {
    now: Duration,
    /// By deadline, and then by the order of starting.
    waiting: Vec<Firing>,
}

impl Model {
    fn cancel(&mut self, timer: usize) {
        self.waiting.retain(|&(other, _)| other != timer);
    }

    fn set(&mut self, timer: usize, delay: Duration) {
        self.cancel(timer);
        self.waiting.push((timer, self.now.saturating_add(delay)));
        self.waiting.sort_by_key(|&(_, deadline)| deadline);
    }

    fn due_in(&self, timer: usize) -> Duration {
        let found = self.waiting.iter().find(|&&(other, _)| other == timer);
        found.map_or(Duration::ZERO, |&(_, deadline)| deadline - self.now)
    }

    fn pass(&mut self, time: Duration) -> Vec<Firing> {
        self.now += time;
        self.waiting.extract_if(.., |&mut (_, deadline)| deadline <= self.now).collect()
    }
}

struct Alarm {
    timer: usize,
    start: Instant,
    fired: Arc<Mutex<Vec<Firing>>>,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.fired.lock().unwrap().push((self.timer, self.start.elapsed()));
    }
}

enum Real {
    Handle(Timer),
    Future(Option<Sleep>),
}

impl Real {
    fn set(&mut self, delay: Duration, alarm: Waker) {
        match self {
            Self::Handle(timer) => timer.start(delay, None, move |_| alarm.wake_by_ref()),
            Self::Future(sleep) => {
                match (sleep.as_mut(), Instant::now().checked_add(delay)) {
                    (Some(sleep), Some(deadline)) => Pin::new(sleep).reset(deadline),
                    _ => *sleep = Some(time::sleep(delay)),
                }
                let sleep = Pin::new(sleep.as_mut().unwrap());
                assert!(sleep.poll(&mut Context::from_waker(&alarm)).is_pending());
            }
        }
    }

    fn cancel(&mut self) {
        match self {
            Self::Handle(timer) => timer.stop(),
            Self::Future(sleep) => *sleep = None,
        }
    }
}

async fn compare(steps: Vec<Step>) {
    let (start, fired, mut model) = (Instant::now(), Arc::new(Mutex::default()), Model::default());
    let pair = |_| [Real::Handle(Timer::new(&Loop::current())), Real::Future(None)];
    let mut timers: Vec<_> = (0..TIMERS / 2).flat_map(pair).collect();
    let alarm = |timer| Arc::new(Alarm { timer, start, fired: fired.clone() }).into();
    for step in steps {
        let mut set = |model: &mut Model, timer: usize, delay| {
            model.set(timer, delay);
            timers[timer].set(delay, alarm(timer));
            Vec::new()
        };
        let expected = match step {
            Step::Set(timer, delay) => set(&mut model, timer, delay),
            Step::Tie(timer, other, nanos) => {
                let delay = model.due_in(other).saturating_add(Duration::from_nanos(nanos));
                set(&mut model, timer, delay)
            }
            Step::Cancel(timer) => {
                model.cancel(timer);
                timers[timer].cancel();
                Vec::new()
            }
            Step::Sleep(time) => {
                time::sleep(time).await;
                model.pass(time)
            }
            Step::Jump(time) => {
                time::advance(time).await;
                model.pass(time).into_iter().map(|(timer, _)| (timer, model.now)).collect()
            }
        };
        assert_eq!(std::mem::take(&mut *fired.lock().unwrap()), expected, "at {step:?}");
        assert_eq!(start.elapsed(), model.now);
    }
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn timers_fire_as_a_sorted_list_says(mut steps in prop::collection::vec(step(), 0..150)) {
        // Long enough to bring down timers from the top of the wheel.
        steps.push(Step::Sleep(Duration::from_nanos(1 << 62)));
        watchdog(|| Builder::new().start_paused(true).build().unwrap().block_on(compare(steps)));
    }
}
