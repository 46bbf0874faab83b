//! Copying files.

use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use uvrt::fs;

use crate::{file_with, pattern};

#[uvrt::test]
async fn a_copy_replaces_contents_and_permissions() {
    for length in [0, 1, 300_000] {
        let (_, from, _dir) = file_with(pattern(length));
        let (_, to, _dir) = file_with("longer than some");
        std::fs::set_permissions(&from, PermissionsExt::from_mode(0o750)).unwrap();
        let new = to.with_file_name("new");
        assert_eq!(fs::copy(&from, &to).await.unwrap(), length as u64);
        assert_eq!(fs::copy_new(&from, &new).await.unwrap(), length as u64);
        for copy in [to, new] {
            assert!(std::fs::read(&copy).unwrap() == pattern(length));
            assert_eq!(copy.metadata().unwrap().mode() & 0o777, 0o750);
        }
    }
}

#[uvrt::test]
async fn a_file_copied_onto_itself_is_untouched() {
    let (_, path, dir) = file_with("precious");
    let (hard, soft) = (dir.path().join("hard"), dir.path().join("soft"));
    fs::hard_link(&path, &hard).await.unwrap();
    fs::symlink(&path, &soft).await.unwrap();
    for alias in [&path, &hard, &soft] {
        assert_eq!(fs::copy(&path, alias).await.unwrap(), 8);
        assert_eq!(std::fs::read(&path).unwrap(), b"precious");
    }
}

#[uvrt::test]
async fn a_refused_copy_leaves_the_target_alone() {
    let ((_, from, dir), (_, to, _dir)) = (file_with("new"), file_with("old"));
    assert_eq!(fs::copy_new(&from, &to).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(fs::reflink(&from, &to).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(fs::copy(&dir, &to).await.unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(fs::copy(from.join("x"), &to).await.unwrap_err().kind(), ErrorKind::NotADirectory);
    assert_eq!(std::fs::read(&to).unwrap(), b"old");
}

#[uvrt::test]
async fn a_reflink_is_whole_or_absent() {
    let (_, from, dir) = file_with("shared");
    let to = dir.path().join("clone");
    let expected = fs::reflink(&from, &to).await.ok().map(|()| b"shared".to_vec());
    assert_eq!(std::fs::read(&to).ok(), expected);
}
