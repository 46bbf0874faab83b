//! The ways to open a file.

use std::path::Path;
use std::{fs, io};

use super::{File, change, inspect};

/// How to open a file. Every option starts off.
///
/// ```no_run
/// # #[uvrt::main] async fn main() -> std::io::Result<()> {
/// let log = uvrt::fs::OpenOptions::new().append(true).create(true).open("server.log").await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct OpenOptions {
    pub(super) std: fs::OpenOptions,
    /// If not, teardown need not wait for the opening, which takes for ever on a lonely FIFO.
    may_change: bool,
}

impl OpenOptions {
    /// Options that are all off.
    pub fn new() -> Self {
        Self { std: fs::OpenOptions::new(), may_change: false }
    }

    /// Allows reading.
    pub fn read(&mut self, read: bool) -> &mut Self {
        self.std.read(read);
        self
    }

    /// Allows writing.
    pub fn write(&mut self, write: bool) -> &mut Self {
        self.std.write(write);
        self
    }

    /// Allows writing, and puts every write at the end of the file.
    pub fn append(&mut self, append: bool) -> &mut Self {
        self.std.append(append);
        self
    }

    /// Empties an existing file. Needs `write`.
    pub fn truncate(&mut self, truncate: bool) -> &mut Self {
        self.std.truncate(truncate);
        self.may_change |= truncate;
        self
    }

    /// Creates the file if it is missing. Needs `write` or `append`.
    pub fn create(&mut self, create: bool) -> &mut Self {
        self.std.create(create);
        self.may_change |= create;
        self
    }

    /// Creates the file, and fails if anything has its name. Needs `write` or `append`.
    pub fn create_new(&mut self, create_new: bool) -> &mut Self {
        self.std.create_new(create_new);
        self.may_change |= create_new;
        self
    }

    /// Opens the file. It is closed on exec. Options that contradict each other are `InvalidInput`.
    ///
    /// If the future is dropped, the file may still be created or emptied, and is then closed.
    pub async fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let options = self.std.clone();
        let open = move |path| options.open(path).map(File::from_std);
        if self.may_change {
            change(path.as_ref(), open).await
        } else {
            inspect(path.as_ref(), open).await
        }
    }
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl From<fs::OpenOptions> for OpenOptions {
    fn from(std: fs::OpenOptions) -> Self {
        Self { std, may_change: true }
    }
}
