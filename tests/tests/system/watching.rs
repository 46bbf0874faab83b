//! What holds for a watcher of either kind, and what is particular to polling.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{TempDir, tempdir};
use uvrt::fs::WatchKind::{self, Created, Modified, Removed};
use uvrt::fs::{WatchOptions, Watcher, watch, watch_by_polling};
use uvrt::time::timeout;
use uvrt_tests::support::Child;

use crate::{abandon, os, run};

const OFTEN: Duration = Duration::from_millis(2);

/// Each wait is on a new loop, so every test also shows that a watcher outlives its loops.
pub fn next(watcher: &mut Watcher) -> (WatchKind, PathBuf) {
    let event = run(watcher.next_event()).unwrap().unwrap();
    (event.kind, event.path)
}

/// Takes events up to the one given, and returns the paths of those before it.
pub fn until(watcher: &mut Watcher, kind: WatchKind, path: PathBuf) -> Vec<PathBuf> {
    let end = (kind, path);
    std::iter::repeat_with(|| next(watcher)).take_while(|it| *it != end).map(|it| it.1).collect()
}

pub fn touch(path: impl AsRef<Path>) {
    fs::File::create_new(path).unwrap();
}

pub fn append(path: impl AsRef<Path>) {
    fs::File::options().append(true).open(path).unwrap().write_all(b"x").unwrap();
}

#[track_caller]
fn assert_quiet(watcher: &mut Watcher) {
    let event = run(timeout(Duration::from_millis(50), watcher.next_event()));
    assert!(event.is_err(), "{event:?}");
}

fn each_kind(test: impl Fn(&Path, &mut WatchOptions)) {
    test(tempdir().unwrap().path(), &mut WatchOptions::new());
    test(tempdir().unwrap().path(), WatchOptions::new().by_polling(OFTEN));
}

#[test]
fn an_entry_is_reported_as_it_is_made_changed_renamed_and_removed() {
    each_kind(|dir, options| {
        let mut watcher = run(options.watch(dir)).unwrap();
        let (old, new) = (dir.join("old"), dir.join("new"));
        touch(&old);
        assert_eq!(next(&mut watcher), (Created, old.clone()));
        append(&old);
        assert_eq!(next(&mut watcher), (Modified, old.clone()));
        fs::set_permissions(&old, Permissions::from_mode(0o400)).unwrap();
        assert_eq!(next(&mut watcher), (Modified, old.clone()));
        fs::rename(&old, &new).unwrap();
        assert_eq!(next(&mut watcher), (Removed, old));
        assert_eq!(next(&mut watcher), (Created, new.clone()));
        fs::remove_file(&new).unwrap();
        assert_eq!(next(&mut watcher), (Removed, new));
        assert_quiet(&mut watcher);
    });
}

#[test]
fn a_file_is_reported_by_its_path_and_its_siblings_are_not() {
    each_kind(|dir, options| {
        let file = dir.join("file");
        touch(&file);
        let mut watcher = run(options.recursive(true).watch(&file)).unwrap();
        touch(dir.join("file2"));
        append(&file);
        let (kind, path) = next(&mut watcher);
        assert_eq!((kind, path.as_os_str()), (Modified, file.as_os_str()));
        assert_quiet(&mut watcher);
    });
}

#[test]
fn odd_names_are_reported_as_they_are() {
    let mut names = vec![OsStr::new(" ü\n*").to_owned(), "n".repeat(255).into()];
    // Other systems insist on Unicode.
    if cfg!(target_os = "linux") {
        names.push(std::os::unix::ffi::OsStringExt::from_vec(vec![0xff, 0xfe]));
    }
    each_kind(|dir, options| {
        let mut watcher = run(options.watch(dir)).unwrap();
        for path in names.iter().map(|name| dir.join(name)) {
            touch(&path);
            assert_eq!(next(&mut watcher), (Created, path));
        }
    });
}

#[test]
fn subdirectories_are_watched_only_if_asked_and_links_never() {
    each_kind(|dir, options| {
        let outside = tempdir().unwrap();
        fs::create_dir_all(dir.join("a/b")).unwrap();
        symlink(&outside, dir.join("link")).unwrap();
        symlink(dir, dir.join("a/cycle")).unwrap();
        let mut flat = run(options.watch(dir)).unwrap();
        let mut deep = run(options.recursive(true).watch(dir)).unwrap();
        touch(outside.path().join("file"));
        touch(dir.join("a/b/file"));
        assert_eq!(next(&mut deep), (Created, dir.join("a/b/file")));
        assert_quiet(&mut deep);
        assert_quiet(&mut flat);
    });
}

