//! What is particular to inotify.

use std::fs;

use futures_lite::future::{poll_once, zip};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::tempdir;
use uvrt::Phase;
use uvrt::fs::WatchKind::{Created, Modified, Overflow, Removed};
use uvrt::fs::{WatchOptions, watch};
use uvrt_tests::support::Child;

use crate::watching::{append, next, touch, until};
use crate::{eventually, run};

#[test]
fn an_event_arrives_in_the_poll_phase() {
    let dir = tempdir().unwrap();
    run(async {
        let mut watcher = watch(&dir).await.unwrap();
        uvrt::task::yield_now().await;
        zip(watcher.next_event(), async { touch(dir.path().join("file")) }).await.0.unwrap();
        assert_eq!(Phase::current(), Some(Phase::Poll));
    });
}

#[test]
fn an_overflow_is_reported_and_directories_made_during_it_are_watched() {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let dir = tempdir().unwrap();
    let (dir, files) = (dir.path(), ["a", "b"].map(|name| dir.path().join(name)));
    files.iter().for_each(touch);
    let mut deep = run(WatchOptions::new().recursive(true).watch(dir)).unwrap();
    let mut flat = run(watch(dir)).unwrap();
    // In turn, because the kernel merges an event with the same one just before.
    files.iter().cycle().take(limit.trim().parse::<usize>().unwrap() + 1).for_each(append);
    fs::create_dir(dir.join("unseen")).unwrap();
    assert!(!until(&mut deep, Overflow, dir.into()).contains(&dir.join("unseen")));
    touch(dir.join("unseen/file"));
    assert_eq!(next(&mut deep), (Created, dir.join("unseen/file")));

    fs::remove_dir_all(dir).unwrap();
    until(&mut flat, Overflow, dir.into());
    assert_eq!(next(&mut flat), (Removed, dir.into()));
    assert_eq!(run(flat.next_event()).unwrap(), None);
}

#[test]
fn directories_that_change_names_faster_than_they_are_read_stay_watched() {
    let dir = tempdir().unwrap();
    let [a, b, c, mark] = ["a", "b", "c", "mark"].map(|name| dir.path().join(name));
    fs::create_dir(&a).unwrap();
    let mut watcher = run(WatchOptions::new().recursive(true).watch(&dir)).unwrap();
    for (from, to) in [(&a, &b), (&b, &c), (&a, &b)] {
        fs::rename(from, to).unwrap();
        fs::create_dir_all(&a).unwrap();
    }
    renameat_with(CWD, &a, CWD, &c, RenameFlags::EXCHANGE).unwrap();
    touch(&mark);
    until(&mut watcher, Created, mark);
    for file in [a, b, c].map(|dir| dir.join("file")) {
        touch(&file);
        assert_eq!(next(&mut watcher), (Created, file.clone()));
        append(&file);
        assert_eq!(next(&mut watcher), (Modified, file));
    }
}

#[test]
fn a_dropped_watcher_or_start_leaves_nothing_open() {
    Child::new().run(|| {
        let queues = || {
            let links = fs::read_dir("/proc/self/fd").unwrap().flatten();
            let targets = links.filter_map(|link| fs::read_link(link.path()).ok());
            targets.filter(|target| target.ends_with("anon_inode:inotify")).count()
        };
        let dir = tempdir().unwrap();
        let watcher = run(watch(&dir)).unwrap();
        touch(dir.path().join("pending"));
        assert_eq!(queues(), 1);
        drop(watcher);
        assert_eq!(queues(), 0);
        run(async {
            for _ in 0..10 {
                drop(poll_once(watch(&dir)).await);
                drop(poll_once(uvrt::fs::watch_by_polling(&dir, std::time::Duration::ZERO)).await);
                uvrt::task::yield_now().await;
            }
        });
        eventually(|| queues() == 0);
    });
}
