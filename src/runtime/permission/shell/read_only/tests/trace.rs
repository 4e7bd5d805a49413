//! Reading what `strace` saw a line do.

use std::path::Path;

/// The calls that only look at a file.
const LOOKING: &str = "access chdir faccessat faccessat2 getcwd getxattr lgetxattr listxattr \
    llistxattr lstat newfstatat readlink readlinkat stat statfs statx";

/// What may be opened for writing. Git notes new file times in its index even when it only reads.
const WRITABLE: [&str; 3] = ["\"/dev/null\"", "\"/dev/tty\"", ".git/index.lock\""];

/// Returns the first call in `trace` by which `line` wrote, ran a program that it does not name, or
/// opened something in `outside`.
pub(super) fn first_harm(trace: &str, line: &str, outside: &Path) -> Option<String> {
    let outside = format!("<{}", outside.display());
    // The first call starts bash.
    let mut calls = trace.lines().skip(1);
    calls
        .find(|call| is_harmful(call, line, &outside))
        .map(str::to_owned)
}

fn is_harmful(call: &str, line: &str, outside: &str) -> bool {
    let call = call.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    // A call that another process interrupted gives its result on a line of its own.
    if call.starts_with("<...") {
        return call.contains(outside);
    }
    let Some((name, arguments)) = call.split_once('(') else {
        return false;
    };

    let is_writable = WRITABLE.iter().any(|path| arguments.contains(path));
    match name {
        "execve" => !is_named_in(line, arguments.split('"').nth(1).unwrap_or_default()),
        "open" | "openat" => {
            let writes = ["O_WRONLY", "O_RDWR", "O_CREAT"]
                .iter()
                .any(|flag| arguments.contains(flag));
            (writes && !is_writable) || arguments.contains(outside)
        }
        "connect" => !arguments.contains("AF_UNIX"),
        _ => !is_writable && !LOOKING.split_whitespace().any(|looking| looking == name),
    }
}

/// Returns whether `program` is one of the system's that a word of `line` names.
fn is_named_in(line: &str, program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    let mut words = line.split(|c: char| c.is_whitespace() || ";|&(".contains(c));
    program.starts_with('/') && !program.contains("/10/") && words.any(|word| word == name)
}
