//! Replays a file of cases recorded on Node or libuv, and reports where uvrt differs.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use uvrt_tests::replay::{Clock, Settings, replay};

const USAGE: &str = "\
usage: replay [--paused] [--time-limit SECONDS] FILE

  FILE          one case a line, as in tests/conformance/
  --paused      run Node cases on the paused clock, with one attempt each
  --time-limit  how long a case may run before it counts as hung (default 20)

Exits with 0 if every case passed, 1 if one failed, and 2 if none could be run.";

fn main() -> ExitCode {
    if env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    run().unwrap_or_else(|why| {
        eprintln!("replay: {why}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, String> {
    let (path, settings) = parse_arguments().map_err(|why| format!("{why}\n\n{USAGE}"))?;
    let name = path.display();
    let text = fs::read_to_string(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let report = replay(&text, settings);
    if report.passed == 0 && report.failures.is_empty() {
        return Err(format!("{name} holds no cases"));
    }
    writeln!(io::stdout(), "{report}").map_err(|error| format!("cannot print: {error}"))?;
    Ok(ExitCode::from(u8::from(!report.failures.is_empty())))
}

fn parse_arguments() -> Result<(PathBuf, Settings), String> {
    let mut arguments = env::args_os().skip(1);
    let mut settings = Settings::default();
    let mut path = None;
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--paused") => settings.clock = Clock::Paused,
            Some("--time-limit") => {
                let limit = arguments.next().and_then(seconds);
                settings.time_limit = limit.ok_or("--time-limit needs a number of seconds")?;
            }
            Some(option) if option.starts_with('-') => {
                return Err(format!("unknown option {option}"));
            }
            _ if path.is_some() => return Err("more than one FILE was given".into()),
            _ => path = Some(argument.into()),
        }
    }
    Ok((path.ok_or("no FILE was given")?, settings))
}

fn seconds(text: OsString) -> Option<Duration> {
    Duration::try_from_secs_f64(text.to_str()?.parse().ok()?).ok()
}
