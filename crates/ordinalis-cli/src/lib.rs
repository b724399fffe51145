//! The `ordinalis` command, as a function, so that the Python package can install it too.
//!
//! Each command is a file in `commands/`, built from the groups of options in `args/`.

mod args;
mod commands;
mod console;
mod failure;
mod results;

use std::ffi::OsString;

use clap::Parser;
use ordinalis::{Error, ErrorKind};

use commands::Command;
use console::Console;
use failure::Outcome;

const EXAMPLES: &str = "\
Example:
  ordinalis fit items.csv --order bad,okay,good --pairs pairs.csv -o model.json
  ordinalis predict model.json new.csv -o grades.csv
  ordinalis evaluate model.json test.csv

Tables may be CSV, TSV, JSON Lines, Parquet or XLSX, gzipped or not; - is standard input.
`ordinalis help COMMAND` has more examples.";

/// Predict ordered grades from a few expert grades and many "which is better?" votes.
#[derive(Parser)]
#[command(name = "ordinalis", bin_name = "ordinalis", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use; results do not depend on it [default: all]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    #[arg(help_heading = "Running", display_order = 100)]
    threads: Option<u16>,

    /// Show no progress and no notes, only warnings and errors
    #[arg(short, long, global = true, help_heading = "Running", display_order = 100)]
    quiet: bool,
}

/// Runs a command line, whose first word is the program's name, and returns the exit code: 0 for
/// success, 2 for a wrong call and 1 for any other failure.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(feature = "encoder")]
    ordinalis_io::enable_encoders();
    match Cli::try_parse_from(args) {
        Ok(cli) => failure::report(cli.run()),
        Err(usage) => {
            // Help that nobody is left to read is no failure.
            let _ = usage.print();
            if usage.use_stderr() { failure::WRONG_CALL } else { 0 }
        }
    }
}

impl Cli {
    fn run(self) -> Outcome {
        // Not rayon's global pool, which hangs in a process that Python has forked.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build();
        let pool = pool
            .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start threads: {cause}")))?;
        pool.install(|| self.command.run(&Console::new(self.quiet)))
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct RustPage;
