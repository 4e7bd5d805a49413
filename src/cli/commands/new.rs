//! `skillpm new`.

use std::path::PathBuf;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::base::text::shell_word;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops;

/// Create a package
#[derive(Args)]
#[command(after_help = examples!("new my-package"))]
pub(in crate::cli) struct NewArgs {
    /// The folder to create, which also names the package
    folder: PathBuf,
}

/// Makes the package, lists its files, and says what to do next.
pub(super) fn run(shell: &Shell, args: NewArgs) -> Result<()> {
    let terminal = shell.terminal;
    let package = ops::new::new(&shell.cwd.join(&args.folder))?;

    let shown = args.folder.display().to_string();
    terminal.status(
        "Created",
        &format!("the package {} in {shown}", package.name),
    );
    for file in &package.files {
        terminal.detail(file.as_str());
    }
    let next = format!(
        "`cd {}`, edit it, and run `skillpm check`, then `skillpm publish --registry <DIR>`",
        shell_word(&shown)
    );
    terminal.status("Next", &next);
    shell.json_if_asked(&package)
}
