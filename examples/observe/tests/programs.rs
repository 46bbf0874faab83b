//! Runs both programs and checks what they produce.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

#[test]
fn the_trace_has_nested_spans_for_phases_polls_and_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a trace.json");
    assert!(
        Command::new(env!("CARGO_BIN_EXE_timeline")).arg(&path).output().unwrap().status.success()
    );
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();

    let (mut stacks, mut seen) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for event in &events {
        let (stack, name) =
            (stacks.entry(event["tid"].as_u64()).or_default(), event["name"].as_str().unwrap());
        match event["ph"].as_str().unwrap() {
            "B" => {
                stack.push(name);
                seen.push(stack.join("/"));
            }
            "E" => assert_eq!(stack.pop(), Some(name)),
            _ => {}
        }
    }
    assert!(stacks.values().all(Vec::is_empty));
    let count = |path| seen.iter().filter(|seen| *seen == path).count();
    assert_eq!([count("pool job"), count("check/callback"), count("timers/task")], [3, 3, 3]);
    assert!(count("poll/task") >= 9 && count("poll/wait") > 0, "{seen:?}");
    assert!(events.iter().any(|event| event["args"]["name"] == r#""server \"A\"""#));
}

#[test]
fn the_endpoint_serves_growing_metrics() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prometheus"));
    let mut child = command.arg("127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let scrape = || -> std::io::Result<String> {
        std::thread::sleep(std::time::Duration::from_millis(20));
        let mut stream = std::net::TcpStream::connect(line.split('/').nth(2).unwrap_or_default())?;
        stream.write_all(b"GET /metrics HTTP/1.1\r\nhost: test\r\n\r\n")?;
        let mut page = String::new();
        stream.read_to_string(&mut page).map(|_| page)
    };
    let value = |page: &str, name: &str| -> Option<f64> {
        page.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    };
    let timers = r#"uvrt_phase_seconds_total{phase="timers"}"#;
    let page =
        (0..500).filter_map(|_| scrape().ok()).find(|page| value(page, timers) > Some(0.005));
    child.kill().unwrap();
    child.wait().unwrap();

    let page = page.expect("the timers phase gathers time");
    assert!(page.starts_with("HTTP/1.1 200 OK") && page.ends_with("# EOF\n"));
    assert_eq!(value(&page, "uvrt_tasks_alive"), Some(1.0));
    assert!(value(&page, r#"uvrt_delay_seconds_bucket{le="+Inf"}"#) > Some(0.0));
    assert!((0.0..1.0).contains(&value(&page, "uvrt_utilization").unwrap()));
}
