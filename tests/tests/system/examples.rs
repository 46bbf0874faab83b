//! The examples `tail` and `rerun`, run as programs.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use tempfile::tempdir;
use uvrt::prelude::*;
use uvrt::process::{Child, Command};
use uvrt::signal::unix::SignalKind;
use uvrt_tests::example;

use crate::watching::touch;
use crate::{os, run};

struct Running(Child);

impl Running {
    fn start(name: &str, directory: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(example::build(name));
        command.args(arguments).current_dir(directory).kill_on_drop(true);
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    #[track_caller]
    fn prints(&mut self, expected: impl AsRef<[u8]>) {
        let mut printed = vec![0; expected.as_ref().len()];
        run(self.0.stdout.as_mut().unwrap().read_exact(&mut printed)).unwrap();
        assert!(printed == expected.as_ref(), "{}", printed.escape_ascii());
    }

    fn prints_an_id(&mut self) -> u32 {
        line(self.0.stdout.as_mut().unwrap()).parse().unwrap()
    }

    #[track_caller]
    fn notes(&mut self, expected: &str) {
        assert_eq!(line(self.0.stderr.as_mut().unwrap()), expected);
    }

    #[track_caller]
    fn ends(self, code: i32, complaint: &str) {
        let output = run(self.0.wait_with_output()).unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(code), &b""[..]));
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }

    #[track_caller]
    fn stops_on_ctrl_c(mut self) {
        self.0.signal(SignalKind::interrupt()).unwrap();
        self.ends(0, "");
    }
}

fn line(output: impl AsyncRead + Unpin) -> String {
    let bytes = output.bytes().map(Result::unwrap).take_while(|&byte| byte != b'\n');
    String::from_utf8(run(bytes.collect())).unwrap()
}

#[test]
fn tail_starts_with_the_last_lines_whatever_their_bytes() {
    let dir = tempdir().unwrap();
    let long = [&[0xff; 200_000][..], b"\n\0\n"].concat();
    let cases: [(&str, &[u8], &[u8]); 4] = [
        ("2", b"a\n", b"b\r\nc\r\n"),
        ("2", b"a\n", b"\nunfinished"),
        ("9", b"", b"\xef\xbb\xbfall\n"),
        ("2", b"a\n", &long),
    ];
    for (lines, skipped, shown) in cases {
        fs::write(dir.path().join("my log"), [skipped, shown].concat()).unwrap();
        let mut tail = Running::start("tail", dir.path(), &["-n", lines, "my log"]);
        tail.prints(shown);
        tail.stops_on_ctrl_c();
    }
}

#[test]
fn tail_follows_a_file_through_truncation_and_rotation() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("log");
    let mut log = File::options().append(true).create(true).open(&path).unwrap();
    log.write_all("line\n".repeat(11).as_bytes()).unwrap();
    let mut tail = Running::start("tail", dir.path(), &["log"]);
    tail.prints("line\n".repeat(10));
    log.write_all(b"\xff\0").unwrap();
    tail.prints(b"\xff\0");
    for content in ["shorter".to_owned(), "longer than before".repeat(9)] {
        fs::write(&path, &content).unwrap();
        tail.prints(content);
        tail.notes("tail: log was truncated");
    }
    fs::rename(&path, dir.path().join("log.1")).unwrap();
    touch(&path);
    log.write_all(b"late").unwrap();
    tail.prints("late");
    log.write_all(b", later").unwrap();
    fs::write(&path, ", new").unwrap();
    tail.prints(", later, new");
    tail.notes("tail: log was replaced");
    tail.stops_on_ctrl_c();
}

#[test]
fn tail_stops_when_its_reader_stalls_or_leaves() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("log"), vec![b'x'; 4_000_000]).unwrap();
    for stalls in [true, false] {
        let mut tail = Running::start("tail", dir.path(), &["log"]);
        tail.prints("x");
        let reader = tail.0.stdout.take().filter(|_| stalls);
        if reader.is_some() { tail.stops_on_ctrl_c() } else { tail.ends(0, "") }
    }
}

#[test]
fn bad_arguments_are_named() {
    let dir = tempdir().unwrap();
    let start = |name, arguments: &[&str]| Running::start(name, dir.path(), arguments);
    start("tail", &["-n", "x", "log"]).ends(2, "usage");
    start("tail", &["missing"]).ends(1, "missing: No such file");
    start("tail", &["."]).ends(1, "not a regular file");
    start("rerun", &["."]).ends(2, "usage");
    start("rerun", &["missing", "true"]).ends(1, "cannot watch \"missing\"");
    start("rerun", &[".", "no-such-program"]).ends(1, "cannot run \"no-such-program\"");
}

#[test]
fn rerun_restarts_on_a_change_and_leaves_nothing_running() {
    // The second ignores the polite signal. `sleep` keeps the output open for as long as it lives.
    for script in ["sleep 50 & echo $$; wait", "trap '' TERM; sleep 50 & echo $$; wait"] {
        let dir = tempdir().unwrap();
        fs::create_dir(dir.path().join("src")).unwrap();
        let mut rerun = Running::start("rerun", dir.path(), &[".", "sh", "-c", script]);
        let first = rerun.prints_an_id();
        touch(dir.path().join("src/new"));
        let second = rerun.prints_an_id();
        assert!(!os::exists(first) && os::exists(second));
        rerun.stops_on_ctrl_c();
        assert!(!os::exists(second));
    }
}

#[test]
fn rerun_reports_an_exit_and_overlooks_hidden_and_built_files() {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join("target")).unwrap();
    let script = "touch .hidden backup~ target/built; echo ran; exit 3";
    let mut rerun = Running::start("rerun", dir.path(), &[".", "sh", "-c", script]);
    rerun.prints("ran\n");
    rerun.notes("rerun: exit status: 3; waiting for changes");
    touch(dir.path().join("source"));
    rerun.prints("ran\n");
    std::thread::sleep(std::time::Duration::from_millis(500));
    rerun.stops_on_ctrl_c();
}
