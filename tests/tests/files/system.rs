//! Cached reads, and a system that refuses things.

use std::cell::Cell;
use std::io::{ErrorKind, SeekFrom};
use std::rc::Rc;

use futures_lite::future;
use tempfile::TempDir;
use uvrt::fs::{self, File};
use uvrt::prelude::*;
use uvrt_tests::support::{Child, refuse_calls};

use crate::{cancel, file_in, file_with, pattern};

/// Asks the kernel itself, since not every file system has them.
fn has_cached_reads(file: &File) -> bool {
    let flags = rustix::io::ReadWriteFlags::NOWAIT;
    rustix::io::preadv2(file, &mut [std::io::IoSliceMut::new(&mut [0])], 0, flags) == Ok(1)
}

async fn reads_through_the_pool(mut file: File, contents: &[u8]) {
    let (mut all, mut piece) = (Vec::new(), [0; 10]);
    cancel(file.read(&mut piece)).await;
    file.read_to_end(&mut all).await.unwrap();
    assert!(all == contents);
    file.read_exact_at(&mut piece, 5).await.unwrap();
    assert_eq!(piece, contents[5..15]);
}

#[uvrt::test]
async fn a_cached_read_finishes_in_its_first_poll() {
    let (mut file, _, _dir) = file_with("abcdef");
    let (is_possible, mut buf) = (has_cached_reads(&file), [0; 3]);
    assert_eq!(future::poll_once(file.read_at(&mut buf, 3)).await.is_some(), is_possible);
    assert_eq!(future::poll_once(file.read(&mut buf)).await.is_some(), is_possible);
}

#[uvrt::test]
async fn a_huge_cached_read_is_cut_short() {
    let (file, _, _dir) = file_with(pattern(4 << 20));
    let limit = if has_cached_reads(&file) { 256 << 10 } else { file.max_buf_size() };
    for first in [0, 10, 3 << 20] {
        let mut buf = vec![0; 4 << 20];
        let halves = <[_; 2]>::from(buf.split_at_mut(first));
        let count =
            file.read_vectored_at(&mut halves.map(std::io::IoSliceMut::new), 0).await.unwrap();
        assert!((1..=limit).contains(&count) && buf[..count] == pattern(count));
    }
}

#[uvrt::test]
async fn cached_reads_let_other_tasks_run() {
    let (mut file, _, _dir) = file_with(pattern(1000));
    for at_offset in [false, true] {
        let other_ran = Rc::new(Cell::new(false));
        let flag = other_ran.clone();
        uvrt::spawn(async move { flag.set(true) });
        for _ in 0..100 {
            let buf = &mut [0];
            let count = if at_offset { file.read_at(buf, 0).await } else { file.read(buf).await };
            assert_eq!(count.unwrap(), 1);
        }
        assert!(other_ran.get());
    }
}

#[uvrt::test]
async fn a_file_that_is_partly_cached_is_read_whole() {
    let (mut file, _, _dir) = file_with(pattern(1 << 20));
    file.sync_all().await.unwrap();
    rustix::fs::fadvise(&file, 300_000, None, rustix::fs::Advice::DontNeed).unwrap();
    let mut all = Vec::new();
    file.read_to_end(&mut all).await.unwrap();
    assert!(all == pattern(1 << 20));
}

#[uvrt::test]
async fn direct_io_never_runs_on_the_loop() {
    #[repr(align(4096))]
    struct Page([u8; 4096]);
    let (written, path, _dir) = file_with(pattern(8192));
    written.sync_all().await.unwrap();
    let mut file =
        File::options().read(true).custom_flags(libc::O_DIRECT).open(path).await.unwrap();
    cancel(file.read(&mut Page([0; 4096]).0)).await;
}

#[test]
fn reads_work_on_a_file_system_that_refuses_cached_ones() {
    Child::new().run(|| {
        let (file, _, _dir) = file_in(TempDir::new_in("/dev/shm").unwrap(), pattern(100_000));
        uvrt::block_on(reads_through_the_pool(file, &pattern(100_000)));
    });
}

#[test]
fn reads_work_when_cached_ones_are_missing_forbidden_or_wrongly_empty() {
    for errno in [libc::ENOSYS, libc::EPERM, libc::EOPNOTSUPP, libc::EINVAL, libc::EAGAIN, 0] {
        Child::new().case(errno).run(|| {
            refuse_calls(&[libc::SYS_preadv2], errno);
            let (file, _, _dir) = file_with(pattern(100_000));
            uvrt::block_on(reads_through_the_pool(file, &pattern(100_000)));
        });
    }
}

#[test]
fn a_full_disk_fails_each_write() {
    Child::new().run(|| {
        uvrt::block_on(async {
            let mut full = File::options().write(true).open("/dev/full").await.unwrap();
            for _ in 0..2 {
                assert_eq!(full.write(b"x").await.unwrap_err().kind(), ErrorKind::StorageFull);
            }
            assert_eq!(full.write_at(b"x", 0).await.unwrap_err().kind(), ErrorKind::StorageFull);
            assert_eq!(
                fs::write("/dev/full", "x").await.unwrap_err().kind(),
                ErrorKind::StorageFull
            );
        });
    });
}

#[test]
fn past_the_size_limit_only_what_was_written_is_counted() {
    Child::new().run(|| {
        let ((mut file, path, dir), (_, big, _dir)) = (file_with(""), file_with(pattern(5000)));
        rlimit::Resource::FSIZE.set(1000, 1000).unwrap();
        uvrt::block_on(async {
            let too_large = uvrt::signal::unix::SignalKind::from_raw(libc::SIGXFSZ);
            let _caught = uvrt::signal::unix::signal(too_large).unwrap();
            let sent = pattern(1500);
            assert_eq!(file.write(&sent).await.unwrap(), 1000);
            for _ in 0..2 {
                let error = file.write_all(&sent[1000..]).await.unwrap_err();
                assert_eq!(error.kind(), ErrorKind::FileTooLarge);
                file.flush().await.unwrap();
            }
            file.sync_all().await.unwrap();
            assert_eq!(file.seek(SeekFrom::Current(0)).await.unwrap(), 1000);
            assert_eq!(std::fs::read(path).unwrap(), sent[..1000]);

            let partial = dir.path().join("partial");
            assert_eq!(
                fs::copy_new(big, &partial).await.unwrap_err().kind(),
                ErrorKind::FileTooLarge
            );
            assert!(!partial.exists());
        });
    });
}
