//! skillpm as a library: `cargo run --example embed -- pr-review-flow`.

use futures_util::StreamExt;
use skillpm::{Event, Input, Project, RunOptions, Session, Settings};

/// Links the project in the working folder, and streams a run of the skill or agent that is named.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::args().nth(1).ok_or("usage: embed TARGET")?;
    let settings = Settings::new(
        std::env::home_dir().ok_or("no home folder")?,
        std::env::vars_os(),
    )?;
    let project = Project::open(".", &settings)?;
    for warning in project.sync()? {
        eprintln!("warning: {warning}");
    }

    let options = RunOptions::default()
        .allow("Bash(git diff:*)")
        .max_turns(40);
    let mut session = Session::start(&project, project.link()?, options).await?;
    let mut events = session.send(Input::Target {
        name,
        arguments: String::new(),
    });
    while let Some(event) = events.next().await {
        match event {
            Event::AgentStarted {
                speaker, reason, ..
            } => eprintln!("{} starts: {reason}", speaker.name),
            Event::Text { text, .. } => eprint!("{text}"),
            Event::Finished(outcome) => match outcome.error {
                Some(error) => return Err(error.to_string().into()),
                None => println!("{}", outcome.result),
            },
            _ => {}
        }
    }
    Ok(())
}
