//! Counting and timing what a loop does.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::event_loop::observer::{Event, Work};
use crate::event_loop::{Core, Phase, Shared};
use crate::pool;
use crate::sys::sync::Mutex;

/// A loop's running totals, which any thread can read, even while the loop is blocked.
#[derive(Clone)]
pub struct Metrics(Arc<Mutex<Totals>>);

#[derive(Default)]
struct Totals {
    counted: Snapshot,
    /// What the loop has been doing since the totals were brought up to date.
    open: Option<(Span, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Span {
    Idle,
    Busy(Option<Phase>),
}

/// The totals at one moment. Times are real, even on a paused clock.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// Iterations that have reached their poll phase.
    pub iterations: u64,
    /// Descriptor events, pool results and wakes from other threads that were delivered.
    pub events: u64,
    /// Time spent waiting in the poll phase, spinning included, or not being run.
    pub idle: Duration,
    /// All other time.
    pub active: Duration,
    /// How long the loop went without looking for events, once for each iteration: the longest that
    /// an event may have had to wait.
    pub delay: Histogram,
    /// Tasks and blocking jobs that the loop has started since it was made.
    pub tasks_spawned: u64,
    /// Those of them that have not finished.
    pub tasks_alive: usize,
    /// Polls of tasks.
    pub polls: u64,
    /// Calls of callbacks, ticks and microtasks included.
    pub callbacks: u64,
    /// Threads in the process's pool.
    pub pool_threads: usize,
    /// Those of them that are running a job.
    pub pool_busy: usize,
    /// Jobs, of any loop, that wait for a thread.
    pub pool_queued: usize,
    in_phase: [Duration; Phase::ALL.len()],
}

impl Snapshot {
    /// The part of [`active`](Self::active) that was spent in `phase`.
    pub fn time_in(&self, phase: Phase) -> Duration {
        self.in_phase[phase as usize]
    }

    /// Event-loop utilisation as Node defines it: active time over active and idle time, from 0 to 1.
    #[inline]
    pub fn utilization(&self) -> f64 {
        self.utilization_since(&Self::default())
    }

    /// [`Self::utilization`] over the time since an earlier snapshot.
    pub fn utilization_since(&self, earlier: &Self) -> f64 {
        let active = self.active.saturating_sub(earlier.active);
        let total = active + self.idle.saturating_sub(earlier.idle);
        if total.is_zero() { 0.0 } else { active.div_duration_f64(total) }
    }

    fn add(&mut self, span: Span, time: Duration) {
        let Span::Busy(phase) = span else { return self.idle += time };
        self.active += time;
        phase.inspect(|&phase| self.in_phase[phase as usize] += time);
    }
}

/// Durations, counted in buckets that double in width from 1 µs.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    counts: [u64; 26],
    sum: Duration,
    max: Duration,
}

impl Histogram {
    /// How many were recorded.
    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Their total.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// The longest.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// Each bucket's inclusive upper bound and count. The last bound is `Duration::MAX`.
    pub fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> + '_ {
        let bounds = (0..self.counts.len() - 1).map(|bucket| Duration::from_micros(1 << bucket));
        bounds.chain([Duration::MAX]).zip(self.counts)
    }

    /// A duration that the fraction `quantile` of them did not exceed. At most twice too high.
    #[inline]
    pub fn quantile(&self, quantile: f64) -> Duration {
        let mut left = (quantile * self.count() as f64).ceil() as u64;
        let reached = self.buckets().find(|&(_, count)| {
            left = left.saturating_sub(count);
            left == 0 && count > 0
        });
        reached.map_or(self.max, |(bound, _)| bound.min(self.max))
    }

    fn record(&mut self, duration: Duration) {
        let micros = duration.as_nanos().div_ceil(1000);
        let bucket = micros.next_power_of_two().ilog2() as usize;
        self.counts[bucket.min(self.counts.len() - 1)] += 1;
        self.sum += duration;
        self.max = self.max.max(duration);
    }
}

