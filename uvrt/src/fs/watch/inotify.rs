//! Watching with inotify, which takes one watch for each directory.
//!
//! Records lag behind the files, so nothing is inferred from them about the tree: whenever a
//! directory comes or goes, that part is read again. A directory is watched before it is listed, so
//! an entry may be reported twice but is never missed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{io, mem};

use super::root::{Root, itself, unless_gone};
use super::{Report, Source, Step, WatchKind, Watcher};
use crate::event_loop::readiness::{Side, Watched};
use crate::sys::watch::inotify::{Change, Inotify, Record, WatchId};
use crate::task::blocking::{self, Class};

struct Tree {
    inotify: Watched<Inotify>,
    root: Root,
    /// `None` once the root has gone.
    root_watch: Option<WatchId>,
    subdirectories: HashMap<WatchId, PathBuf>,
    /// Directories to try again when their permissions change.
    refused: HashSet<PathBuf>,
    reports: Vec<Report>,
}

pub(super) async fn start(root: Root) -> io::Result<Watcher> {
    blocking::run(Class::Expendable, || {
        let explain = |error| root.error(itself(), &error);
        let inotify = Inotify::new().map_err(explain)?;
        let root_watch = Some(inotify.add(&root.locate(itself())).map_err(explain)?);
        let (subdirectories, refused, reports) = Default::default();
        let mut tree = Tree {
            inotify: Watched::new(inotify),
            root,
            root_watch,
            subdirectories,
            refused,
            reports,
        };
        tree.scan(itself(), None)?;
        Ok(Watcher::new(tree.step()))
    })
    .await
}

impl Source for Tree {
    async fn advance(mut self) -> io::Result<Step<Self>> {
        let records = self.inotify.when(Side::Read, Inotify::read).await?;
        let touches_disk = records.iter().any(|record| self.needs_scan(record));
        let apply = move || {
            for record in records {
                if let Err(error) = self.apply(record) {
                    self.reports.push(Err(error));
                }
            }
            Ok(self.step())
        };
        if touches_disk { blocking::run(Class::Expendable, apply).await } else { apply() }
    }
}

impl Tree {
    #[inline]
    fn step(mut self) -> Step<Self> {
        (mem::take(&mut self.reports), self.root_watch.is_some().then_some(self))
    }

    #[inline]
    fn report(&mut self, kind: WatchKind, path: &Path) {
        self.reports.push(self.root.event(kind, path));
    }

    #[inline]
    fn note_refusal(&mut self, directory: &Path, error: io::Error) {
        self.refused.insert(directory.to_owned());
        self.reports.push(Err(error));
    }

    fn needs_scan(&self, record: &Record) -> bool {
        match record.change {
            Change::Appeared | Change::MovedOut | Change::Modified => {
                record.is_dir && self.root.recursive
            }
            change => change == Change::Overflow,
        }
    }

    #[inline]
    fn apply(&mut self, record: Record) -> io::Result<()> {
        let Some(root_watch) = self.root_watch else { return Ok(()) };
        let is_root = record.watch == root_watch;
        let directory = self.subdirectories.get(&record.watch).map(PathBuf::as_path);
        match (record.change, &record.name, directory.or(is_root.then(itself))) {
            (Change::Overflow, ..) => return self.start_over(),
            (_, Some(name), Some(directory)) => {
                return self.apply_to_entry(&directory.join(name), &record);
            }
            (Change::Modified, ..) if is_root => self.report(WatchKind::Modified, itself()),
            (Change::Moved | Change::Ended, ..) if is_root => self.end(),
            (Change::Ended, ..) => _ = self.subdirectories.remove(&record.watch),
            // From a watch since dropped, or about a subdirectory, for which its parent speaks.
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn apply_to_entry(&mut self, path: &Path, record: &Record) -> io::Result<()> {
        let kind = match record.change {
            Change::Appeared => WatchKind::Created,
            Change::Modified => WatchKind::Modified,
            _ => WatchKind::Removed,
        };
        self.report(kind, path);
        let was_refused = self.refused.remove(path);
        if !self.needs_scan(record) || (kind == WatchKind::Modified && !was_refused) {
            return Ok(());
        }
        if record.change == Change::MovedOut {
            for (watch, _) in self.subdirectories.extract_if(|_, below| below.starts_with(path)) {
                self.inotify.get_ref().remove(watch);
            }
            // Two directories that are exchanged each seem to leave after the other has come.
            if !self.add(path)? {
                return Ok(());
            }
            self.report(WatchKind::Created, path);
        }
        self.scan(path, Some(WatchKind::Created))
    }

    #[inline]
    fn end(&mut self) {
        self.report(WatchKind::Removed, itself());
        self.root_watch = None;
    }

    /// The lost records may have told of directories coming and going, even of the root.
    #[inline]
    fn start_over(&mut self) -> io::Result<()> {
        self.report(WatchKind::Overflow, itself());
        if self.inotify.get_ref().add(&self.root.locate(itself())).ok() != self.root_watch {
            self.end();
            return Ok(());
        }
        let before = mem::take(&mut self.subdirectories);
        let scanned = self.scan(itself(), None);
        for watch in before.into_keys().filter(|watch| !self.subdirectories.contains_key(watch)) {
            self.inotify.get_ref().remove(watch);
        }
        scanned
    }

    /// Watches `top` and the directories below it, and reports what they hold as `kind`.
    #[inline]
    fn scan(&mut self, top: &Path, kind: Option<WatchKind>) -> io::Result<()> {
        let mut directories = Vec::from_iter(self.root.recursive.then(|| top.to_owned()));
        while let Some(directory) = directories.pop() {
            if directory != itself() && !self.add(&directory)? {
                continue;
            }
            let entries = self.root.list(&directory).unwrap_or_else(|error| {
                self.note_refusal(&directory, self.root.error(&directory, &error));
                Vec::new()
            });
            for (path, metadata) in entries {
                self.reports.extend(kind.map(|kind| self.root.event(kind, &path)));
                directories.extend(metadata.is_dir().then_some(path));
            }
        }
        Ok(())
    }

    /// Says whether `directory` is now watched. Fails only at the limit, when no other can be.
    #[inline]
    fn add(&mut self, directory: &Path) -> io::Result<bool> {
        let added = unless_gone(self.inotify.get_ref().add_directory(&self.root.locate(directory)));
        match added.map_err(|error| self.root.error(directory, &error)) {
            // A mount can bring the root back below itself.
            Ok(Some(watch)) if Some(watch) != self.root_watch => {
                self.subdirectories.insert(watch, directory.to_owned());
                return Ok(true);
            }
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => return Err(error),
            Err(error) => self.note_refusal(directory, error),
        }
        Ok(false)
    }
}
