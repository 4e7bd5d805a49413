//! Splitting a line into commands and words. It takes any text, since prose and PowerShell hold
//! commands too, and no grammar of one shell reads those.

/// Returns the words of each command in `line`, without their quotes.
pub(super) fn commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut command = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;

    for c in line.chars() {
        if open_quote == Some(c) {
            open_quote = None;
        } else if open_quote.is_some() {
            word.push(c);
        } else if c == '"' || c == '\'' {
            open_quote = Some(c);
        } else if ";&|()<>`\n".contains(c) {
            // The `2` of `2>` is no argument.
            if c == '>' && word == "2" {
                word.clear();
            }
            end_word(&mut word, &mut command);
            commands.push(std::mem::take(&mut command));
        } else if c.is_whitespace() {
            end_word(&mut word, &mut command);
        } else {
            word.push(c);
        }
    }
    end_word(&mut word, &mut command);
    commands.push(command);
    commands
}

fn end_word(word: &mut String, command: &mut Vec<String>) {
    if !word.is_empty() {
        command.push(std::mem::take(word));
    }
}

/// Returns each line of `text` with its number, joined to those that a backslash continues it on.
pub(super) fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        if let Some((_, last)) = lines.last_mut()
            && last.ends_with('\\')
        {
            last.pop();
            last.push_str(line);
        } else {
            lines.push((index + 1, line.to_owned()));
        }
    }
    lines
}
