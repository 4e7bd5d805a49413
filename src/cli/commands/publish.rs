//! `skillpm publish`.

use std::path::PathBuf;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::base::text::count;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops::publish::{PublishRequest, publish};

/// Publish a package to a registry, which is a folder of plain files
#[derive(Args)]
#[command(after_help = examples!(
    "publish --registry ../registry",
    "publish --registry s3://acme-skills/v1"
))]
pub(in crate::cli) struct PublishArgs {
    /// The package's folder; by default, the working folder
    folder: Option<PathBuf>,
    /// A folder, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "DIR|URL")]
    registry: String,
    /// Lint and pack, but do not publish
    #[arg(long)]
    dry_run: bool,
}

/// Publishes the package, and says what was packed and where it went.
pub(super) fn run(shell: &Shell, args: PublishArgs) -> Result<()> {
    let terminal = shell.terminal;
    let request = PublishRequest {
        directory: args.folder,
        registry: args.registry,
        dry_run: args.dry_run,
    };
    let publication = publish(&request, &shell.cwd, &shell.settings)?;
    terminal.diagnostics(&publication.diagnostics);

    let release = format!("{} v{}", publication.name, publication.version);
    let files = count(publication.files.len(), "file");
    let size = publication.bytes.div_ceil(1024);
    terminal.status("Packed", &format!("{release}: {files}, {size} KiB"));

    let registry = &publication.registry;
    if request.dry_run {
        for file in &publication.files {
            terminal.detail(file.as_str());
        }
        terminal.status("Dry run", "nothing was published");
    } else if publication.published {
        terminal.status("Published", &format!("{release} to {registry}"));
    } else {
        terminal.status(
            "Unchanged",
            &format!("{registry} already has these files as {release}"),
        );
    }
    shell.json_if_asked(&publication)
}
