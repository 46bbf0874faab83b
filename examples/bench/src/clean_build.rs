//! A clean release build of the echo example and of its twin on tokio, in a project of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::meter::{Meter, Sample};
use crate::trial::{Trial, output_of, scratch_dir};

const ECHO: &str = include_str!("../../echo.rs");

/// Takes the place of the example's last function, since tokio cannot read through a `&`.
const TOKIO_ENDING: &str = "
async fn echo(mut stream: TcpStream) -> io::Result<u64> {
    stream.set_nodelay(true)?;
    let (mut reader, mut writer) = stream.split();
    tokio::io::copy(&mut reader, &mut writer).await
}
";

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

pub fn uvrt(_: Trial) -> Result<Sample> {
    let path = serde_json::to_string(&workspace().join("uvrt"))?;
    build("uvrt", &format!("path = {path}"), ECHO)
}

pub fn tokio(_: Trial) -> Result<Sample> {
    let (start, _) = ECHO.split_once("async fn echo(").context("the example has changed")?;
    let main = start.replace("uvrt::", "tokio::").replace("(&stream)", "(stream)") + TOKIO_ENDING;
    build("tokio", r#"version = "1", features = ["full"]"#, &main)
}

fn build(runtime: &str, source: &str, main: &str) -> Result<Sample> {
    let scratch = scratch_dir()?;
    let project = scratch.path();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'echo'\nedition = '2024'\n\
         [dependencies]\nrlimit = '0.10'\n{runtime} = {{ {source} }}\n"
    );
    fs::write(project.join("Cargo.toml"), manifest)?;
    fs::copy(workspace().join("Cargo.lock"), project.join("Cargo.lock"))?;
    fs::create_dir(project.join("src"))?;
    fs::write(project.join("src/main.rs"), main)?;

    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--offline", "--target-dir", "target"]);
    // A wrapper is usually a cache.
    cargo.current_dir(project).env("RUSTC_WRAPPER", "");
    let mut meter = Meter::start();
    output_of(&mut cargo)?;
    meter.count(1);
    let (user, system) = cpu_of_children()?;
    Ok(Sample { cpu: user + system, user, ..meter.finish()? })
}

/// User and system time of the children that this process has waited for.
fn cpu_of_children() -> Result<(f64, f64)> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields: Vec<&str> =
        stat.rsplit_once(") ").context("no name in stat")?.1.split(' ').collect();
    let tick = 1e9 / rustix::param::clock_ticks_per_second() as f64;
    Ok((fields[13].parse::<f64>()? * tick, fields[14].parse::<f64>()? * tick))
}
