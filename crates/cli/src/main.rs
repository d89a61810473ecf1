//! The opticom command.

fn main() -> std::process::ExitCode {
    opticom_cli::run(std::env::args_os()).into()
}
