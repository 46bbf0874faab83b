//! uvrt gives the traces recorded on Node and libuv, and the replay tool notices when it does not.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Runs the tool, and returns its exit code and all that it printed.
fn replay(options: &[&str], file: &Path) -> (i32, String) {
    let mut tool = Command::new(env!("CARGO_BIN_EXE_replay"));
    let output = tool.args(options).arg(file).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

fn replay_text(options: &[&str], text: &str) -> (i32, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    replay(options, file.path())
}

#[track_caller]
fn assert_all_pass(options: &[&str], name: &str, count: usize) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance");
    let (code, printed) = replay(options, &folder.join(name));
    let summary = format!("{count} passed, 0 failed");
    assert_eq!(printed.lines().last(), Some(&*summary), "{printed}");
    assert_eq!(code, 0);
}

const GOOD: &str = r#"{"name":"good","main":[["tick",[["log",2]]],["log",1]],"expect":[1,2]}"#;

/// Replays `line` between two good cases, and checks that it alone fails, for the given `reason`.
#[track_caller]
fn assert_fails_alone(options: &[&str], line: &str, reason: &str) {
    let (code, printed) = replay_text(options, &format!("{GOOD}\n{line}\n{GOOD}"));
    assert!(printed.starts_with("line 2: "), "{printed}");
    assert!(printed.contains(reason), "{printed}");
    assert!(printed.contains("\n2 passed, 1 failed\n"), "{printed}");
    assert_eq!(code, 1);
}

#[test]
fn phases_run_as_in_libuv() {
    assert_all_pass(&[], "libuv-phases.jsonl", 400);
}

#[test]
fn callbacks_run_in_nodes_order_on_the_real_clock() {
    assert_all_pass(&[], "node-order.jsonl", 296);
}

#[test]
fn callbacks_run_in_nodes_order_on_the_paused_clock() {
    assert_all_pass(&["--paused"], "node-order.jsonl", 296);
}

#[test]
fn close_callbacks_being_run_do_not_count_as_alive() {
    let case = r#"{"name":"batch","handles":[
        {"kind":"idle","on":[],"on_close":[]},{"kind":"idle","on":[],"on_close":[["alive"]]}],
        "main":[["close",0],["close",1],["run","default"]],
        "expect":["closed 1","alive false","closed 0","returned false"]}"#;
    assert_eq!(replay_text(&[], &case.replace('\n', "")), (0, "1 passed, 0 failed\n".into()));
}

#[test]
fn the_paused_clock_skips_a_long_wait() {
    let case = r#"{"name":"day","main":[["timeout",1,86400000,[["log",1]]]],"expect":[1]}"#;
    let passed = (0, "1 passed, 0 failed\n".into());
    assert_eq!(replay_text(&["--paused"], case), passed);
}

#[test]
fn a_file_saved_on_windows_with_blank_lines_is_read() {
    let text = format!("\u{feff}{GOOD}\r\n\r\n \t\r\n{GOOD}\r\n");
    assert_eq!(replay_text(&[], &text), (0, "2 passed, 0 failed\n".into()));
}

#[test]
fn a_mismatch_shows_both_traces() {
    assert_fails_alone(
        &[],
        r#"{"name":"swapped","main":[["log",1],["log",2],["log",3]],"expect":[1,3,2]}"#,
        "swapped: differs at entry 2\n  expected: [1,3,2]\n  actual:   [1,2,3]\n",
    );
    assert_fails_alone(
        &[],
        r#"{"name":"surplus","handles":[],"main":[["alive"]],"expect":[]}"#,
        "surplus: differs at entry 1\n  expected: []\n  actual:   [\"alive false\"]\n",
    );
}

#[test]
fn a_case_that_hangs_fails_alone() {
    let case = r#"{"name":"stuck","handles":[{"kind":"async","on":[],"on_close":[]}],
        "main":[["run","default"]],"expect":[]}"#;
    let reason = "stuck: still running after 3s";
    assert_fails_alone(&["--time-limit", "3"], &case.replace('\n', ""), reason);
}

#[test]
fn a_case_that_panics_fails_alone() {
    let case = r#"{"name":"nested","handles":[{"kind":"idle","on":[[["run","once"]]],"on_close":[]}],
        "main":[["start",0],["run","default"]],"expect":["idle 0"]}"#;
    assert_fails_alone(&[], &case.replace('\n', ""), "nested: panicked");
}

#[test]
fn a_malformed_case_fails_alone_and_names_its_fault() {
    assert_fails_alone(&[], r#"{"name":"cut","#, "not a JSON object");
    assert_fails_alone(&[], r#"{"name":"x","main":[]}"#, "`expect` is missing");

    let node = |step| format!(r#"{{"name":"x","main":[{step}],"expect":[]}}"#);
    let libuv = |action| {
        node(action).replacen('{', r#"{"handles":[{"kind":"idle","on":[],"on_close":[]}],"#, 1)
    };
    for (line, reason) in [
        (node(r#"["jump"]"#), r#"step with its arguments, found ["jump"]"#),
        (node(r#"["timeout",1,-5,[]]"#), "from 0 up, found -5"),
        (node(r#"["task",[["tick",[["yield"]]]]]"#), "a task's own body"),
        (libuv(r#"["start",1]"#), "a handle that the case lacks"),
        (libuv(r#"["send",0]"#), "does not fit the kind `idle`"),
        (libuv(r#"["run","twice"]"#), r#""nowait", found "twice""#),
    ] {
        assert_fails_alone(&[], &line, reason);
    }
}

#[test]
fn nothing_to_replay_is_an_error() {
    for ((code, printed), reason) in [
        (replay_text(&[], "\n"), "holds no cases"),
        (replay(&[], Path::new("absent")), "cannot read absent"),
        (replay_text(&["--fast"], GOOD), "unknown option --fast"),
        (replay_text(&["--time-limit", "-1"], GOOD), "number of seconds"),
    ] {
        assert!(printed.contains(reason), "{printed}");
        assert_eq!(code, 2);
    }
}
