//! The standard streams. Each test runs in a child, which connects them to what it likes.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use futures_lite::future;
use rustix::stdio::{dup2_stdin, dup2_stdout};
use uvrt::io::{stderr, stdin, stdout};
use uvrt::prelude::*;
use uvrt::time::timeout;
use uvrt_tests::support::Child;

use crate::{cancel, file_with, is_nonblocking, pattern, pipe};

const MOMENT: Duration = Duration::from_millis(20);

/// Copies stdin to stdout, which is then taken off its descriptor so that a reader sees the end.
fn echo() {
    let flags = || (is_nonblocking(stdin()), is_nonblocking(stdout()));
    let before = flags();
    uvrt::block_on(async {
        let (mut input, mut output, mut buf) = (stdin(), stdout(), vec![0; 100_000]);
        while let count @ 1.. = input.read(&mut buf).await.unwrap() {
            output.write_all(&buf[..count]).await.unwrap();
            assert_eq!(flags(), before);
        }
    });
    assert_eq!(flags(), before);
    release_stdout();
}

fn release_stdout() {
    dup2_stdout(std::io::stderr()).unwrap();
}

fn read_all(source: impl Into<OwnedFd>) -> thread::JoinHandle<Vec<u8>> {
    let mut source = std::fs::File::from(source.into());
    thread::spawn(move || {
        let mut all = Vec::new();
        source.read_to_end(&mut all).map(|_| all).unwrap()
    })
}

#[test]
fn pipes_and_sockets_echo_and_keep_their_flags() {
    for (is_socket, nonblocking) in [(false, false), (false, true), (true, false), (true, true)] {
        let pair = || -> (OwnedFd, OwnedFd) {
            let ((reader, writer), (one, other)) = (pipe(), UnixStream::pair().unwrap());
            if is_socket { (one.into(), other.into()) } else { (reader.into(), writer.into()) }
        };
        Child::new().case(format!("socket {is_socket}, non-blocking {nonblocking}")).run(|| {
            let ((input, feed), (drain, output)) = (pair(), pair());
            rustix::io::ioctl_fionbio(&input, nonblocking).unwrap();
            rustix::io::ioctl_fionbio(&output, nonblocking).unwrap();
            dup2_stdin(input).and(dup2_stdout(output)).unwrap();
            thread::spawn(|| std::fs::File::from(feed).write_all(&pattern(1 << 20)).unwrap());
            let echoed = read_all(drain);
            echo();
            assert!(echoed.join().unwrap() == pattern(1 << 20));
        });
    }
}

#[test]
fn files_echo() {
    Child::new().run(|| {
        let ((input, _, _in), (output, path, _out)) = (file_with(pattern(300_000)), file_with(""));
        dup2_stdin(input).and(dup2_stdout(output)).unwrap();
        echo();
        assert!(std::fs::read(path).unwrap() == pattern(300_000));
    });
}

