//! Performs a libuv program with `uvrt::handle`.

use std::cell::{Cell, OnceCell};
use std::io::{self, Read};
use std::net::TcpStream;
use std::rc::Rc;
use std::time::Duration;

use uvrt::Loop;
use uvrt::handle::{Async, Check, Idle, Prepare, Stream, Timer};

use super::libuv_program::{Action, Kind, Program, Verb};
use super::trace::Trace;
use crate::support::tcp_pair;

const FAR: Duration = Duration::from_secs(3600);
const BYTE: u8 = b'x';

pub(super) fn run(program: Program, trace: Trace) -> io::Result<()> {
    let event_loop = Loop::new()?;
    let stage =
        Rc::new(Stage { event_loop: event_loop.clone(), program, trace, actors: OnceCell::new() });
    let mut peers = Vec::new();
    let actors = (0..stage.program.handles.len())
        .map(|index| stage.open(index, &mut peers))
        .collect::<io::Result<_>>()?;
    let actors = stage.actors.get_or_init(|| actors);
    stage.perform(&stage.program.main);

    let written: Vec<_> = actors.iter().map(|actor| actor.written.get()).collect();
    // Callbacks hold the stage weakly, so the loop's teardown adds nothing to the trace.
    drop(stage);
    drop(event_loop);
    let mut peers = peers.into_iter();
    peers.try_for_each(|(index, peer)| check_received(index, peer, written[index]))
}

fn check_received(index: usize, mut peer: impl Read, written: usize) -> io::Result<()> {
    let mut received = Vec::new();
    peer.read_to_end(&mut received)?;
    if received == vec![BYTE; written] {
        return Ok(());
    }
    let received = received.escape_ascii();
    Err(io::Error::other(format!(
        "{written} bytes were written to pipe {index}, and its other end got \"{received}\""
    )))
}

enum Handle {
    Idle(Idle),
    Prepare(Prepare),
    Check(Check),
    Timer(Timer),
    Async(Async),
    Pipe(Stream),
}

/// Calls a method that every kind of handle has.
macro_rules! on_any {
    ($handle:expr, $($call:tt)+) => {
        match $handle {
            Handle::Idle(handle) => handle.$($call)+,
            Handle::Prepare(handle) => handle.$($call)+,
            Handle::Check(handle) => handle.$($call)+,
            Handle::Timer(handle) => handle.$($call)+,
            Handle::Async(handle) => handle.$($call)+,
            Handle::Pipe(handle) => handle.$($call)+,
        }
    };
}

/// A handle, and how far it is through its script.
struct Actor {
    handle: Handle,
    calls: Cell<usize>,
    written: Cell<usize>,
}

struct Stage {
    event_loop: Loop,
    program: Program,
    trace: Trace,
    /// Set once the stage exists, since an async handle gets its callback when it is made.
    actors: OnceCell<Vec<Actor>>,
}

impl Stage {
    fn open(
        self: &Rc<Self>,
        index: usize,
        peers: &mut Vec<(usize, TcpStream)>,
    ) -> io::Result<Actor> {
        let event_loop = &self.event_loop;
        let fire = self.callback(index, Self::fire);
        let handle = match self.program.handles[index].kind {
            Kind::Idle => Handle::Idle(Idle::new(event_loop)),
            Kind::Prepare => Handle::Prepare(Prepare::new(event_loop)),
            Kind::Check => Handle::Check(Check::new(event_loop)),
            Kind::Timer => Handle::Timer(Timer::new(event_loop)),
            Kind::Async => Handle::Async(Async::new(event_loop, move |_| fire())),
            Kind::Pipe => {
                let (ours, theirs) = tcp_pair();
                let ours = uvrt::net::TcpStream::from_std(ours)?;
                peers.push((index, theirs));
                Handle::Pipe(Stream::new(event_loop, ours))
            }
        };
        Ok(Actor { handle, calls: Cell::new(0), written: Cell::new(0) })
    }

    fn actor(&self, index: usize) -> &Actor {
        &self.actors.get().expect("the handles are open")[index]
    }

    fn callback(self: &Rc<Self>, index: usize, method: fn(&Rc<Self>, usize)) -> impl Fn() + use<> {
        let stage = Rc::downgrade(self);
        move || {
            if let Some(stage) = stage.upgrade() {
                method(&stage, index);
            }
        }
    }

    fn fire(self: &Rc<Self>, index: usize) {
        let script = &self.program.handles[index];
        let calls = &self.actor(index).calls;
        self.trace.record(format!("{} {index}", script.kind.name()));
        match script.on.get(calls.replace(calls.get() + 1)) {
            Some(actions) => self.perform(actions),
            None if script.kind.is_hook() => self.act(index, Verb::Stop),
            None => {}
        }
    }

    fn closed(self: &Rc<Self>, index: usize) {
        self.trace.record(format!("closed {index}"));
        self.perform(&self.program.handles[index].on_close);
    }

    fn perform(self: &Rc<Self>, actions: &[Action]) {
        let Self { event_loop, trace, .. } = &**self;
        for action in actions {
            match *action {
                Action::Run(mode) => trace.record(format!("returned {}", event_loop.run(mode))),
                Action::Alive => trace.record(format!("alive {}", event_loop.is_alive())),
                Action::StopLoop => event_loop.stop(),
                Action::OnHandle(index, verb) => self.act(index, verb),
            }
        }
    }

    fn act(self: &Rc<Self>, index: usize, verb: Verb) {
        let actor = self.actor(index);
        if on_any!(&actor.handle, is_closing()) {
            return;
        }
        let fire = self.callback(index, Self::fire);
        match (verb, &actor.handle) {
            (Verb::Start, Handle::Idle(idle)) => idle.start(move |_| fire()),
            (Verb::Start, Handle::Prepare(prepare)) => prepare.start(move |_| fire()),
            (Verb::Start, Handle::Check(check)) => check.start(move |_| fire()),
            (Verb::Start, Handle::Timer(timer)) => {
                timer.start(Duration::ZERO, None, move |_| fire());
            }
            (Verb::StartFar, Handle::Timer(timer)) => timer.start(FAR, None, move |_| fire()),
            (Verb::Stop, Handle::Idle(idle)) => idle.stop(),
            (Verb::Stop, Handle::Prepare(prepare)) => prepare.stop(),
            (Verb::Stop, Handle::Check(check)) => check.stop(),
            (Verb::Stop, Handle::Timer(timer)) => timer.stop(),
            (Verb::Send, Handle::Async(signal)) => signal.send(),
            (Verb::Write, Handle::Pipe(pipe)) => {
                actor.written.set(actor.written.get() + 1);
                let queued = pipe.write([BYTE], move |_, _| fire());
                queued.expect("an open pipe accepts a write");
            }
            (Verb::Ref, handle) => on_any!(handle, set_ref(true)),
            (Verb::Unref, handle) => on_any!(handle, set_ref(false)),
            (Verb::Close, handle) => on_any!(handle, close(self.callback(index, Self::closed))),
            (Verb::Active, handle) => {
                let active = on_any!(handle, is_active());
                self.trace.record(format!("active {index} {active}"));
            }
            _ => unreachable!("reading the case refuses {verb:?} on this kind of handle"),
        }
    }
}
