//! Putting a run's question to the user at the terminal.

use crate::cli::terminal::Terminal;
use crate::runtime::Question;

/// Shows `question` with its menu, and returns the answer, or `None` if the user ended the turn.
pub(super) async fn ask(terminal: Terminal, question: &Question) -> Option<String> {
    let (first_line, details) = question
        .text
        .split_once('\n')
        .unwrap_or((&question.text, ""));
    let mut lines: Vec<_> = details.lines().map(|line| format!("  {line}")).collect();
    for (index, answer) in question.answers.iter().enumerate() {
        let mut line = format!("[{}] {}", shortcut(question, index), answer.label);
        if !answer.description.is_empty() {
            line += &format!(": {}", answer.description);
        }
        lines.push(line);
    }

    let asker = &question.asker;
    let (title, prompt) = if question.is_permission {
        (
            format!("{asker} {first_line}"),
            "Choose, or say what to do instead: ",
        )
    } else {
        (format!("{asker} asks: {first_line}"), "Answer: ")
    };
    terminal.attention(&title, &lines.join("\n"));

    let typed = tokio::task::spawn_blocking(move || terminal.ask(prompt)).await;
    Some(chosen(question, typed.ok()??))
}

/// Returns what the user may type for the answer at `index`: its initial, or else its number.
fn shortcut(question: &Question, index: usize) -> String {
    if question.is_permission {
        question.answers[index].label[..1].to_owned()
    } else {
        (index + 1).to_string()
    }
}

/// Returns the label of the answer that `typed` picks, or else the user's own words.
fn chosen(question: &Question, typed: String) -> String {
    for (index, answer) in question.answers.iter().enumerate() {
        if typed.eq_ignore_ascii_case(&shortcut(question, index))
            || typed.eq_ignore_ascii_case(&answer.label)
        {
            return answer.label.clone();
        }
    }
    typed
}
