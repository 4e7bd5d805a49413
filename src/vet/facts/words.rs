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
    let mut scanner = LineScanner::default();
    let mut is_continued = false;
    for (index, line) in text.lines().enumerate() {
        if is_continued && let Some((_, last)) = lines.last_mut() {
            last.pop();
            last.push_str(line);
        } else {
            lines.push((index + 1, line.to_owned()));
            scanner = LineScanner::default();
        }
        is_continued = scanner.goes_on_after(line);
    }
    lines
}

/// Where a shell is in a line that may be continued.
#[derive(Default)]
struct LineScanner {
    open_quote: Option<char>,
    is_in_word: bool,
}

impl LineScanner {
    /// Reads `line`, and returns whether it ends in a backslash that is not escaped or in a comment.
    fn goes_on_after(&mut self, line: &str) -> bool {
        let mut chars = line.chars();
        while let Some(c) = chars.next() {
            if c == '\\' && chars.as_str().is_empty() {
                return true;
            } else if c == '\\' && self.open_quote != Some('\'') {
                chars.next();
            } else if self.open_quote == Some(c) {
                self.open_quote = None;
            } else if self.open_quote.is_none() && (c == '"' || c == '\'') {
                self.open_quote = Some(c);
            } else if self.open_quote.is_none() && c == '#' && !self.is_in_word {
                return false;
            }
            self.is_in_word = !c.is_whitespace() && !";&|(".contains(c);
        }
        false
    }
}
