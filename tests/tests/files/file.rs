//! An open file, used as intended.

use std::io::{ErrorKind, IoSlice, IoSliceMut, Read, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::rc::Rc;
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{FlockOperation, flock};
use uvrt::Phase;
use uvrt::fs::{self, File, FileTimes, OpenOptions};
use uvrt::prelude::*;
use uvrt_tests::support::Child;

use crate::{adopt, closes_on_exec, file_with, pattern, pipe, scratch};

#[uvrt::test]
async fn opening_a_missing_file_gives_the_systems_error() {
    let error = File::open(scratch().path().join("missing")).await.unwrap_err();
    assert_eq!(error.raw_os_error(), Some(libc::ENOENT));
}

#[uvrt::test]
async fn create_write_sync_rename_read_truncate_and_remove() {
    let dir = scratch();
    let (first, second) = (dir.path().join("first"), dir.path().join("second"));
    let mut file = File::create(&first).await.unwrap();
    file.write_all(b"test-buffer\n").await.unwrap();
    assert_eq!(Phase::current(), Some(Phase::Poll));
    file.sync_data().await.unwrap();
    file.sync_all().await.unwrap();
    file.close().await.unwrap();
    fs::rename(&first, &second).await.unwrap();

    let mut file = File::options().read(true).write(true).open(&second).await.unwrap();
    let mut text = String::new();
    file.read_to_string(&mut text).await.unwrap();
    assert_eq!(text, "test-buffer\n");
    file.set_len(7).await.unwrap();
    assert_eq!(fs::read(&second).await.unwrap(), b"test-bu");
    fs::remove_file(&second).await.unwrap();
    assert!(!first.exists() && !second.exists());
}

#[uvrt::test]
async fn a_result_that_beats_the_end_of_its_poll_waits_for_the_poll_phase() {
    let dir = scratch();
    let path = dir.path().join("made");
    let mut call = std::pin::pin!(fs::create_dir(&path));
    assert!(futures_lite::future::poll_once(&mut call).await.is_none());
    crate::eventually(|| path.exists());
    std::thread::sleep(Duration::from_millis(20));
    call.await.unwrap();
    assert_eq!(Phase::current(), Some(Phase::Poll));
}

#[uvrt::test]
async fn a_write_that_is_done_is_in_the_file_without_a_flush() {
    let dir = scratch();
    let path = dir.path().join("file");
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    for round in 0..10_000 {
        let text = format!("round {round}");
        options.open(&path).await.unwrap().write_all(text.as_bytes()).await.unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    }
}

#[uvrt::test]
async fn a_failed_write_is_reported_by_the_call_that_made_it() {
    let (_, path, _dir) = file_with("read only");
    let mut file = File::open(path).await.unwrap();
    assert_eq!(file.write(b"x").await.unwrap_err().raw_os_error(), Some(libc::EBADF));
    let mut text = String::new();
    file.read_to_string(&mut text).await.unwrap();
    assert_eq!(text, "read only");
}

#[uvrt::test]
async fn more_than_a_buffer_goes_both_ways() {
    for (limit, length) in [(0, 100), (1000, 10_001), (2 << 20, 5 << 20)] {
        let (mut file, _, _dir) = file_with("");
        file.set_max_buf_size(limit);
        let (sent, mut received) = (pattern(length), Vec::new());
        assert_eq!(file.write(&sent).await.unwrap(), file.max_buf_size());
        file.write_all(&sent[file.max_buf_size()..]).await.unwrap();
        file.seek(SeekFrom::Start(0)).await.unwrap();
        file.read_to_end(&mut received).await.unwrap();
        assert!(received == sent);
    }
}

#[uvrt::test]
async fn offsets_leave_the_cursor_alone() {
    let (mut file, path, _dir) = file_with("0123456789");
    file.seek(SeekFrom::Start(2)).await.unwrap();
    file.write_all_at(b"abc", 8).await.unwrap();
    let mut buf = [0; 4];
    file.read_exact_at(&mut buf, 6).await.unwrap();
    assert_eq!(&buf, b"67ab");
    assert_eq!(file.read_at(&mut buf, 11).await.unwrap(), 0);
    assert_eq!(file.read_exact_at(&mut buf, 9).await.unwrap_err().kind(), ErrorKind::UnexpectedEof);
    // To the kernel's cached read, this offset means "at the cursor".
    assert_eq!(file.read_at(&mut buf, u64::MAX).await.unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(file.seek(SeekFrom::Current(0)).await.unwrap(), 2);
    assert_eq!(std::fs::read(path).unwrap(), b"01234567abc");
}

#[uvrt::test]
async fn many_tasks_use_offsets_at_once() {
    let (file, _, _dir) = file_with("");
    let file = Rc::new(file);
    let start = |index: u8| {
        let (file, offset) = (file.clone(), u64::from(index) * 64);
        uvrt::spawn(async move {
            let mut back = [0; 64];
            file.write_all_at(&[index; 64], offset).await.unwrap();
            file.read_exact_at(&mut back, offset).await.unwrap();
            assert_eq!(back, [index; 64]);
        })
    };
    for task in Vec::from_iter((0..200).map(start)) {
        task.await.unwrap();
    }
}

#[uvrt::test]
async fn more_buffers_than_the_kernel_takes_are_written_and_read() {
    let (mut file, path, _dir) = file_with("");
    let sent = pattern(54_321 * 3);
    let slices: Vec<_> = sent.chunks(3).map(IoSlice::new).collect();
    assert_eq!(file.write_vectored(&slices).await.unwrap(), sent.len());
    assert_eq!(file.write_vectored_at(&slices, sent.len() as u64).await.unwrap(), sent.len());
    assert!(std::fs::read(path).unwrap() == sent.repeat(2));

    let mut received = vec![0; sent.len()];
    let mut slices: Vec<_> = received.chunks_mut(3).map(IoSliceMut::new).collect();
    let mut rest = &mut slices[..];
    let count = file.read_vectored_at(rest, 0).await.unwrap();
    IoSliceMut::advance_slices(&mut rest, count);
    file.seek(SeekFrom::Start(count as u64)).await.unwrap();
    while !rest.is_empty() {
        let read =
            std::future::poll_fn(|cx| std::pin::Pin::new(&mut file).poll_read_vectored(cx, rest));
        let count = read.await.unwrap();
        IoSliceMut::advance_slices(&mut rest, count);
    }
    assert!(received == sent);
}

#[uvrt::test]
async fn a_bad_seek_fails_and_goes_nowhere() {
    let (mut file, _, _dir) = file_with("abcdef");
    assert_eq!(file.seek(SeekFrom::End(-2)).await.unwrap(), 4);
    for target in [SeekFrom::Current(-5), SeekFrom::End(-7), SeekFrom::Start(u64::MAX)] {
        assert_eq!(file.seek(target).await.unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(file.into_std().await.stream_position().unwrap(), 4);
    let error = adopt(pipe().0).seek(SeekFrom::Start(0)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotSeekable);
}

#[uvrt::test]
async fn reading_goes_on_after_the_end_when_the_file_grows() {
    let (mut file, path, _dir) = file_with("one");
    let mut appender = File::options().append(true).open(path).await.unwrap();
    let mut text = Vec::new();
    file.read_to_end(&mut text).await.unwrap();
    appender.write_all(b" two").await.unwrap();
    file.read_to_end(&mut text).await.unwrap();
    assert_eq!(text, b"one two");
}

#[uvrt::test]
async fn open_options_are_obeyed() {
    let dir = scratch();
    let path = dir.path().join("file");
    let kind = async |options: &OpenOptions| options.open(&path).await.unwrap_err().kind();
    assert_eq!(kind(&OpenOptions::new()).await, ErrorKind::InvalidInput);
    assert_eq!(kind(OpenOptions::new().write(true)).await, ErrorKind::NotFound);
    let file = File::options().write(true).create_new(true).mode(0o400).open(&path).await.unwrap();
    assert_eq!(file.metadata().await.unwrap().mode() & 0o777, 0o400);
    assert_eq!(File::create_new(&path).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
    let only_directories = OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY).clone();
    assert_eq!(kind(&only_directories).await, ErrorKind::NotADirectory);
}

#[uvrt::test]
async fn times_permissions_and_owner_are_set_through_the_file() {
    let (file, _, _dir) = file_with("");
    let at = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
    file.set_times(FileTimes::new().set_accessed(at(10))).await.unwrap();
    file.set_modified(at(20)).await.unwrap();
    file.set_permissions(PermissionsExt::from_mode(0o640)).await.unwrap();
    let found = file.metadata().await.unwrap();
    assert_eq!((found.atime(), found.mtime(), found.mode() & 0o777), (10, 20, 0o640));
    match file.chown(Some(found.uid() + 1), None).await {
        Ok(()) => assert_eq!(file.metadata().await.unwrap().uid(), found.uid() + 1),
        Err(error) => assert_ne!(found.uid(), 0, "{error}"),
    }
}

#[uvrt::test]
async fn a_clone_shares_the_cursor() {
    let (mut file, _, _dir) = file_with("abcdef");
    let clone = file.try_clone().await.unwrap();
    file.read_exact(&mut [0; 2]).await.unwrap();
    let mut rest = String::new();
    clone.try_into_std().unwrap().read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "cdef");
}

#[uvrt::test]
async fn every_descriptor_closes_on_exec() {
    let (_, path, dir) = file_with("");
    let opened = File::open(&path).await.unwrap();
    assert!(closes_on_exec(&opened));
    assert!(closes_on_exec(opened.try_clone().await.unwrap()));
    assert!(closes_on_exec(File::create(&path).await.unwrap()));
    assert!(closes_on_exec(File::create_new(dir.path().join("new")).await.unwrap()));
    assert!(closes_on_exec(File::options().read(true).custom_flags(0).open(&path).await.unwrap()));
    assert!(closes_on_exec(fs::create_temp_file(&path).await.unwrap().0));
}

// In a process of its own, since a child that another test is starting shares every lock.
#[test]
fn dropping_a_file_frees_its_lock_at_once() {
    Child::new().run(|| {
        let (_, path, _dir) = file_with("");
        uvrt::block_on(async {
            for _ in 0..2000 {
                let mut file = File::options().write(true).open(&path).await.unwrap();
                flock(&file, FlockOperation::NonBlockingLockExclusive).unwrap();
                file.write_all(b"x").await.unwrap();
            }
        });
    });
}

#[test]
fn a_file_works_on_another_thread_with_no_loop() {
    fn shareable<T: Send + Sync + Unpin>(value: T) -> T {
        value
    }
    let (file, path, _dir) = file_with("");
    let mut file = shareable(file);
    let work = async move {
        file.write_all(b"anywhere").await.unwrap();
        file.write_all_at(b"A", 0).await.unwrap();
        file.close().await.unwrap();
        fs::read(path).await.unwrap()
    };
    let contents = std::thread::spawn(|| futures_lite::future::block_on(work)).join().unwrap();
    assert_eq!(contents, b"Anywhere");
}

#[uvrt::test]
async fn tokios_traits_read_write_and_seek() {
    use tokio::io::{AsyncReadExt as Read, AsyncSeekExt as Seek, AsyncWriteExt as Write};
    let (mut file, _, _dir) = file_with("");
    Write::write_all(&mut file, b"hello, world").await.unwrap();
    Write::shutdown(&mut file).await.unwrap();
    assert_eq!(Seek::seek(&mut file, SeekFrom::End(-5)).await.unwrap(), 7);
    assert_eq!(Read::read_u8(&mut file).await.unwrap(), b'w');
    assert_eq!(Seek::stream_position(&mut file).await.unwrap(), 8);
    tokio::io::AsyncSeek::start_seek(std::pin::Pin::new(&mut file), SeekFrom::Start(1)).unwrap();
    assert_eq!(Read::read_u8(&mut file).await.unwrap(), b'e');
}
