//! `watch` where there is no inotify: polling that starts and ends as inotify would.

use std::time::Duration;
use std::{fs, io};

use super::polling::{self, Polling};
use super::root::{Root, itself};
use super::{Report, Source, Step, WatchKind, Watcher};
use crate::task::blocking::{self, Class};

const INTERVAL: Duration = Duration::from_millis(250);

struct UntilRemoved(Root, Polling);

pub(super) async fn start(root: Root) -> io::Result<Watcher> {
    let (reports, polling) = polling::start(root.clone(), INTERVAL).await?;
    let path = root.locate(itself());
    let found = blocking::run(Class::Expendable, || fs::metadata(path)).await;
    found.map_err(|error| root.error(itself(), &error))?;
    Ok(Watcher::new((reports, polling.map(|polling| UntilRemoved(root, polling)))))
}

impl Source for UntilRemoved {
    async fn advance(self) -> io::Result<Step<Self>> {
        let Self(root, polling) = self;
        let (mut reports, polling) = polling.advance().await?;
        // The root is created only by being replaced.
        let endings =
            [WatchKind::Removed, WatchKind::Created].map(|kind| root.event(kind, itself()));
        let ends =
            |report: &Report| endings.iter().flatten().any(|it| report.as_ref().ok() == Some(it));
        let Some(end) = reports.iter().position(ends) else {
            return Ok((reports, polling.map(|polling| Self(root, polling))));
        };
        reports.truncate(end);
        reports.push(root.event(WatchKind::Removed, itself()));
        Ok((reports, None))
    }
}
