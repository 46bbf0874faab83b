//! Times uvrt beside other runtimes. `rows` lists what is timed; the README gives the method.

mod chart;
mod clean_build;
mod delays;
mod load;
mod meter;
mod report;
mod row;
mod rows;
mod runner;
mod runtimes;
mod table;
mod trial;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

/// Times uvrt beside tokio, smol, compio, monoio, libuv and Node.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    options: runner::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the rows with their sizes and runtimes
    List,
    /// Run one row once on one runtime, in this process (for perf and strace)
    Run(trial::Request),
    /// Print the output of --json as a Markdown table
    Render {
        /// A file written by --json
        json: PathBuf,
        /// Also draw a chart into this file
        #[arg(long, value_name = "FILE")]
        svg: Option<PathBuf>,
    },
    #[command(hide = true)]
    Load(load::Server),
    #[command(hide = true)]
    Hog { core: usize },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.command {
        None => runner::run(&cli.options),
        Some(Command::List) => {
            rows::all().iter().for_each(|row| println!("{row}"));
            Ok(())
        }
        Some(Command::Run(request)) => trial::print_outcome(request.run()),
        Some(Command::Render { json, svg }) => render(json, svg),
        Some(Command::Load(server)) => trial::print_outcome(server.drive()),
        Some(Command::Hog { core }) => trial::hog(core),
    }
}

fn render(json: PathBuf, svg: Option<PathBuf>) -> Result<()> {
    let bytes = fs::read(&json).with_context(|| format!("cannot read {}", json.display()))?;
    let report: report::Report = serde_json::from_slice(&bytes)
        .with_context(|| format!("{} is not the output of --json", json.display()))?;
    print!("{}", table::head(&report));
    for case in &report.cases {
        print!("{}", table::lines(case));
    }
    print!("{}", table::foot(&report));
    if let Some(svg) = svg {
        fs::write(&svg, chart::draw(&report))
            .with_context(|| format!("cannot write {}", svg.display()))?;
    }
    Ok(())
}
