//! Random operations on handles, from inside their callbacks, against a model of the rules.
//!
//! Every callback, and every pause between iterations, carries out the next batch of a script. The
//! loop and the model must agree on each call, its phase, and the state of every handle.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use proptest::prelude::*;
use uvrt::handle::{Async, Check, Idle, Prepare, Timer};
use uvrt::{Builder, Loop, Phase, RunMode};

const SLOTS: usize = 6;
const ITERATIONS: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    /// Replaces the handle with one that runs in this phase.
    Open(Phase),
    /// Signals an async handle, and starts any other.
    Start {
        repeats: bool,
    },
    Stop,
    SetRef(bool),
    Close,
    Drop,
}

type Script = VecDeque<Vec<(usize, Op)>>;

#[derive(Debug, PartialEq)]
enum Seen {
    Call(usize, Phase),
    Active(Vec<bool>),
    Alive(bool),
}

fn op() -> impl Strategy<Value = Op> {
    use Phase::{Check, Idle, Poll, Prepare, Timers};
    prop_oneof![
        3 => prop::sample::select(vec![Idle, Prepare, Poll, Check, Timers]).prop_map(Op::Open),
        9 => any::<bool>().prop_map(|repeats| Op::Start { repeats }),
        2 => Just(Op::Stop),
        2 => any::<bool>().prop_map(Op::SetRef),
        1 => Just(Op::Close),
        1 => Just(Op::Drop),
    ]
}

struct Modelled {
    phase: Phase,
    /// When it became active, if it is.
    since: Option<u64>,
    repeats: bool,
    signalled: bool,
    referenced: bool,
    closed: bool,
}

#[derive(Default)]
struct Model {
    script: Script,
    slots: [Option<Modelled>; SLOTS],
    closing: Vec<usize>,
    ops: u64,
    seen: Vec<Seen>,
}

impl Model {
    fn apply(&mut self, slot: usize, op: Op) {
        self.ops += 1;
        let now = Some(self.ops);
        match (op, &mut self.slots[slot]) {
            (Op::Open(phase), place) => {
                let since = now.filter(|_| phase == Phase::Poll);
                let (repeats, signalled, referenced, closed) = (false, false, true, false);
                *place = Some(Modelled { phase, since, repeats, signalled, referenced, closed });
            }
            (Op::Drop, place) => *place = None,
            (Op::Start { repeats }, Some(handle)) if !handle.closed => match handle.phase {
                Phase::Poll => handle.signalled = true,
                Phase::Timers => (handle.since, handle.repeats) = (now, repeats),
                _ => handle.since = handle.since.or(now),
            },
            (Op::Stop, Some(handle)) if handle.phase != Phase::Poll => handle.since = None,
            (Op::SetRef(referenced), Some(handle)) => handle.referenced = referenced,
            (Op::Close, Some(handle)) => {
                (handle.since, handle.closed) = (None, true);
                self.closing.push(slot);
            }
            _ => {}
        }
    }

    fn next_batch(&mut self) {
        self.script.pop_front().into_iter().flatten().for_each(|(slot, op)| self.apply(slot, op));
        self.seen.push(Seen::Active((0..SLOTS).map(|slot| self.since(slot).is_some()).collect()));
    }

    fn since(&self, slot: usize) -> Option<u64> {
        self.slots[slot].as_ref()?.since
    }

    fn call(&mut self, slot: usize, phase: Phase) {
        self.seen.push(Seen::Call(slot, phase));
        self.next_batch();
    }

    /// Calls the handles that were active at the start, and have stayed so until their turn.
    fn run_phase(&mut self, phase: Phase) {
        let of_phase = |&slot: &usize| self.slots[slot].as_ref().is_some_and(|h| h.phase == phase);
        let mut due: Vec<_> = (0..SLOTS)
            .filter(of_phase)
            .filter_map(|slot| Some((self.since(slot)?, slot)))
            .collect();
        due.sort();
        if !matches!(phase, Phase::Poll | Phase::Timers) {
            due.reverse();
        }
        for (since, slot) in due {
            let Some(handle) = self.slots[slot].as_mut().filter(|h| h.since == Some(since)) else {
                continue;
            };
            self.ops += 1;
            match phase {
                Phase::Poll if !std::mem::take(&mut handle.signalled) => continue,
                Phase::Timers => handle.since = handle.repeats.then_some(self.ops),
                _ => {}
            }
            self.call(slot, phase);
        }
    }

    fn is_alive(&self) -> bool {
        let counts = |handle: &Modelled| handle.since.is_some() && handle.referenced;
        self.slots.iter().flatten().any(counts) || !self.closing.is_empty()
    }

