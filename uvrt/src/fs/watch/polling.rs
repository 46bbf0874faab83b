//! Watching by comparing one look at the files with the last.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, mem};

use super::root::{Root, itself, unless_gone};
use super::{Report, Source, Step, WatchKind};
use crate::sys::watch::stamp::{self, Access, Identity, Version};
use crate::task::blocking::{self, Class};
use crate::time::sleep;

#[derive(Clone, PartialEq)]
struct Stamp {
    identity: Identity,
    access: Access,
    /// `None` for a directory, whose times only echo changes to its entries.
    version: Option<Version>,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let version = (!file.is_dir()).then(|| stamp::version(file));
        Self { identity: stamp::identity(file), access: stamp::access(file), version }
    }
}

/// One look. Its order puts a directory before its entries.
#[derive(Default)]
struct Snapshot {
    stamps: BTreeMap<PathBuf, Stamp>,
    failures: BTreeMap<PathBuf, io::Error>,
}

impl Snapshot {
    #[inline]
    fn take(root: &Root) -> Self {
        let mut snapshot = Self::default();
        let mut found = Vec::new();
        match unless_gone(fs::metadata(root.locate(itself()))) {
            Ok(metadata) => found.extend(metadata.map(|metadata| (PathBuf::new(), metadata))),
            Err(error) => _ = snapshot.failures.insert(PathBuf::new(), error),
        }
        while let Some((path, metadata)) = found.pop() {
            if metadata.is_dir() && (root.recursive || path == itself()) {
                match root.list(&path) {
                    Ok(entries) => found.extend(entries),
                    Err(error) => _ = snapshot.failures.insert(path.clone(), error),
                }
            }
            snapshot.stamps.insert(path, Stamp::of(&metadata));
        }
        snapshot
    }

    #[inline]
    fn could_not_see(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.failures.contains_key(above))
    }
}

pub(super) struct Polling {
    root: Root,
    interval: Duration,
    last: Snapshot,
}

pub(super) async fn start(root: Root, interval: Duration) -> io::Result<Step<Polling>> {
    let (mut reports, polling) =
        Polling { root, interval, last: Snapshot::default() }.look().await?;
    // What is there at the start is no change.
    reports.retain(Result::is_err);
    Ok((reports, polling))
}

impl Source for Polling {
    async fn advance(self) -> io::Result<Step<Self>> {
        sleep(self.interval).await;
        self.look().await
    }
}

impl Polling {
    async fn look(mut self) -> io::Result<Step<Self>> {
        blocking::run(Class::Expendable, || Ok((self.compare(), Some(self)))).await
    }

    #[inline]
    fn compare(&mut self) -> Vec<Report> {
        let mut then = mem::replace(&mut self.last, Snapshot::take(&self.root));
        let (root, now) = (&self.root, &mut self.last);
        let mut reports = Vec::new();
        for (path, error) in &now.failures {
            if then.failures.get(path).map(io::Error::kind) != Some(error.kind()) {
                reports.push(Err(root.error(path, error)));
            }
        }
        let mut changes = Vec::new();
        for (path, stamp) in &now.stamps {
            let kind = match then.stamps.remove(path) {
                Some(old) if old == *stamp => continue,
                Some(old) if old.identity == stamp.identity => WatchKind::Modified,
                _ => WatchKind::Created,
            };
            changes.push(root.event(kind, path));
        }
        for (path, stamp) in then.stamps.into_iter().rev() {
            if now.could_not_see(&path) {
                now.stamps.insert(path, stamp);
            } else {
                reports.push(root.event(WatchKind::Removed, &path));
            }
        }
        reports.extend(changes);
        reports
    }
}
