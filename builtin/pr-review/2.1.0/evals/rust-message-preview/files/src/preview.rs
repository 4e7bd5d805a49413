//! The line that the inbox shows under each sender.

/// Returns the preview of a message that a user wrote.
pub fn preview(body: &str) -> String {
    let first = body.lines().find(|line| !line.trim().is_empty());
    first.unwrap_or_default().trim().to_owned()
}