    fn run(script: Script) -> Vec<Seen> {
        let mut model = Self { script, ..Self::default() };
        for _ in 0..ITERATIONS {
            model.next_batch();
            if model.is_alive() {
                for phase in [Phase::Idle, Phase::Prepare, Phase::Poll, Phase::Check] {
                    model.run_phase(phase);
                }
                for slot in std::mem::take(&mut model.closing).into_iter().rev() {
                    model.call(slot, Phase::Close);
                }
                model.run_phase(Phase::Timers);
            }
            model.seen.push(Seen::Alive(model.is_alive()));
        }
        model.seen
    }
}

enum Handle {
    Idle(Idle),
    Prepare(Prepare),
    Async(Async),
    Check(Check),
    Timer(Timer),
}

macro_rules! whichever {
    ($value:expr, $handle:ident => $body:expr) => {
        match $value {
            Handle::Idle($handle) => $body,
            Handle::Prepare($handle) => $body,
            Handle::Async($handle) => $body,
            Handle::Check($handle) => $body,
            Handle::Timer($handle) => $body,
        }
    };
}

struct Real {
    event_loop: Loop,
    script: RefCell<Script>,
    slots: [RefCell<Option<Handle>>; SLOTS],
    seen: RefCell<Vec<Seen>>,
}

impl Real {
    fn open(&self, phase: Phase, call: impl Fn() + 'static) -> Handle {
        match phase {
            Phase::Idle => Handle::Idle(Idle::new(&self.event_loop)),
            Phase::Prepare => Handle::Prepare(Prepare::new(&self.event_loop)),
            Phase::Poll => Handle::Async(Async::new(&self.event_loop, move |_| call())),
            Phase::Check => Handle::Check(Check::new(&self.event_loop)),
            _ => Handle::Timer(Timer::new(&self.event_loop)),
        }
    }

    fn apply(self: &Rc<Self>, slot: usize, op: Op) {
        let this = self.clone();
        let call = move || {
            this.seen.borrow_mut().push(Seen::Call(slot, Phase::current().unwrap()));
            this.next_batch();
        };
        match (op, &mut *self.slots[slot].borrow_mut()) {
            (Op::Open(phase), place) => *place = Some(self.open(phase, call)),
            (Op::Drop, place) => *place = None,
            (Op::Start { repeats }, Some(handle)) => match handle {
                Handle::Async(handle) => handle.send(),
                _ if whichever!(&handle, handle => handle.is_closing()) => {}
                Handle::Idle(handle) => handle.start(move |_| call()),
                Handle::Prepare(handle) => handle.start(move |_| call()),
                Handle::Check(handle) => handle.start(move |_| call()),
                Handle::Timer(handle) => {
                    handle
                        .start(Duration::ZERO, repeats.then_some(Duration::ZERO), move |_| call());
                }
            },
            (Op::Stop, Some(Handle::Idle(handle))) => handle.stop(),
            (Op::Stop, Some(Handle::Prepare(handle))) => handle.stop(),
            (Op::Stop, Some(Handle::Check(handle))) => handle.stop(),
            (Op::Stop, Some(Handle::Timer(handle))) => handle.stop(),
            (Op::SetRef(on), Some(handle)) => whichever!(handle, handle => handle.set_ref(on)),
            (Op::Close, Some(handle)) => whichever!(handle, handle => handle.close(call)),
            _ => {}
        }
    }

    fn next_batch(self: &Rc<Self>) {
        let batch = self.script.borrow_mut().pop_front();
        batch.into_iter().flatten().for_each(|(slot, op)| self.apply(slot, op));
        let is_active = |handle: &Handle| whichever!(handle, handle => handle.is_active());
        let active = self.slots.iter().map(|slot| slot.borrow().as_ref().is_some_and(is_active));
        self.seen.borrow_mut().push(Seen::Active(active.collect()));
    }

    fn run(script: Script) -> Vec<Seen> {
        let event_loop = Builder::new().start_paused(true).build().unwrap();
        let (script, slots, seen) = (script.into(), Default::default(), RefCell::default());
        let real = Rc::new(Self { event_loop: event_loop.clone(), script, slots, seen });
        for _ in 0..ITERATIONS {
            real.next_batch();
            let alive = event_loop.run(RunMode::NoWait);
            real.seen.borrow_mut().push(Seen::Alive(alive));
        }
        drop(event_loop);
        Rc::into_inner(real).expect("teardown drops every callback").seen.take()
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn callbacks_may_do_anything_to_any_handle(
        script in prop::collection::vec_deque(prop::collection::vec((0..SLOTS, op()), 0..5), 0..100),
    ) {
        prop_assert_eq!(Real::run(script.clone()), Model::run(script));
    }
}
