//! libuv and Node, whose workloads are the programs in `peers/`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::load;
use crate::meter::Sample;
use crate::trial::{Skip, Trial, output_of};

const LIBUV_SOURCE: &str = include_str!("../../peers/libuv.c");
const NODE_SOURCE: &str = include_str!("../../peers/node.js");

pub fn libuv(trial: Trial, workload: &str) -> Result<Sample> {
    measure(Command::new(build_libuv_peer()?), trial, workload)
}

pub fn libuv_echo(trial: Trial) -> Result<Sample> {
    let mut server = Command::new(build_libuv_peer()?);
    server.args(["echo", &load::buffer_size(trial).to_string(), "0"]);
    load::start_against(trial, server)
}

pub fn node(trial: Trial, workload: &str) -> Result<Sample> {
    let mut node = Command::new("node");
    node.args(["--eval", NODE_SOURCE]);
    measure(node, trial, workload)
}

/// The versions of those that are installed, each after a comma.
pub fn versions() -> String {
    let libuv = pkg_config(&["--modversion"]);
    let node = output_of(Command::new("node").arg("--version"));
    let describe = |(name, version): (&str, Result<String>)| {
        version.map_or(String::new(), |version| format!(", {name} {}", version.trim()))
    };
    [("libuv", libuv), ("Node", node)].map(describe).concat()
}

fn measure(mut program: Command, trial: Trial, workload: &str) -> Result<Sample> {
    program.args([workload, &trial.size.to_string(), &trial.length.as_millis().to_string()]);
    Ok(serde_json::from_str(&output_of(&mut program)?)?)
}

fn pkg_config(questions: &[&str]) -> Result<String> {
    let mut command = Command::new("pkg-config");
    if let Some(prefix) = env::var_os("LIBUV_PREFIX") {
        command.env("PKG_CONFIG_PATH", PathBuf::from(prefix).join("lib/pkgconfig"));
    }
    output_of(command.args(questions).arg("libuv"))
        .map_err(|_| Skip("pkg-config does not find it; set LIBUV_PREFIX".to_owned()).into())
}

/// Compiles beside the executable, unless this source was already compiled for this libuv.
fn build_libuv_peer() -> Result<PathBuf> {
    let include = pkg_config(&["--variable=includedir"])?;
    let lib = pkg_config(&["--variable=libdir"])?;
    let (include, lib) = (include.trim(), lib.trim());
    let program = env::current_exe()?.with_file_name("libuv-peer");
    let (source, built_from) = (program.with_extension("c"), program.with_extension("built"));
    let text = format!("// For {lib}\n{LIBUV_SOURCE}");
    if !program.exists() || !fs::read(&built_from).is_ok_and(|built| built == text.as_bytes()) {
        fs::write(&source, text)?;
        let mut cc = Command::new("cc");
        cc.args(["-O3", "-o"]).args([&program, &source]);
        output_of(cc.args([
            "-I",
            include,
            "-L",
            lib,
            "-luv",
            "-Xlinker",
            &format!("-rpath={lib}"),
        ]))?;
        fs::rename(source, built_from)?;
    }
    Ok(program)
}
