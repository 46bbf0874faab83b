//! Prints the last lines of a file, and then whatever is added to it, until Ctrl-C.
//!
//! ```text
//! cargo run --example tail -- [-n LINES] FILE
//! ```
//!
//! Bytes pass through unchanged. A file that is truncated, or rotated by renaming, is followed from
//! its new start, with a note on stderr.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use uvrt::fs::{self, File};
use uvrt::prelude::*;
use uvrt::{signal, time};

const CHUNK: usize = 64 * 1024;
/// How much of what was printed is compared with the file, to see if that has been rewritten.
const MEMORY: u64 = 256;
/// A directory's watcher hears nothing of a link's target, or of writes from another machine.
const RECHECK: Duration = Duration::from_secs(1);

#[uvrt::main]
async fn main() -> ExitCode {
    let Some((path, lines)) = arguments() else {
        eprintln!("usage: tail [-n LINES] FILE");
        return ExitCode::from(2);
    };
    match signal::ctrl_c().or(follow(&path, lines)).await {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("tail: {}: {error}", path.display());
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn arguments() -> Option<(PathBuf, usize)> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [path] => Some((path.into(), 10)),
        [flag, lines, path] if flag == "-n" => Some((path.into(), lines.to_str()?.parse().ok()?)),
        _ => None,
    }
}

async fn follow(path: &Path, lines: usize) -> io::Result<()> {
    let mut log = Log::open(path).await?;
    log.skip_to_last(lines).await?;
    // The directory, because the file under this name may change.
    let mut changes = fs::watch(path.with_file_name(".")).await?;
    loop {
        let successor = log.successor(path).await?;
        log.print_rest(path).await?;
        if let Some(successor) = successor {
            eprintln!("tail: {} was replaced", path.display());
            log = successor;
        } else if let Ok(change) = time::timeout(RECHECK, changes.next_event()).await
            && change?.is_none()
        {
            // The directory has gone, but the name may come back.
            time::sleep(RECHECK).await;
        }
    }
}

struct Log {
    file: File,
    position: u64,
    /// The bytes just before `position`.
    recent: Vec<u8>,
}

impl Log {
    async fn open(path: &Path) -> io::Result<Self> {
        if !fs::metadata(path).await?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Self { file: File::open(path).await?, position: 0, recent: Vec::new() })
    }

    /// Up to `limit` bytes that end at `end`; fewer if the file has shrunk.
    async fn read_before(&self, end: u64, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; limit.min(end) as usize];
        match self.file.read_exact_at(&mut bytes, end.saturating_sub(limit)).await {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(Vec::new()),
            result => result.map(|()| bytes),
        }
    }

    async fn skip_to_last(&mut self, lines: usize) -> io::Result<()> {
        let length = self.file.metadata().await?.len();
        self.position = if lines == 0 { length } else { self.start_of_last(lines, length).await? };
        self.recent = self.read_before(self.position, MEMORY).await?;
        Ok(())
    }

    async fn start_of_last(&self, mut lines: usize, length: u64) -> io::Result<u64> {
        // A newline at the very end starts no line.
        let mut end = length.saturating_sub(1);
        while end > 0 {
            let chunk = self.read_before(end, CHUNK as u64).await?;
            end = end.saturating_sub(CHUNK as u64);
            for (index, _) in chunk.iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n') {
                lines -= 1;
                if lines == 0 {
                    return Ok(end + index as u64 + 1);
                }
            }
        }
        Ok(0)
    }

    /// The length alone would miss a file that has already grown back.
    async fn was_truncated(&self) -> io::Result<bool> {
        Ok(self.read_before(self.position, MEMORY).await? != self.recent)
    }

    /// The file that has taken over `path`. While that is empty, the writer may still use this one.
    async fn successor(&self, path: &Path) -> io::Result<Option<Self>> {
        let look = async {
            let (new, old) = (fs::metadata(path).await?, self.file.metadata().await?);
            let has_taken_over = identity(&new) != identity(&old) && new.len() > 0;
            Ok(if has_taken_over { Some(Self::open(path).await?) } else { None })
        };
        look.await.or_else(|error: io::Error| match error.kind() {
            ErrorKind::NotFound => Ok(None),
            _ => Err(error),
        })
    }

    async fn print_rest(&mut self, path: &Path) -> io::Result<()> {
        let (mut stdout, mut buffer) = (uvrt::io::stdout(), vec![0; CHUNK]);
        loop {
            let count = self.file.read_at(&mut buffer, self.position).await?;
            // After the read, so that nothing is printed from the middle of new contents.
            if self.was_truncated().await? {
                eprintln!("tail: {} was truncated", path.display());
                (self.position, self.recent) = (0, Vec::new());
                continue;
            }
            if count == 0 {
                return Ok(());
            }
            stdout.write_all(&buffer[..count]).await?;
            self.position += count as u64;
            self.recent.extend(&buffer[..count]);
            self.recent.drain(..self.recent.len().saturating_sub(MEMORY as usize));
        }
    }
}

#[cfg(unix)]
fn identity(file: &Metadata) -> impl PartialEq {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
fn identity(file: &Metadata) -> impl PartialEq {
    file.created().ok()
}
