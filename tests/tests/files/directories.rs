//! Listing, creating and removing directories.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use uvrt::fs::{self, DirBuilder};
use uvrt::prelude::*;

use crate::{file_with, scratch};

#[uvrt::test]
async fn a_listing_gives_names_and_types_without_dots() {
    let (_, path, dir) = file_with("abc");
    fs::create_dir(dir.path().join("Sub")).await.unwrap();
    fs::symlink("nowhere", dir.path().join("link")).await.unwrap();
    let [sub, file, link] = &fs::read_dir_sorted(&dir).await.unwrap()[..] else {
        panic!("not three entries")
    };
    assert!(sub.file_type().await.unwrap().is_dir());
    assert!(link.file_type().await.unwrap().is_symlink());
    assert!(link.metadata().await.unwrap().is_symlink());
    assert_eq!((file.path(), file.ino()), (path.clone(), path.metadata().unwrap().ino()));
    assert_eq!(file.metadata().await.unwrap().len(), 3);
}

#[uvrt::test]
async fn a_listing_of_any_length_is_complete() {
    for count in [0, 1, 256, 257, 600] {
        let dir = scratch();
        let names: Vec<_> = (0..count).map(|number| format!("{number:03}")).collect();
        names.iter().for_each(|name| std::fs::write(dir.path().join(name), "").unwrap());
        let mut entries = fs::read_dir(&dir).await.unwrap();
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        let mut found: Vec<_> = (&mut entries).map(name).try_collect().await.unwrap();
        found.sort();
        assert_eq!(found, names);
        assert!(entries.next_entry().await.unwrap().is_none());
    }
}

#[uvrt::test]
async fn a_file_cannot_be_listed() {
    let (_, path, _dir) = file_with("");
    assert_eq!(fs::read_dir(&path).await.unwrap_err().kind(), ErrorKind::NotADirectory);
    assert_eq!(fs::read_dir_sorted(&path).await.unwrap_err().kind(), ErrorKind::NotADirectory);
}

#[uvrt::test]
async fn directories_are_created_and_removed() {
    let dir = scratch();
    let (outer, inner) = (dir.path().join("a"), dir.path().join("a/b"));
    assert_eq!(DirBuilder::new().create(&inner).await.unwrap_err().kind(), ErrorKind::NotFound);
    DirBuilder::new().recursive(true).mode(0o700).create(&inner).await.unwrap();
    assert_eq!(inner.metadata().unwrap().mode() & 0o777, 0o700);
    assert_eq!(fs::remove_dir(&outer).await.unwrap_err().kind(), ErrorKind::DirectoryNotEmpty);
    fs::remove_dir(&inner).await.unwrap();
    assert!(outer.exists() && !inner.exists());
}
