//! The functions that take a path.

use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, UNIX_EPOCH};

use uvrt::fs::{self, Access, FileTimes};
use uvrt::prelude::*;

use crate::{file_with, scratch};

// Other systems refuse names that are not text.
#[cfg(target_os = "linux")]
#[uvrt::test]
async fn odd_names_work() {
    use std::os::unix::ffi::OsStrExt;
    let names: [&[u8]; 7] = [
        b" a b ",
        b"-rf",
        b"line\r\nbreak",
        "日本語🦀".as_bytes(),
        b"\xff\xfe",
        b"*?$'\"\\",
        &[b'n'; 255],
    ];
    for name in names.map(std::ffi::OsStr::from_bytes) {
        let dir = scratch();
        let path = dir.path().join(name).join(name);
        fs::create_dir(dir.path().join(name)).await.unwrap();
        fs::write(&path, name.as_bytes()).await.unwrap();
        assert_eq!(fs::read(&path).await.unwrap(), name.as_bytes());
        assert_eq!(fs::read_dir_sorted(&dir).await.unwrap()[0].file_name(), name);
        fs::access(&path, Access::READ).await.unwrap();
        fs::remove_dir_all(dir.path().join(name)).await.unwrap();
        assert!(!fs::try_exists(&path).await.unwrap());
    }
}

#[uvrt::test]
async fn impossible_names_are_errors() {
    let cases = [
        (String::new(), ErrorKind::NotFound),
        ("nul\0inside".into(), ErrorKind::InvalidInput),
        ("n".repeat(5000), ErrorKind::InvalidFilename),
    ];
    for (path, kind) in cases {
        let times = FileTimes::new().set_modified(UNIX_EPOCH);
        assert_eq!(fs::read(&path).await.unwrap_err().kind(), kind);
        assert_eq!(fs::write(&path, "").await.unwrap_err().kind(), kind);
        assert_eq!(fs::statfs(&path).await.unwrap_err().kind(), kind);
        assert_eq!(fs::access(&path, Access::EXISTS).await.unwrap_err().kind(), kind);
        assert_eq!(fs::set_times(&path, times).await.unwrap_err().kind(), kind);
    }
}

#[uvrt::test]
async fn text_is_read_as_it_is_and_other_bytes_are_not_text() {
    let (_, path, dir) = file_with("\u{feff}one\r\ntwo\0");
    assert_eq!(fs::read_to_string(&path).await.unwrap(), "\u{feff}one\r\ntwo\0");
    fs::write(&path, b"\xff").await.unwrap();
    assert_eq!(fs::read_to_string(&path).await.unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!(fs::read(&dir).await.unwrap_err().kind(), ErrorKind::IsADirectory);
}

#[uvrt::test]
async fn links_are_made_read_and_resolved() {
    let (_, path, dir) = file_with("abc");
    let (hard, soft) = (dir.path().join("hard"), dir.path().join("soft"));
    fs::hard_link(&path, &hard).await.unwrap();
    fs::symlink("hard", &soft).await.unwrap();
    assert_eq!(fs::read_link(&soft).await.unwrap().as_os_str(), "hard");
    assert_eq!(fs::canonicalize(&soft).await.unwrap(), hard.canonicalize().unwrap());
    assert_eq!(fs::metadata(&soft).await.unwrap().nlink(), 2);
    assert!(fs::symlink_metadata(&soft).await.unwrap().is_symlink());
}

#[uvrt::test]
async fn times_are_exact_and_those_not_given_stay() {
    let (_, path, dir) = file_with("");
    let link = dir.path().join("link");
    fs::symlink(&path, &link).await.unwrap();
    let span = Duration::new(1_000_000, 123_456_789);
    let (late, early) = (UNIX_EPOCH + span, UNIX_EPOCH - span);
    fs::set_times(&link, FileTimes::new().set_accessed(late)).await.unwrap();
    fs::set_times(&link, FileTimes::new().set_modified(early)).await.unwrap();
    fs::set_symlink_times(&link, FileTimes::new().set_modified(late)).await.unwrap();
    let found = path.metadata().unwrap();
    assert_eq!((found.accessed().unwrap(), found.modified().unwrap()), (late, early));
    assert_eq!(link.symlink_metadata().unwrap().modified().unwrap(), late);
}

#[uvrt::test]
async fn only_the_superuser_gives_files_and_links_away() {
    let (_, path, dir) = file_with("");
    let link = dir.path().join("link");
    fs::symlink(&path, &link).await.unwrap();
    let before = path.metadata().unwrap();
    let results =
        [fs::chown(&link, Some(4001), None).await, fs::lchown(&link, Some(4002), None).await];
    if before.uid() == 0 {
        let (file, link) = (path.metadata().unwrap(), link.symlink_metadata().unwrap());
        assert_eq!((file.uid(), file.gid(), link.uid()), (4001, before.gid(), 4002));
    } else {
        assert_eq!(
            results.map(|result| result.unwrap_err().kind()),
            [ErrorKind::PermissionDenied; 2]
        );
    }
}

#[uvrt::test]
async fn access_follows_the_permissions() {
    let (_, path, _dir) = file_with("");
    fs::access(&path, Access::READ | Access::WRITE).await.unwrap();
    let error = fs::access(&path, Access::READ | Access::EXECUTE).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    fs::set_permissions(&path, PermissionsExt::from_mode(0o700)).await.unwrap();
    fs::access(&path, Access::EXECUTE).await.unwrap();
}

#[cfg(target_os = "linux")]
#[uvrt::test]
async fn statfs_describes_the_file_system() {
    assert_eq!(fs::statfs("/proc").await.unwrap().kind, 0x9fa0);
    let stats = fs::statfs(scratch()).await.unwrap();
    assert!(stats.block_size >= 512 && stats.blocks > stats.blocks_free, "{stats:?}");
    assert!(stats.blocks_free >= stats.blocks_available && stats.files >= stats.files_free);
}

#[uvrt::test]
async fn temporary_names_are_unique_private_and_usable() {
    let dir = scratch();
    let prefix = dir.path().join("job-");
    for _ in 0..50 {
        let made = fs::create_temp_dir(&prefix).await.unwrap();
        assert_eq!(made.metadata().unwrap().mode() & 0o777, 0o700);
        let (mut file, path) = fs::create_temp_file(&prefix).await.unwrap();
        file.write_all(b"mine").await.unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"mine");
        assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
        assert!(path.file_name().unwrap().to_str().unwrap().starts_with("job-"));
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 100);
    let error = fs::create_temp_file(dir.path().join("missing/x")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
}
