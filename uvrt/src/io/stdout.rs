//! The standard output and the standard error.
//!
//! Their descriptors are shared with other processes, so they are left in blocking mode and written
//! on the pool. Each has one [`Sequence`] for the whole process: writes keep their order, and a full
//! pipe holds one thread however many tasks are waiting.

use std::fmt;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_io::AsyncWrite;

use super::blocking::{Chunk, MAX_CHUNK, Writer, write_class};
use super::tokio_traits::tokio_write;
use crate::sys::file as sys;
use crate::sys::fork::PerProcess;
use crate::task::blocking::{Blocking, Class, Sequence};

struct Output {
    sequence: Arc<Sequence>,
    class: Class,
    write: fn(&[u8]) -> io::Result<usize>,
}

impl Output {
    #[inline]
    fn poll_write(
        &self,
        writer: &mut Writer,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let write = self.write;
        let start =
            |chunk: Chunk| Blocking::after(&self.sequence, self.class, move || chunk.write(write));
        writer.poll_write(cx, bufs, MAX_CHUNK, start)
    }
}

macro_rules! output {
    ($(#[$doc:meta])* fn $function:ident() -> $type:ident) => {
        #[doc = concat!("A writer from [`", stringify!($function), "`].")]
        pub struct $type {
            output: &'static Output,
            writer: Writer,
            std: io::$type,
        }

        $(#[$doc])*
        #[inline]
        pub fn $function() -> $type {
            static OUTPUT: PerProcess<Output> = PerProcess::new(|| Output {
                sequence: Arc::default(),
                class: write_class(sys::is_seekable(&io::$function())),
                write: |bytes| sys::write_standard(io::$function().lock(), bytes),
            });
            $type { output: OUTPUT.get(), writer: Writer::default(), std: io::$function() }
        }

        impl AsyncWrite for $type {
            #[inline]
            fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
                self.poll_write_vectored(cx, &[IoSlice::new(buf)])
            }

            #[inline]
            fn poll_write_vectored(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                bufs: &[IoSlice<'_>],
            ) -> Poll<io::Result<usize>> {
                self.output.poll_write(&mut self.writer, cx, bufs)
            }

            #[inline]
            fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                self.writer.poll_flush(cx)
            }

            /// Only flushes. The descriptor stays open.
            #[inline]
            fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                self.poll_flush(cx)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.std.fmt(f)
            }
        }

        tokio_write!([] $type);
        sys::expose_file!($type, |this| &this.std);
    };
}

output! {
    /// The standard output, be it a terminal, pipe, socket, file or `/dev/null`.
    ///
    /// A write is complete when the kernel has the bytes, so there is nothing to flush, and it
    /// follows whatever `print!` has printed. A full pipe makes the task wait, and not the loop. The
    /// descriptor's flags are never changed.
    ///
    /// Writes from different tasks do not mingle as long as each is one call of at most 2 MiB, and
    /// no other process has made the descriptor non-blocking. For many small ones, use a `BufWriter`.
    ///
    /// ```
    /// # #[uvrt::main] async fn main() -> std::io::Result<()> {
    /// use uvrt::prelude::*;
    ///
    /// uvrt::io::stdout().write_all(b"ready\n").await
    /// # }
    /// ```
    ///
    /// # Cancel safety
    ///
    /// A cancelled write may still land, before any later one. If the next write to the same value
    /// starts with the same bytes, it is taken for a retry and they are not written twice. The
    /// program's exit waits for a cancelled write only if the output is a file.
    fn stdout() -> Stdout
}

output! {
    /// The standard error. All that is said of [`stdout`] holds for it too.
    fn stderr() -> Stderr
}
