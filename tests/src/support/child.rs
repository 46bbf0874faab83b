//! Runs the body of a test in a process of its own.

use std::ffi::OsStr;
use std::io::Read;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::TIME_LIMIT;

/// Tells the child which of the test's children it is.
const CASE_VARIABLE: &str = "UVRT_TEST_CHILD";
/// Printed as the body starts, so that a child that ran nothing cannot pass.
const BODY_STARTS: &str = "--- the body starts ---\n";

/// A second run of the test binary that runs the current test alone.
///
/// For tests that change or measure the whole process. Use it on the test's own thread, whose
/// name is the test's. What comes before the call runs in the child too.
pub struct Child {
    command: Command,
    case: String,
    limit: Duration,
}

/// How a [`Child`] ended, and what its body printed.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Child {
    fn default() -> Self {
        Self::new()
    }
}

impl Child {
    /// A child with an empty stdin and [`TIME_LIMIT`] to finish in.
    pub fn new() -> Self {
        let mut command = Command::new(env::current_exe().expect("find the test binary"));
        let test = thread::current();
        command
            .args(["--exact", "--nocapture", "--test-threads=2"])
            .arg(test.name().expect("call this on the test's own thread"))
            .env_remove("UV_THREADPOOL_SIZE")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self { command, case: "only".to_owned(), limit: TIME_LIMIT }
    }

    /// Tells this child from the others, in a test that starts several.
    pub fn case(mut self, case: impl ToString) -> Self {
        self.case = case.to_string();
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the child's stdin. A pipe stays open and silent until the child ends.
    pub fn stdin(mut self, stdin: impl Into<Stdio>) -> Self {
        self.command.stdin(stdin);
        self
    }

    /// Sets how long the child may take before it is killed and the test fails.
    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// Runs `body` in the child, and fails unless that exits with success.
    #[track_caller]
    pub fn run(self, body: impl FnOnce()) {
        if env::var(CASE_VARIABLE).is_ok_and(|case| case != self.case) {
            return;
        }
        let case = self.case.clone();
        let Outcome { status, stdout, stderr } = self.output(body);
        assert!(status.success(), "child {case:?}: {status}\n{stdout}\n{stderr}");
    }

    /// Runs `body` in the child, however that ends. It must be the test's last child.
    #[track_caller]
    pub fn output(mut self, body: impl FnOnce()) -> Outcome {
        if let Ok(case) = env::var(CASE_VARIABLE) {
            assert_eq!(case, self.case, "`output` must start the test's last child");
            print!("{BODY_STARTS}");
            body();
            process::exit(0);
        }
        let mut child = self.command.env(CASE_VARIABLE, &self.case).spawn().expect("start a child");
        let stdout = collect(child.stdout.take().expect("stdout is piped"));
        let stderr = collect(child.stderr.take().expect("stderr is piped"));
        let status = wait_or_kill(&mut child, self.limit);
        let (stdout, stderr) = (stdout.join().unwrap(), stderr.join().unwrap());
        let Some(status) = status else {
            panic!("the child did not end within {:?}\n{stdout}\n{stderr}", self.limit);
        };
        let Some((_, stdout)) = stdout.split_once(BODY_STARTS) else {
            panic!("the child never reached the body\n{stdout}\n{stderr}");
        };
        Outcome { status, stdout: stdout.to_owned(), stderr }
    }
}

fn collect(mut pipe: impl Read + Send + 'static) -> thread::JoinHandle<String> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).expect("read the child's output");
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

fn wait_or_kill(child: &mut process::Child, limit: Duration) -> Option<ExitStatus> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait().expect("wait for the child") {
            return Some(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill().expect("kill the child");
    child.wait().expect("reap the child");
    None
}
