//! HTTP load from wrk, on `size` connections.

use std::io::{Read, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::{Load, Server};
use crate::meter::{Meter, Sample};
use crate::trial::output_of;

pub const HTTP: Load = Load::new(drive);

/// The body that the server must answer with.
pub const GREETING: &str = "Hello, world!";

/// Has wrk end with a line of JSON: requests, errors, and microseconds in all, at p50 and at p99.
const SUMMARY: &str = r#"
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(string.format("[%d,%d,%d,%d,%d]", summary.requests, errors, summary.duration,
    latency:percentile(50), latency:percentile(99)))
end
"#;

fn drive(server: &Server, load: Load) -> Result<Sample> {
    // Looking at every body would slow wrk, so it checks statuses and this checks one body.
    let (mut socket, mut reply) = (server.connect(load)?, String::new());
    socket.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")?;
    socket.read_to_string(&mut reply)?;
    ensure!(reply.ends_with(GREETING), "wrong reply: {reply:?}");

    let mut script = NamedTempFile::new()?;
    script.write_all(SUMMARY.as_bytes())?;
    let mut wrk = Command::new("wrk");
    wrk.args([
        "-t1",
        &format!("-c{}", server.size),
        &format!("-d{}s", server.millis.div_ceil(1000)),
    ]);
    wrk.arg("-s").arg(script.path()).arg(format!("http://127.0.0.1:{}/", server.port));

    let mut meter = Meter::watch(server.pid);
    let output = output_of(&mut wrk)?;
    let summary = output.lines().last().context("wrk printed nothing")?;
    let [requests, errors, wall, p50, p99]: [usize; 5] = serde_json::from_str(summary)?;
    ensure!(errors == 0, "{errors} requests failed");
    meter.count(requests);
    let [wall, p50, p99] = [wall, p50, p99].map(|micros| micros as f64 * 1e3);
    Ok(Sample { wall, p50: Some(p50), p99: Some(p99), ..meter.finish()? })
}
