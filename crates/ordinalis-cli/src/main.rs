//! The `ordinalis` binary.

fn main() -> std::process::ExitCode {
    ordinalis_cli::run(std::env::args_os()).into()
}
