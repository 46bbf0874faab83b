//! The pool's waiting jobs: first come, first served, except that slow ones have a cap.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Fast,
    Slow,
}

/// A job's number in its lane, by which it can be withdrawn in constant time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket(pub(super) u32);

struct Line<J> {
    /// A withdrawn job leaves a gap, but never at the front. Each has its number across lanes.
    jobs: VecDeque<Option<(u64, J)>>,
    front: u32,
    waiting: usize,
}

impl<J> Line<J> {
    fn new() -> Self {
        Self { jobs: VecDeque::new(), front: 0, waiting: 0 }
    }

    fn first_number(&self) -> Option<u64> {
        Some(self.jobs.front()?.as_ref()?.0)
    }

    fn remove(&mut self, index: usize) -> Option<J> {
        let (_, job) = self.jobs.get_mut(index)?.take()?;
        self.waiting -= 1;
        while self.jobs.front().is_some_and(Option::is_none) {
            self.jobs.pop_front();
            self.front = self.front.wrapping_add(1);
        }
        Some(job)
    }
}

pub(super) struct Queue<J> {
    lanes: [Line<J>; 2],
    submitted: u64,
    /// How many more slow jobs may run.
    slow_room: usize,
}

impl<J> Queue<J> {
    pub(super) fn new(slow_limit: usize) -> Self {
        Self { lanes: [Line::new(), Line::new()], submitted: 0, slow_room: slow_limit }
    }

    pub(super) fn len(&self) -> usize {
        self.lanes.iter().map(|line| line.waiting).sum()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &J> {
        self.lanes.iter().flat_map(|line| &line.jobs).flatten().map(|(_, job)| job)
    }

    /// How many jobs could start now.
    pub(super) fn runnable(&self) -> usize {
        let [fast, slow] = &self.lanes;
        fast.waiting + slow.waiting.min(self.slow_room)
    }

    pub(super) fn next_ticket(&self, lane: Lane) -> Ticket {
        let line = &self.lanes[lane as usize];
        Ticket(line.front.wrapping_add(line.jobs.len() as u32))
    }

    pub(super) fn push(&mut self, job: J, lane: Lane) {
        let line = &mut self.lanes[lane as usize];
        self.submitted += 1;
        line.waiting += 1;
        line.jobs.push_back(Some((self.submitted, job)));
    }

    /// The caller reports the job's end to [`Self::finish`].
    pub(super) fn pop(&mut self) -> Option<(J, Lane)> {
        let [fast, slow] = self.lanes.each_ref().map(Line::first_number);
        let lane = match slow {
            Some(slow) if self.slow_room > 0 && fast.is_none_or(|fast| slow < fast) => Lane::Slow,
            _ => Lane::Fast,
        };
        let job = self.lanes[lane as usize].remove(0)?;
        self.slow_room -= usize::from(lane == Lane::Slow);
        Some((job, lane))
    }

    pub(super) fn finish(&mut self, lane: Lane) {
        self.slow_room += usize::from(lane == Lane::Slow);
    }

    pub(super) fn withdraw(&mut self, ticket: Ticket, is_it: impl Fn(&J) -> bool) -> Option<J> {
        self.lanes.iter_mut().find_map(|line| {
            let index = ticket.0.wrapping_sub(line.front) as usize;
            line.jobs.get(index)?.as_ref().filter(|(_, job)| is_it(job))?;
            line.remove(index)
        })
    }
}
