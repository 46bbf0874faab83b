//! One line of a file: reading it, running it under watch, and saying how it differed.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use serde_json::Value;

use super::trace::Trace;
use super::{Clock, Settings, json, libuv, libuv_program, node, node_program};

const REAL_CLOCK_ATTEMPTS: usize = 5;

pub(super) struct Case {
    name: String,
    program: Program,
    expected: Vec<Value>,
}

#[derive(Clone)]
enum Program {
    Node(node_program::Body),
    Libuv(libuv_program::Program),
}

impl Case {
    pub(super) fn parse(line: &str) -> Result<Self, String> {
        let case: Value = serde_json::from_str(line).map_err(|error| {
            let problem = error.to_string().replace(" line 1 ", " ");
            format!("not a JSON object on one line: {problem}")
        })?;
        let name = json::field(&case, "name")?;
        let name = name.as_str().ok_or_else(|| json::expected("a name", name))?;
        Self::read(name, &case).map_err(|why| format!("{name}: {why}"))
    }

    fn read(name: &str, case: &Value) -> Result<Self, String> {
        let program = match case.get("handles") {
            Some(_) => Program::Libuv(libuv_program::parse(case)?),
            None => Program::Node(node_program::parse(json::field(case, "main")?)?),
        };
        Ok(Self {
            name: name.to_owned(),
            program,
            expected: json::list(json::field(case, "expect")?, |entry| Ok(entry.clone()))?,
        })
    }

    /// Returns how many attempts the case took to pass. Only a wrong order earns another attempt.
    pub(super) fn judge(&self, settings: Settings) -> Result<usize, String> {
        let attempts = match (&self.program, settings.clock) {
            (Program::Node(_), Clock::Real) => REAL_CLOCK_ATTEMPTS,
            _ => 1,
        };
        let mut actual = Vec::new();
        for attempt in 1..=attempts {
            let trace = Trace::expecting(self.expected.len());
            let ending = self.run_on_new_thread(trace.clone(), settings);
            actual = trace.entries();
            ending.map_err(|why| self.describe(&why, &actual))?;
            if actual == self.expected {
                return Ok(attempt);
            }
        }
        let pairs = actual.iter().zip(&self.expected);
        let alike = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        Err(self.describe(&format!("differs at entry {}", alike + 1), &actual))
    }

    /// A new thread has a new default loop, and can be abandoned.
    fn run_on_new_thread(&self, trace: Trace, settings: Settings) -> Result<(), String> {
        let (sender, ending) = mpsc::channel();
        let program = self.program.clone();
        let run = move || {
            let result = match program {
                Program::Node(main) => {
                    node::run(main, trace, settings.clock);
                    Ok(())
                }
                Program::Libuv(program) => libuv::run(program, trace),
            };
            // Nobody listens once the case has counted as hung.
            let _ = sender.send(result.map_err(|error| error.to_string()));
        };
        thread::Builder::new()
            .name(self.name.escape_debug().to_string())
            .spawn(run)
            .map_err(|error| format!("cannot start a thread: {error}"))?;
        let limit = settings.time_limit;
        ending.recv_timeout(limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => format!("still running after {limit:?}"),
            RecvTimeoutError::Disconnected => "panicked".to_owned(),
        })?
    }

    fn describe(&self, problem: &str, actual: &[Value]) -> String {
        let expected = Value::from(self.expected.as_slice());
        let actual = Value::from(actual);
        let name = &self.name;
        format!("{name}: {problem}\n  expected: {expected}\n  actual:   {actual}")
    }
}
