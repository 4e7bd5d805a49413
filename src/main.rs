//! The `skillpm` command.

fn main() -> std::process::ExitCode {
    skillpm::__main()
}
