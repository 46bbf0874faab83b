//! Which descriptors a child gets.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write, read_to_string};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use uvrt::process::Command;
use uvrt_tests::support::Child;

use crate::{abandon, cat, run, sh};

#[test]
fn an_extra_descriptor_works_both_ways_for_every_spawn() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let mut command = sh("read word <&3; echo $word$word >&3");
    command.fd(3, File::open("/dev/null").unwrap()).fd(3, theirs);
    for word in ["a", "b"] {
        writeln!(ours, "{word}").unwrap();
        assert!(run(command.status()).unwrap().success());
    }
    drop(command);
    assert_eq!(read_to_string(ours).unwrap(), "aa\nbb\n");
}

#[test]
fn descriptors_can_swap_numbers_or_keep_them() {
    Child::new().run(|| {
        let [(a, to_a), (b, to_b), (c, to_c)] = [(); 3].map(|()| io::pipe().unwrap());
        let numbers = [&to_b, &to_a, &to_c].map(AsRawFd::as_raw_fd);
        let mut command = sh("for fd; do echo $fd >/dev/fd/$fd; done");
        command.arg("sh").args(numbers.map(|number| number.to_string()));
        command.fd(numbers[0], to_a).fd(numbers[1], to_b).fd(numbers[2], to_c);
        assert!(run(command.status()).unwrap().success());
        drop(command);
        assert_eq!(
            [a, b, c].map(|end| read_to_string(end).unwrap()),
            numbers.map(|n| format!("{n}\n"))
        );
    });
}

#[test]
fn the_standard_outputs_can_be_crossed() {
    let outcome = Child::new().output(|| {
        run(sh("echo one; echo two >&2").stdout(io::stderr()).stderr(io::stdout()).status())
            .unwrap();
    });
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("two\n", "one\n"));
}

#[test]
fn a_failed_exec_is_an_error_whichever_numbers_are_asked_for() {
    Child::new().run(|| {
        let (mut reader, writer) = io::pipe().unwrap();
        let done = AtomicBool::new(false);
        let fails = |number| {
            let spawned =
                Command::new("no-such-program").fd(number, writer.try_clone().unwrap()).spawn();
            spawned.is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        assert!((3..16).all(fails));
        // Another thread keeps taking and vacating the same numbers.
        let all_failed = thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    drop(io::pipe());
                }
            });
            let all_failed = (5..12).cycle().take(300).all(fails);
            done.store(true, SeqCst);
            all_failed
        });
        assert!(all_failed);
        drop(writer);
        assert_eq!(reader.read(&mut [0; 8]).unwrap(), 0);
    });
}

#[test]
fn an_impossible_number_is_named() {
    for number in [-1, i32::MAX] {
        let error = cat().fd(number, File::open("/dev/null").unwrap()).spawn().unwrap_err();
        assert!(error.to_string().contains(&format!("descriptor {number}")), "{error}");
    }
}

#[test]
fn a_child_inherits_none_of_uvrts_descriptors() {
    Child::new().run(|| {
        let open_in_child = || std::process::Command::new("ls").arg("/dev/fd").output().unwrap();
        let before = open_in_child().stdout;
        run(async {
            let mut listener = uvrt::signal::unix::signal(libc::SIGUSR1.into()).unwrap();
            abandon(listener.recv()).await;
            let _watcher = uvrt::fs::watch(".").await.unwrap();
            let mut child = cat().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let _open = child.stdin.take();
            abandon(child.wait()).await;
            assert_eq!(open_in_child().stdout, before);
            let mut ls = Command::new("ls");
            let listed = ls.arg("/dev/fd").fd(77, File::open("/").unwrap()).output().await.unwrap();
            assert_eq!(listed.stdout.len(), before.len() + "77\n".len(), "{listed:?}");
        });
    });
}

#[test]
fn a_command_that_has_run_can_run_again_through_std() {
    Child::new().run(|| {
        let (reader, writer) = io::pipe().unwrap();
        let mut command = sh("echo hi >&9");
        assert!(run(command.fd(9, writer).status()).unwrap().success());
        let occupant =
            rustix::io::fcntl_dupfd_cloexec(File::open("/dev/null").unwrap(), 9).unwrap();
        assert!(command.into_std().status().unwrap().success());
        drop(occupant);
        assert_eq!(read_to_string(reader).unwrap(), "hi\nhi\n");
    });
}
