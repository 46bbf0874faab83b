//! libuv's handles, with callbacks.
//!
//! A handle belongs to its loop's thread. While it is active and referenced it keeps the loop
//! alive. Dropping it closes it, so keep it for as long as it should work.
//!
//! A callback is given its own handle, and may start, stop, close or drop that or any other. It
//! never runs inside the call that asked for it, and ticks and tasks run after each.

/// What every handle has. The type is a tuple struct round an `Owner`.
macro_rules! common_methods {
    ($handle:ident) => {
        impl $handle {
            /// Closes the handle at once, and runs `callback` in the close phase. Until then the
            /// loop stays alive. On a closed handle it only runs the callback.
            #[track_caller]
            pub fn close(&self, callback: impl FnOnce() + 'static) {
                self.0.close(Some($crate::event_loop::Callback::new(callback)));
            }

            /// With `false`, the handle does not keep the loop alive, but still runs while
            /// something else does.
            pub fn set_ref(&self, referenced: bool) {
                self.0.state().set_ref(referenced);
            }

            /// Whether the handle keeps the loop alive while it is active.
            pub fn has_ref(&self) -> bool {
                self.0.state().has_ref()
            }

            /// Whether the handle is waiting to run its callback.
            pub fn is_active(&self) -> bool {
                self.0.state().is_active()
            }

            /// Whether the handle has been closed.
            pub fn is_closing(&self) -> bool {
                self.0.state().is_closing()
            }

            /// The loop that the handle belongs to.
            pub fn event_loop(&self) -> $crate::Loop {
                $crate::Loop::view(self.0.state().core.clone())
            }
        }

        impl std::fmt::Debug for $handle {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($handle))
                    .field("active", &self.is_active())
                    .field("referenced", &self.has_ref())
                    .field("closing", &self.is_closing())
                    .finish()
            }
        }
    };
}

mod hook;
mod owner;
mod poll;
mod stream;
mod timer;
mod wakeup;
mod work;

pub use hook::{Check, Idle, Prepare};
pub use poll::Poll;
pub use stream::Stream;
pub use timer::Timer;
pub use wakeup::{Async, AsyncSender};
pub use work::{Work, queue_work};
