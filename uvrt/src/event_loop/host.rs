//! Being driven by another loop, which waits on this one's poller. Between runs it counts as asleep.

use std::time::Duration;

use super::Core;
use super::clock::Moment;
use super::inbox::Reason;

impl Core {
    /// How long a host may sleep before it must run the loop again. `None` is for ever.
    pub(crate) fn sleep_limit(&self) -> Option<Duration> {
        let clock = &self.shared.clock;
        if self.must_stay_awake() || self.run_queue.has_ready() || self.shared.inbox.bell.has_rung()
        {
            return Some(Duration::ZERO);
        }
        let wake_at = self.timers.next_alarm().at;
        (wake_at != Moment::NEVER).then(|| wake_at.since(clock.now()))
    }

    /// From now on, whatever gives the loop work between runs makes its descriptor ready.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(crate) fn embed(&self) {
        self.embedded.set(true);
        if !self.is_running() {
            self.doze_for_host();
        }
    }

    pub(super) fn doze_for_host(&self) {
        if self.embedded.get() && !self.shared.inbox.bell.fall_asleep() {
            self.shared.notify();
        }
    }

    /// Tells a host that the timeout which it was given may be too long by now.
    #[inline]
    pub(crate) fn wake_host(&self) {
        if self.embedded.get() && !self.is_running() {
            self.shared.ring(Reason::Review);
        }
    }
}
