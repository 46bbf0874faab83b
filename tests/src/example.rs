//! Builds and runs the programs in `examples/`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// Builds the example `name` if it is out of date, and returns the path of its executable.
///
/// Cargo builds a package's examples only for that package's own tests, and tells no test where.
pub fn build(name: &str) -> PathBuf {
    build_in("uvrt-examples", name)
}

/// [`build`], for an example of another package.
pub fn build_in(package: &str, name: &str) -> PathBuf {
    let messages = stdout_of(
        Command::new(env!("CARGO"))
            .args(["build", "--package", package, "--example", name])
            .arg("--message-format=json-render-diagnostics")
            .current_dir(env!("CARGO_MANIFEST_DIR")),
    );
    let executable = |message| {
        let message: Value = serde_json::from_str(message).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    let found = messages.lines().find_map(executable);
    found.expect("cargo names the executable")
}

/// Runs the example `name`, checks that it succeeds, and returns what it printed.
pub fn stdout(name: &str) -> String {
    stdout_of(&mut Command::new(build(name)))
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{complaints}");
    String::from_utf8(output.stdout).unwrap()
}
