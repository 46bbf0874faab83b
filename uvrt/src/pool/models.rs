//! loom models of the hand-off and of parking. A job that nobody takes shows as a deadlock.

use super::queue::{Lane, Ticket};
use super::size::Size;
use super::workers::{Afterwards, Pool, Work};
use crate::models::check;
use crate::sys::sync::thread::{self, Thread};

struct Step {
    run: Box<dyn FnOnce() + Send>,
    spins: bool,
}

impl Work for Step {
    type Note = ();

    fn note(&self) {}

    fn afterwards(&self) -> Afterwards {
        if self.spins { Afterwards::SpinIfDue } else { Afterwards::Sleep }
    }

    fn keep_ticket(&self, _: Ticket) {}

    fn run(self) {
        (self.run)();
    }
}

#[derive(Clone, Copy)]
struct Rig {
    pool: &'static Pool<Step>,
    lane: Lane,
    spins: bool,
}

impl Rig {
    fn new(base: usize, max: usize) -> Self {
        let pool = Box::leak(Box::new(Pool::new(Size { base, max })));
        Self { pool, lane: Lane::Fast, spins: false }
    }

    /// Submits a job as `task::raw` makes them, and returns the way to wait for its result.
    fn submit(self, work: impl FnOnce() + Send + 'static) -> Thread {
        let done = Thread::default();
        let result = done.clone();
        let run = Box::new(move || {
            work();
            self.pool.expect_worker();
            result.unpark();
        });
        self.pool.start().unwrap();
        self.pool.submit(Step { run, spins: self.spins }, self.lane);
        done
    }

    fn one_after_another(self) {
        (0..3).for_each(|_| self.submit(|| ()).wait());
    }

    /// The first job ends only once the second has run.
    fn blocked_pair(self) {
        let gate = Thread::default();
        let key = gate.clone();
        let first = self.submit(move || gate.wait());
        self.submit(move || key.unpark());
        first.wait();
    }
}

#[test]
fn a_job_reaches_a_worker_that_is_parking() {
    check(3, || Rig::new(1, 1).one_after_another());
}

#[test]
fn a_job_reaches_a_worker_that_is_giving_up_its_spin() {
    check(3, || Rig { spins: true, ..Rig::new(1, 1) }.one_after_another());
}

#[test]
fn two_first_submitters_share_one_worker() {
    check(2, || {
        let rig = Rig::new(1, 1);
        let other = thread::spawn(move || rig.submit(|| ()).wait());
        rig.submit(|| ()).wait();
        other.join().unwrap();
        assert_eq!(rig.pool.load().0, 1);
    });
}

#[test]
fn a_worker_that_takes_a_job_calls_another_for_the_next() {
    check(2, || {
        let rig = Rig { spins: true, ..Rig::new(2, 2) };
        rig.submit(|| ()).wait();
        rig.blocked_pair();
    });
}

#[test]
fn a_stuck_pool_grows_and_serves_on_while_it_shrinks() {
    check(2, || {
        let rig = Rig::new(1, 2);
        rig.blocked_pair();
        rig.submit(|| ()).wait();
    });
}

#[test]
fn a_slow_job_held_back_by_its_cap_runs_when_there_is_room() {
    check(2, || {
        let rig = Rig { lane: Lane::Slow, ..Rig::new(2, 2) };
        [(); 2].map(|()| rig.submit(|| ())).iter().for_each(Thread::wait);
    });
}

#[test]
fn a_worker_that_turns_out_not_to_be_ending_calls_another() {
    check(2, || {
        let (rig, gate) = (Rig::new(2, 2), Thread::default());
        let key = gate.clone();
        let first = rig.submit(move || {
            rig.pool.expect_worker();
            rig.pool.stop_expecting_worker();
            gate.wait();
        });
        rig.submit(move || key.unpark());
        first.wait();
    });
}

#[test]
fn jobs_that_join_a_batch_behind_a_blocked_one_are_reached() {
    check(2, || {
        let (rig, gate) = (Rig::new(2, 2), Thread::default());
        let key = gate.clone();
        let first = rig.submit(move || gate.wait());
        rig.submit(|| ());
        rig.submit(move || key.unpark());
        first.wait();
    });
}

#[test]
fn a_job_that_a_bystander_has_collected_is_still_taken() {
    check(2, || {
        let rig = Rig { spins: true, ..Rig::new(1, 1) };
        let bystander = thread::spawn(move || rig.pool.load());
        (0..2).for_each(|_| rig.submit(|| ()).wait());
        bystander.join().unwrap();
    });
}
