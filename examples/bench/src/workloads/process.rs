//! Children, signals and the standard streams, on uvrt and tokio.

use std::io;
use std::os::fd::AsFd;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, getpid, kill_process};
use rustix::stdio::{dup2_stdin, dup2_stdout};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::rt;
use super::rt::signal::unix::{SignalKind, signal};
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

pub async fn children(trial: Trial) -> Result<Sample> {
    let child = |index: usize| async move {
        let output = rt::process::Command::new("echo").arg(index.to_string()).output().await?;
        ensure!(output.status.success(), "the child failed");
        ensure!(output.stdout == format!("{index}\n").as_bytes(), "wrong output");
        Ok(())
    };
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        let handles: Vec<_> = (0..trial.size).map(|index| rt::spawn(child(index))).collect();
        for handle in handles {
            handle.await??;
        }
        meter.count(trial.size);
    }
    meter.finish()
}

pub async fn signals(trial: Trial) -> Result<Sample> {
    let listen = |_| signal(SignalKind::user_defined1());
    let mut listeners = (0..trial.size).map(listen).collect::<io::Result<Vec<_>>>()?;
    let (pid, mut meter) = (getpid(), Meter::start());
    while meter.runs_for(trial.length) {
        kill_process(pid, Signal::USR1)?;
        for listener in &mut listeners {
            listener.recv().await.context("the signals ended")?;
        }
        meter.count(1);
    }
    meter.finish()
}

/// Standard output is a pipe to `sed`, which prints the number of the line "end".
pub async fn stdout_lines(trial: Trial) -> Result<Sample> {
    let mut sed = std::process::Command::new("sed");
    let sed =
        sed.args(["-n", "/^end$/{=;q}"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let original = io::stdout().as_fd().try_clone_to_owned()?;
    dup2_stdout(sed.stdin.as_ref().context("no pipe")?)?;

    let line = "x".repeat(trial.size - 1) + "\n";
    let (mut stdout, mut lines) = (rt::io::stdout(), 1);
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        stdout.write_all(line.as_bytes()).await?;
        lines += 1;
        meter.count(1);
    }
    stdout.write_all(b"end\n").await?;
    stdout.flush().await?;
    let sample = meter.finish()?;

    dup2_stdout(original)?;
    ensure!(sed.wait_with_output()?.stdout == format!("{lines}\n").as_bytes(), "lines were lost");
    Ok(sample)
}

/// Standard input is a pipe from `yes`.
pub async fn stdin_lines(trial: Trial) -> Result<Sample> {
    let expected = "x".repeat(trial.size - 1);
    let mut yes =
        std::process::Command::new("yes").arg(&expected).stdout(Stdio::piped()).spawn()?;
    dup2_stdin(yes.stdout.take().context("no pipe")?)?;
    let (mut stdin, mut line) = (BufReader::new(rt::io::stdin()), String::new());
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        for _ in 0..100 {
            line.clear();
            stdin.read_line(&mut line).await?;
            ensure!(line.strip_suffix('\n') == Some(&expected), "a wrong line");
        }
        meter.count(100);
    }
    let sample = meter.finish();
    yes.kill()?;
    yes.wait()?;
    sample
}
