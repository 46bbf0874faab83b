//! Taking a dump.
//!
//! Nothing is recorded when a wait begins. Instead each waker that the loop holds is matched with
//! the task or handle whose waker has the same data pointer.

use std::collections::{BinaryHeap, HashMap};
use std::task::Waker;

use super::dump::{Dump, Entry, EntryKind, Wait};
use crate::event_loop::handles::Resource;
use crate::event_loop::running;
use crate::event_loop::target::Target;
use crate::event_loop::task_info::{Id, Kind, TaskInfo, TaskRef};
use crate::event_loop::{Core, Key};
use crate::pool::{self, Class, JobNote};
use crate::sys::poller::Side;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Waiter {
    Waker(*const ()),
    Handle(Key),
    Task(Id),
}

impl From<&Waker> for Waiter {
    fn from(waker: &Waker) -> Self {
        Self::Waker(waker.data())
    }
}

#[derive(Default)]
struct Waits(HashMap<Waiter, Vec<Wait>>);

impl Waits {
    fn gather(core: &Core, jobs: &[(JobNote, bool)]) -> Self {
        let (mut waits, now) = (Self::default(), core.shared.clock.now());
        let mut add_target = |target: &Target, wait| match target.handle(core) {
            Some(key) => waits.add(Waiter::Handle(key), wait),
            None => target.with_waker(core, |waker| waits.add(waker.into(), wait)),
        };
        core.timers.for_each_waiting(|at, target| add_target(target, Wait::Timer(at.since(now))));
        core.immediates.for_each_future(|target| add_target(target, Wait::NextIteration));
        core.for_each_descriptor_wait(|waker, side, about| {
            let (descriptor, writing) = (about.number, side == Side::Write);
            waits.add(
                waker.into(),
                Wait::Io { descriptor, writing, local: about.local, peer: about.peer },
            );
        });
        for (job, _) in jobs {
            job.submitted_by.inspect(|&task| waits.add(Waiter::Task(task), Wait::Job(job.id)));
        }
        waits
    }

    fn add(&mut self, waiter: Waiter, wait: Wait) {
        let waits = self.0.entry(waiter).or_default();
        if waits.last() != Some(&wait) {
            waits.push(wait);
        }
    }

    /// What any of `names` waits on, or else `otherwise`.
    fn take(&mut self, names: [Option<Waiter>; 2], otherwise: Option<Wait>) -> Vec<Wait> {
        let found: Vec<_> =
            names.iter().flatten().filter_map(|name| self.0.remove(name)).flatten().collect();
        if found.is_empty() { otherwise.into_iter().collect() } else { found }
    }
}

pub(super) fn take(core: &Core) -> Dump {
    let jobs = pool::jobs_of(core.id());
    let mut waits = Waits::gather(core, &jobs);
    let handles = core.handles.all();
    let handles = handles
        .iter()
        .map(|handle| (handle.state().key.rank(), handle_entry(&**handle, &mut waits)))
        .collect();
    let mut entries = in_order(tasks(core, &mut waits));
    entries.extend(in_order(handles));
    core.immediates.for_each_callback(|location, keeps_alive| {
        let (kind, waits) = (EntryKind::Handle("set_immediate"), vec![Wait::NextIteration]);
        entries.push(Entry { kind, name: None, location, waits, keeps_alive });
    });
    entries.extend(jobs.iter().map(|&(job, started)| Entry {
        kind: EntryKind::Job(job.id),
        name: core.tasks.name_by_id(job.id),
        location: job.origin,
        waits: vec![if started { Wait::Nothing } else { Wait::PoolThread }],
        keeps_alive: job.class == Class::Awaited,
    }));
    let (mut entries, mut others): (Vec<_>, _) =
        entries.into_iter().partition(|entry| entry.keeps_alive);
    entries.append(&mut others);
    Dump { thread: std::thread::current().name().map(str::to_owned), entries }
}

/// Sorted by number. Of those with the same number, the first is kept.
fn in_order(numbered: Vec<(u64, Entry)>) -> Vec<Entry> {
    // A heap takes a tenth of the code that `sort` does, and every program compiles this.
    let places = numbered.iter().enumerate().map(|(index, (number, _))| (*number, index));
    let mut places = places.collect::<BinaryHeap<_>>().into_sorted_vec();
    places.dedup_by_key(|(number, _)| *number);
    places.into_iter().map(|(_, index)| numbered[index].1.clone()).collect()
}

/// Those that are ready come first, and may come again among the parked.
fn tasks(core: &Core, waits: &mut Waits) -> Vec<(u64, Entry)> {
    let entry = |task: &TaskInfo, waits| {
        let (name, keeps_alive) = (core.tasks.name_of(task), core.tasks.counts(task));
        (
            task.id.0.get(),
            Entry {
                kind: EntryKind::Task(task.id),
                name,
                location: task.origin,
                waits,
                keeps_alive,
            },
        )
    };
    let parked = |task: &TaskRef| {
        let names = [Some((&task.waker).into()), Some(Waiter::Task(task.info().id))];
        entry(task.info(), waits.take(names, Some(Wait::Elsewhere)))
    };
    let mut tasks = Vec::new();
    let mut add_ready = |task: &TaskInfo| {
        if task.kind != Kind::Job && task.home == Some(core.id()) {
            tasks.push(entry(task, vec![Wait::Nothing]));
        }
    };
    core.run_queue.for_each_task(|task| add_ready(task.metadata()));
    running::with(|task| task.map(add_ready));
    tasks.extend(core.tasks.parked().iter().map(parked));
    tasks
}

fn handle_entry(handle: &dyn Resource, waits: &mut Waits) -> Entry {
    let state = handle.state();
    let busy = handle.has_requests() || state.is_closing();
    let otherwise =
        (state.is_active() || busy).then(|| match handle.runs_every_iteration() || busy {
            true => Wait::NextIteration,
            false => Wait::Elsewhere,
        });
    Entry {
        kind: EntryKind::Handle(state.kind),
        name: None,
        location: state.origin.get(),
        waits: waits
            .take([Some(Waiter::Handle(state.key)), handle.waker().map(Waiter::from)], otherwise),
        keeps_alive: busy || state.is_active() && state.has_ref(),
    }
}