impl Metrics {
    #[inline]
    pub(super) fn of(shared: &Shared) -> Self {
        let totals = shared.measurements.get_or_init(|| Arc::new(Mutex::new(Totals::default())));
        Self(totals.clone().downcast().expect("only this sets them"))
    }

    /// The totals now. Times include the wait or the phase under way; counts lag by that phase.
    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        let totals = self.0.lock();
        let mut snapshot = totals.counted.clone();
        totals.open.inspect(|&(span, since)| snapshot.add(span, since.elapsed()));
        drop(totals);
        (snapshot.pool_threads, snapshot.pool_busy, snapshot.pool_queued) = pool::load();
        snapshot
    }
}

impl fmt::Debug for Metrics {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot().fmt(f)
    }
}

/// The loop's side. It reads the clock and takes the lock only when the span changes, and a phase
/// in which nothing runs gets no span of its own.
pub(super) struct Meter {
    metrics: Metrics,
    span: Span,
    /// When the loop last looked for events, if it has been running ever since.
    last_look: Option<Instant>,
    iterations: u64,
    /// The loop's own count of deliveries, as last added to the totals.
    delivered: usize,
    polls: u64,
    callbacks: u64,
}

impl Meter {
    pub(super) fn start(core: &Core, metrics: Metrics) -> Self {
        let span = if core.is_running() { Span::Busy(core.phase()) } else { Span::Idle };
        let mut meter = Self {
            metrics,
            span,
            last_look: None,
            iterations: 0,
            delivered: core.poll.delivered.get(),
            polls: 0,
            callbacks: 0,
        };
        meter.last_look = Some(meter.switch(core, Some(span), None)).filter(|_| core.is_running());
        meter
    }

    #[inline]
    pub(super) fn note(&mut self, core: &Core, event: Event<'_>) {
        let busy = Span::Busy(core.phase());
        match event {
            Event::Begin(work) => {
                *(if let Work::Task(_) = work { &mut self.polls } else { &mut self.callbacks }) +=
                    1;
                if self.span != busy {
                    self.switch(core, Some(busy), None);
                }
            }
            Event::Phase(Phase::Poll) => {
                self.iterations += 1;
                self.last_look = Some(self.switch(core, Some(busy), self.last_look));
            }
            // Its sends are work too, though no user code runs.
            Event::Phase(Phase::Pending) if core.has_pending() => {
                _ = self.switch(core, Some(busy), None)
            }
            Event::Enter | Event::Wake => {
                self.last_look = Some(self.switch(core, Some(busy), None))
            }
            Event::Sleep | Event::Leave => _ = self.switch(core, Some(Span::Idle), None),
            Event::Closed => _ = self.switch(core, None, None),
            Event::Phase(_) | Event::End => {}
        }
    }

    /// Brings the totals up to date, begins the span `next`, and returns the time.
    #[inline(never)]
    fn switch(
        &mut self,
        core: &Core,
        next: Option<Span>,
        delayed_since: Option<Instant>,
    ) -> Instant {
        let totals = &mut *self.metrics.0.lock();
        let (now, counted) = (Instant::now(), &mut totals.counted);
        if let Some((span, since)) =
            std::mem::replace(&mut totals.open, next.map(|span| (span, now)))
        {
            counted.add(span, now - since);
        }
        delayed_since.inspect(|&since| counted.delay.record(now - since));
        let before = std::mem::replace(&mut self.delivered, core.poll.delivered.get());
        counted.events += self.delivered.wrapping_sub(before) as u64;
        counted.iterations = self.iterations;
        (counted.polls, counted.callbacks) = (self.polls, self.callbacks);
        (counted.tasks_spawned, counted.tasks_alive) = core.tasks.spawned_and_alive();
        self.span = next.unwrap_or(Span::Idle);
        now
    }
}