#[test]
fn a_directory_is_watched_from_when_it_comes_until_it_goes() {
    each_kind(|dir, options| {
        let outside = tempdir().unwrap();
        let mut watcher = run(options.recursive(true).watch(dir)).unwrap();
        fs::create_dir_all(dir.join("made/deep")).unwrap();
        touch(dir.join("made/deep/early"));
        until(&mut watcher, Created, dir.join("made/deep/early"));
        append(dir.join("made/deep/early"));
        until(&mut watcher, Modified, dir.join("made/deep/early"));

        fs::rename(dir.join("made"), outside.path().join("away")).unwrap();
        until(&mut watcher, Removed, dir.join("made"));
        touch(outside.path().join("away/deep/unseen"));
        assert_quiet(&mut watcher);

        let mut from = outside.path().join("away");
        for to in [dir.join("back"), dir.join("renamed")] {
            fs::rename(&from, &to).unwrap();
            until(&mut watcher, Created, to.join("deep/unseen"));
            append(to.join("deep/early"));
            until(&mut watcher, Modified, to.join("deep/early"));
            from = to;
        }
    });
}

#[test]
fn dropping_next_event_loses_no_change() {
    each_kind(|dir, options| {
        let mut watcher = run(options.recursive(true).watch(dir)).unwrap();
        for path in (0..20).map(|number| dir.join(number.to_string())) {
            run(abandon(watcher.next_event()));
            fs::create_dir(&path).unwrap();
            let event = run(async {
                loop {
                    match futures_lite::future::poll_once(watcher.next_event()).await {
                        Some(event) => break event.unwrap().unwrap(),
                        None => uvrt::task::yield_now().await,
                    }
                }
            });
            assert_eq!((event.kind, event.path), (Created, path));
        }
    });
}

#[test]
fn a_relative_path_survives_a_change_of_directory() {
    Child::new().run(|| {
        each_kind(|dir, options| {
            std::env::set_current_dir(dir).unwrap();
            let mut watcher = run(options.recursive(true).watch(".")).unwrap();
            std::env::set_current_dir("/").unwrap();
            fs::create_dir_all(dir.join("a/b")).unwrap();
            assert_eq!(until(&mut watcher, Created, "./a/b".into()), [Path::new("./a")]);
        });
    });
}

#[test]
fn a_directory_that_cannot_be_read_is_named_once_and_the_rest_is_watched() {
    Child::new().run(|| {
        os::lose_root();
        each_kind(|dir, options| {
            let locked = TempDir::with_prefix_in("locked", dir).unwrap();
            fs::set_permissions(&locked, Permissions::from_mode(0o000)).unwrap();
            let mut watcher = run(options.recursive(true).watch(dir)).unwrap();
            let error = run(watcher.next_event()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::PermissionDenied);
            assert!(error.to_string().contains("locked"), "{error}");
            touch(dir.join("file"));
            assert_eq!(next(&mut watcher), (Created, dir.join("file")));
            fs::set_permissions(&locked, Permissions::from_mode(0o700)).unwrap();
            assert_eq!(next(&mut watcher), (Modified, locked.path().to_owned()));
            touch(locked.path().join("file"));
            assert_eq!(next(&mut watcher), (Created, locked.path().join("file")));
        });
    });
}

#[test]
fn watch_names_a_missing_path_and_ends_with_its_path() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("watched");
    let error = run(watch(&path)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("watched"), "{error}");
    let endings: [&dyn Fn() -> _; 2] =
        [&|| fs::remove_dir(&path), &|| fs::rename(&path, dir.path().join("moved"))];
    for end in endings {
        fs::create_dir(&path).unwrap();
        let mut watcher = run(watch(&path)).unwrap();
        end().unwrap();
        assert_eq!(next(&mut watcher), (Removed, path.clone()));
        assert_eq!([(); 2].map(|()| run(watcher.next_event()).unwrap()), [None, None]);
    }
}

#[test]
fn polling_follows_a_name_through_every_change() {
    let dir = tempdir().unwrap();
    let (file, other) = (dir.path().join("file"), dir.path().join("other"));
    let mut watcher = run(watch_by_polling(&file, Duration::ZERO)).unwrap();
    let mut expect = |kind| assert_eq!(next(&mut watcher), (kind, file.clone()));
    for _ in 0..2 {
        touch(&file);
        expect(Created);
        append(&file);
        expect(Modified);
        append(&file);
        expect(Modified);
        touch(&other);
        fs::rename(&other, &file).unwrap();
        expect(Created);
        fs::remove_file(&file).unwrap();
        expect(Removed);
    }
    assert_quiet(&mut watcher);
}

#[test]
fn polling_does_not_take_what_it_cannot_see_for_removed() {
    Child::new().run(|| {
        os::lose_root();
        let dir = tempdir().unwrap();
        let file = dir.path().join("file");
        touch(&file);
        let mut watcher = run(watch_by_polling(&file, OFTEN)).unwrap();
        fs::set_permissions(&dir, Permissions::from_mode(0o000)).unwrap();
        assert_eq!(run(watcher.next_event()).unwrap_err().kind(), ErrorKind::PermissionDenied);
        assert_quiet(&mut watcher);
        fs::set_permissions(&dir, Permissions::from_mode(0o700)).unwrap();
        append(&file);
        assert_eq!(next(&mut watcher), (Modified, file));
    });
}
