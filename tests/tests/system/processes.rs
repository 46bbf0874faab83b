//! Starting a child, talking to it, and ending it.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use futures_lite::future::zip;
use uvrt::prelude::*;
use uvrt::process::Command;
use uvrt::signal::unix::SignalKind;
use uvrt_tests::support::Child;

use crate::{abandon, cat, eventually, os, run, sh};

fn stdout(command: &mut Command) -> Vec<u8> {
    let output = run(command.output()).unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

#[test]
fn the_status_is_reported_as_often_as_it_is_asked_for() {
    let mut child = sh("exit 7").spawn().unwrap();
    assert!(child.id().is_some());
    let status = run(child.wait()).unwrap();
    assert_eq!(status.code(), Some(7));
    assert_eq!(run(child.wait()).unwrap(), status);
    assert_eq!((child.try_wait().unwrap(), child.id()), (Some(status), None));
}

#[test]
fn a_killed_child_reports_the_signal_and_cannot_be_signalled_again() {
    let mut child = cat().spawn().unwrap();
    let probe = SignalKind::from_raw(0);
    child.signal(probe).unwrap();
    assert_eq!(child.try_wait().unwrap(), None);
    run(child.kill()).unwrap();
    assert_eq!(child.try_wait().unwrap().unwrap().signal(), Some(libc::SIGKILL));
    assert_eq!(child.signal(probe).unwrap_err().raw_os_error(), Some(libc::ESRCH));
    run(child.kill()).unwrap();
}

#[test]
fn a_signal_to_the_group_reaches_grandchildren() {
    let mut command = sh("exec 3<&0; cat <&3 & echo; wait");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
    let mut child = command.spawn().unwrap();
    let _open = child.stdin.take();
    run(child.stdout.as_mut().unwrap().read_exact(&mut [0])).unwrap();
    child.signal_group(SignalKind::terminate()).unwrap();
    // The output ends only when the grandchild has gone too.
    assert_eq!(run(child.wait_with_output()).unwrap().status.signal(), Some(libc::SIGTERM));
}

#[test]
fn a_program_that_cannot_run_is_named_and_leaves_no_process() {
    Child::new().run(|| {
        for forks in [false, true] {
            let fails = |command: &mut Command, kind, name: &str| {
                let error = command.detached(forks).spawn().unwrap_err();
                assert_eq!(error.kind(), kind, "{error}");
                assert!(error.to_string().contains(name), "{error}");
            };
            fails(&mut Command::new("no-such-program"), ErrorKind::NotFound, "no-such-program");
            fails(&mut Command::new("/"), ErrorKind::PermissionDenied, "\"/\"");
            fails(cat().current_dir("/no/such/place"), ErrorKind::NotFound, "/no/such/place");
            fails(cat().arg("a\0b"), ErrorKind::InvalidInput, "nul byte");
        }
        assert_eq!(os::reap(-1), None);
    });
}

#[test]
fn pipes_carry_more_than_they_hold_in_both_directions() {
    let sent: Vec<u8> = (0..500_000).flat_map(u32::to_le_bytes).collect();
    let mut child = cat().stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let feed = async {
        stdin.write_all(&sent).await.unwrap();
        drop(stdin);
    };
    assert!(run(zip(feed, child.wait_with_output())).1.unwrap().stdout == sent);
}

#[test]
fn output_reads_both_streams_at_once() {
    let script = "head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero; echo >&2; exit 1";
    let output = run(sh(script).output()).unwrap();
    assert_eq!((output.stdout.len(), output.stderr.len()), (200_000, 300_001));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn no_wait_is_held_up_by_a_pipe_that_nobody_uses() {
    assert!(run(cat().spawn().unwrap().wait()).unwrap().success());
    assert!(run(cat().output()).unwrap().status.success());
    let status = run(Command::new("yes").stdout(Stdio::piped()).status()).unwrap();
    assert_eq!(status.signal(), Some(libc::SIGPIPE));
}

#[test]
fn one_childs_output_can_be_the_input_of_the_next() {
    let mut first = sh("sleep 0.1; echo b; echo a").stdout(Stdio::piped()).spawn().unwrap();
    let pipe: Stdio = first.stdout.take().unwrap().try_into().unwrap();
    assert_eq!(stdout(Command::new("sort").stdin(pipe)), b"a\nb\n");
}

#[test]
fn arguments_and_variables_arrive_byte_for_byte() {
    let words: [&[u8]; 9] =
        [b"", b"a b", b"$HOME", b"*", b"; exit 1", b"'\"\\", b"x\r\ny", b"-n", b"\xff\xfe"];
    let mut printf = Command::new("printf");
    printf.arg("%s|").args(words.map(OsStr::from_bytes));
    assert_eq!(stdout(&mut printf), words.map(|word| [word, b"|"].concat()).concat());
    let mut env = Command::new("/usr/bin/env");
    env.env_clear().envs([("GONE", "")]).env("A", OsStr::from_bytes(b"=\xff ")).env_remove("GONE");
    assert_eq!(stdout(&mut env), b"A==\xff \n");
    assert_eq!(stdout(sh("echo $0").arg0("other name")), b"other name\n");
}

#[test]
fn a_program_is_found_by_the_childs_path_and_directory() {
    let dir = tempfile::Builder::new().prefix("ü $odd\n").tempdir().unwrap();
    symlink("/bin/sh", dir.path().join("my shell")).unwrap();
    let script = ["-c", "test -L 'my shell' && echo here; true"];
    assert_eq!(stdout(Command::new("my shell").args(script).env("PATH", dir.path())), b"");
    assert_eq!(stdout(Command::new("./my shell").args(script).current_dir(&dir)), b"here\n");
}

#[test]
fn a_detached_child_has_its_own_session_and_outlives_its_loop() {
    let mut command = cat();
    command.stdout(Stdio::piped()).detached(true).kill_on_drop(true);
    let (id, mut stdin, mut stdout) = run(async {
        let mut child = command.spawn().unwrap();
        let parts =
            (child.id().unwrap(), child.stdin.take().unwrap(), child.stdout.take().unwrap());
        child.detach();
        parts
    });
    assert_eq!(os::session_of(id), id);
    run(stdin.write_all(b"x")).unwrap();
    run(stdout.read_exact(&mut [0])).unwrap();
    drop(stdin);
    eventually(|| !os::exists(id));
}

#[test]
fn dropping_wait_or_kill_loses_no_status() {
    run(async {
        let mut child = cat().spawn().unwrap();
        let _open = child.stdin.take();
        abandon(child.wait()).await;
        futures_lite::future::poll_once(child.kill()).await;
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGKILL));
    });
}

#[test]
fn dropping_status_or_output_drops_the_child() {
    let (input, _open) = std::io::pipe().unwrap();
    let (mut gone, held) = std::io::pipe().unwrap();
    let mut command = cat();
    command.stdin(input).fd(3, held).kill_on_drop(true);
    run(abandon(command.status()));
    run(abandon(command.output()));
    drop(command);
    let read = uvrt_tests::support::watchdog(move || std::io::Read::read(&mut gone, &mut [0]));
    assert_eq!(read.unwrap(), 0);
}

#[test]
fn a_plain_spawn_does_not_fork() {
    Child::new().run(|| {
        let forks = os::count_forks();
        run(cat().detached(false).default_signals(false).process_group(0).output()).unwrap();
        assert_eq!(forks(), 0);
        run(cat().detached(true).output()).unwrap();
        assert_eq!(forks(), 1);
    });
}
