//! What dropping a future does.

use std::io::{ErrorKind, Read, SeekFrom, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use futures_lite::future;
use uvrt::fs::{self, File};
use uvrt::prelude::*;
use uvrt::time::timeout;
use uvrt_tests::support::{Child, watchdog};

use crate::{adopt, cancel, eventually, file_with, pattern, pipe, scratch};

#[uvrt::test]
async fn a_retried_write_lands_once() {
    let (mut file, path, _dir) = file_with("");
    cancel(file.write(b"one")).await;
    file.write_all(b"one two").await.unwrap();
    cancel(file.write(b" three")).await;
    file.flush().await.unwrap();
    file.write_all(b" three").await.unwrap();
    assert_eq!(std::fs::read(path).unwrap(), b"one two three");
}

#[uvrt::test]
async fn a_cancelled_write_is_not_credited_to_other_bytes() {
    let (mut file, path, _dir) = file_with("");
    cancel(file.write(b"a long first write;")).await;
    assert_eq!(file.write(b"a long").await.unwrap(), 6);
    assert_eq!(std::fs::read(path).unwrap(), b"a long first write;a long");
}

#[uvrt::test]
async fn the_same_bytes_are_written_again_after_a_seek_or_a_change() {
    let (mut file, path, _dir) = file_with("........");
    cancel(file.write(b"ab")).await;
    file.seek(SeekFrom::Start(4)).await.unwrap();
    file.write_all(b"ab").await.unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"ab..ab..");

    let mut log = File::options().append(true).open(&path).await.unwrap();
    cancel(log.write(b"line")).await;
    log.set_len(0).await.unwrap();
    log.write_all(b"line").await.unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"line");
}

#[uvrt::test]
async fn a_buffered_writer_survives_cancelled_flushes() {
    let (file, path, _dir) = file_with("");
    let (mut writer, sent) = (uvrt::io::BufWriter::new(file), pattern(5000));
    for piece in sent.chunks(10) {
        writer.write_all(piece).await.unwrap();
        cancel(writer.flush()).await;
    }
    writer.flush().await.unwrap();
    assert!(std::fs::read(path).unwrap() == sent);
}

#[uvrt::test]
async fn flush_reports_the_failure_of_a_cancelled_write() {
    let (_, path, _dir) = file_with("");
    let mut file = File::open(path).await.unwrap();
    cancel(file.write(b"x")).await;
    assert_eq!(file.flush().await.unwrap_err().raw_os_error(), Some(libc::EBADF));
}

#[uvrt::test]
async fn every_operation_comes_after_a_cancelled_write() {
    let big = pattern(1 << 20);
    for operation in 0..5 {
        let (mut file, path, _dir) = file_with("");
        cancel(file.write(&big)).await;
        match operation {
            0 => assert_eq!(file.metadata().await.unwrap().len(), 1 << 20),
            1 => assert_eq!(file.read_at(&mut [0], (1 << 20) - 1).await.unwrap(), 1),
            2 => file.sync_data().await.unwrap(),
            3 => drop(file.into_std().await),
            _ => file.close().await.unwrap(),
        }
        assert_eq!(path.metadata().unwrap().len(), 1 << 20);
    }
}

#[uvrt::test]
async fn a_cancelled_read_of_a_pipe_loses_no_bytes() {
    let (reader, mut writer) = pipe();
    let mut file = adopt(reader);
    cancel(file.read(&mut [0; 100])).await;
    let mut file = file.try_into_std().expect_err("the read is still running");
    writer.write_all(b"abcdef").unwrap();
    drop(writer);
    let mut start = [0; 2];
    file.read_exact(&mut start).await.unwrap();
    let mut rest = Vec::new();
    file.read_to_end(&mut rest).await.unwrap();
    assert_eq!((&start, &rest[..]), (b"ab", &b"cdef"[..]));
}

#[uvrt::test]
async fn a_device_is_written_once_while_its_read_waits() {
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    let mut file = adopt(ours);
    cancel(file.write(b"ping")).await;
    cancel(file.read(&mut [0; 4])).await;
    file.write_all(b"ping!").await.unwrap();
    let mut received = [0; 5];
    theirs.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"ping!");
}