#[test]
fn dev_null_is_empty_and_takes_everything() {
    Child::new().stdin(Stdio::null()).run(|| {
        dup2_stdout(std::fs::File::options().write(true).open("/dev/null").unwrap()).unwrap();
        assert_eq!(uvrt::block_on(stdin().read(&mut [0; 8])).unwrap(), 0);
        assert_eq!(uvrt::block_on(stdout().write(b"gone")).unwrap(), 4);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_echoes_until_ctrl_d() {
    Child::new().run(|| {
        let ((mut keyboard, input), (mut screen, output)) = (crate::tty::pty(), crate::tty::pty());
        dup2_stdin(input).and(dup2_stdout(&output)).unwrap();
        keyboard.write_all(b"typed\n\x04").unwrap();
        echo();
        let mut shown = [0; 7];
        screen.read_exact(&mut shown).unwrap();
        assert_eq!(&shown, b"typed\r\n");
    });
}

#[test]
fn output_needs_no_flush_and_keeps_its_place_among_prints() {
    let outcome = Child::new().output(|| {
        uvrt::block_on(async {
            print!("one ");
            stdout().write_all(b"two ").await.unwrap();
            println!("three");
            stdout().write_all(b"no newline").await.unwrap();
            tokio::io::AsyncWriteExt::write_all(&mut stderr(), b"oops").await.unwrap();
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)
                .unwrap();
        });
    });
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("one two three\nno newline", "oops"));
}

#[test]
fn equal_lines_from_many_tasks_all_arrive_whole() {
    let line = "x".repeat(9999) + "\n";
    let outcome = Child::new().output(|| {
        uvrt::block_on(async {
            let print = |line: String| async move { stdout().write_all(line.as_bytes()).await };
            for task in Vec::from_iter((0..200).map(|_| uvrt::spawn(print(line.clone())))) {
                task.await.unwrap().unwrap();
            }
        });
    });
    assert!(outcome.stdout == line.repeat(200), "{}", outcome.stderr);
}

#[test]
fn a_full_pipe_stops_neither_the_loop_nor_the_pool_nor_the_exit() {
    Child::new().env("UV_THREADPOOL_SIZE", "2").run(|| {
        let (unread, output) = pipe();
        dup2_stdout(output).unwrap();
        let event_loop = uvrt::Loop::new().unwrap();
        event_loop.block_on(async {
            for _ in 0..5 {
                uvrt::spawn(async { stdout().write_all(&pattern(2 << 20)).await });
            }
            timeout(MOMENT, stdout().write_all(&pattern(2 << 20))).await.unwrap_err();
            assert!(uvrt::fs::metadata("/").await.unwrap().is_dir());
        });
        drop(event_loop);
        std::mem::forget(unread);
    });
}

#[test]
fn a_write_that_times_out_and_is_retried_lands_once() {
    Child::new().run(|| {
        let (drain, output) = pipe();
        dup2_stdout(output).unwrap();
        let (sent, mut output) = (pattern(2 << 20), stdout());
        let received = uvrt::block_on(async {
            timeout(MOMENT, output.write_all(&sent)).await.unwrap_err();
            let received = read_all(drain);
            output.write_all(&sent).await.unwrap();
            cancel(stdout().write(b"first")).await;
            stdout().write_all(b"second").await.unwrap();
            received
        });
        release_stdout();
        assert!(received.join().unwrap() == [&sent, &b"firstsecond"[..]].concat());
    });
}

#[test]
fn a_closed_pipe_is_an_error() {
    Child::new().run(|| {
        dup2_stdout(pipe().1).unwrap();
        let error = uvrt::block_on(stdout().write_all(b"x")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BrokenPipe);
    });
}

#[test]
fn a_silent_stdin_holds_up_neither_the_pool_nor_the_exit() {
    Child::new().stdin(Stdio::piped()).env("UV_THREADPOOL_SIZE", "1").run(|| {
        let event_loop = uvrt::Loop::new().unwrap();
        event_loop.block_on(async {
            timeout(MOMENT, stdin().read(&mut [0])).await.unwrap_err();
            assert!(uvrt::fs::metadata("/").await.unwrap().is_dir());
        });
        drop(event_loop);
    });
}

#[test]
fn no_byte_is_lost_between_values_of_stdin() {
    Child::new().run(|| {
        let (input, mut feed) = pipe();
        dup2_stdin(input).unwrap();
        feed.write_all(b"for std\nab").unwrap();
        assert_eq!(std::io::stdin().lines().next().unwrap().unwrap(), "for std");
        uvrt::block_on(async {
            let mut two = [0; 2];
            stdin().read_exact(&mut two).await.unwrap();
            assert_eq!(&two, b"ab");
            for _ in 0..100 {
                cancel(stdin().read(&mut [0; 100])).await;
                feed.write_all(b"cdef").unwrap();
                for expected in [b"cd", b"ef"] {
                    stdin().read_exact(&mut two).await.unwrap();
                    assert_eq!(&two, expected);
                }
            }
        });
    });
}

#[test]
fn readers_on_several_loops_share_the_input() {
    Child::new().run(|| {
        let (input, mut feed) = pipe();
        dup2_stdin(input).unwrap();
        let read = || async {
            let mut all = Vec::new();
            stdin().read_to_end(&mut all).await.map(|_| all).unwrap()
        };
        let threads =
            [(); 3].map(|()| thread::spawn(move || uvrt::block_on(future::zip(read(), read()))));
        let mut sent = pattern(200_000);
        sent.chunks(100).for_each(|piece| feed.write_all(piece).unwrap());
        drop(feed);
        let parts = threads.map(|thread| <[_; 2]>::from(thread.join().unwrap()).concat());
        let mut received = parts.concat();
        sent.sort();
        received.sort();
        assert!(received == sent);
    });
}