#[uvrt::test]
async fn a_cancelled_seek_goes_nowhere() {
    let (mut file, _, _dir) = file_with("abcdef");
    cancel(file.seek(SeekFrom::End(0))).await;
    assert_eq!(file.seek(SeekFrom::Current(1)).await.unwrap(), 1);
    cancel(file.seek(SeekFrom::End(0))).await;
    file.set_len(3).await.unwrap();
    assert_eq!(file.seek(SeekFrom::End(0)).await.unwrap(), 3);
}

#[uvrt::test]
async fn a_cancelled_listing_loses_no_entry() {
    let dir = scratch();
    (0..700).for_each(|name| std::fs::write(dir.path().join(name.to_string()), "").unwrap());
    let mut entries = fs::read_dir(&dir).await.unwrap();
    let (mut seen, mut cancelled) = (0, 0);
    loop {
        match future::poll_once(entries.next_entry()).await.transpose().unwrap() {
            Some(Some(_)) => seen += 1,
            Some(None) => break,
            None => {
                cancelled += 1;
                uvrt::task::yield_now().await;
            }
        }
    }
    assert_eq!(seen, 700);
    assert!(cancelled >= 2);
}

#[test]
fn teardown_waits_for_cancelled_changes() {
    let (mut file, path, dir) = file_with("");
    let (whole, made) = (dir.path().join("whole"), dir.path().join("a/b/c"));
    let big = pattern(2 << 20);
    let event_loop = uvrt::Loop::new().unwrap();
    event_loop.block_on(async {
        cancel(file.write(&big)).await;
        drop(file);
        cancel(fs::write(&whole, &big)).await;
        cancel(fs::create_dir_all(&made)).await;
    });
    drop(event_loop);
    assert!(std::fs::read(path).unwrap() == big && std::fs::read(whole).unwrap() == big);
    assert!(made.is_dir());
}

#[test]
fn cancelled_temporary_names_leave_nothing_behind() {
    let dir = scratch();
    let event_loop = uvrt::Loop::new().unwrap();
    event_loop.block_on(async {
        cancel(fs::create_temp_dir(dir.path().join("d"))).await;
        cancel(fs::create_temp_file(dir.path().join("f"))).await;
    });
    drop(event_loop);
    eventually(|| dir.path().read_dir().unwrap().count() == 0);
}

#[test]
fn exit_does_not_wait_for_a_fifo_or_a_pipe() {
    Child::new().run(|| {
        let dir = scratch();
        let fifo = dir.path().join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let ((silent, _open), (_unread, full)) = (pipe(), pipe());
        let event_loop = uvrt::Loop::new().unwrap();
        event_loop.block_on(async {
            let moment = Duration::from_millis(20);
            timeout(moment, fs::read(&fifo)).await.unwrap_err();
            timeout(moment, File::options().read(true).open(&fifo)).await.unwrap_err();
            timeout(moment, adopt(silent).read(&mut [0])).await.unwrap_err();
            timeout(moment, adopt(full).write_all(&pattern(4 << 20))).await.unwrap_err();
            assert_eq!(fs::copy(&fifo, &fifo).await.unwrap_err().kind(), ErrorKind::InvalidInput);
        });
        drop(event_loop);
    });
}

#[test]
fn a_non_blocking_descriptor_waits_like_any_other() {
    watchdog(|| {
        let (reader, writer) = pipe();
        rustix::io::ioctl_fionbio(&reader, true).unwrap();
        rustix::io::ioctl_fionbio(&writer, true).unwrap();
        let (sent, mut received) = (pattern(1 << 20), Vec::new());
        let send = async { adopt(writer).write_all(&sent).await.unwrap() };
        let receive = async { adopt(reader).read_to_end(&mut received).await.unwrap() };
        uvrt::block_on(future::zip(receive, send));
        assert!(received == sent);
    });
}

#[uvrt::test]
async fn a_seek_begun_with_tokios_trait_happens_before_the_file_is_given_up() {
    let (mut file, _, _dir) = file_with("abcdef");
    tokio::io::AsyncSeek::start_seek(std::pin::Pin::new(&mut file), SeekFrom::End(-2)).unwrap();
    let file = file.try_into_std().expect_err("the seek is under way");
    assert_eq!(std::io::read_to_string(file.into_std().await).unwrap(), "ef");
}
