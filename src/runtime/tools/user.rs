//! `TodoWrite` and `AskUserQuestion`: the tools that speak to the user.

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::runtime::approval::{User, UserQuery};
use crate::runtime::events::Answer;

/// The input of `TodoWrite`.
#[derive(Deserialize)]
pub(crate) struct TodosInput {
    todos: Vec<Todo>,
}

/// One task of the list.
#[derive(Deserialize)]
struct Todo {
    content: String,
    status: TodoStatus,
}

/// How far a task has come.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

impl TodosInput {
    /// Says what is left to do. Nothing is stored: the user sees the list in the call itself.
    pub(crate) fn run(&self) -> String {
        let mut open = Vec::new();
        for todo in &self.todos {
            if todo.status != TodoStatus::Completed {
                open.push(todo.content.as_str());
            }
        }

        if open.is_empty() {
            "Noted. Nothing is left.".to_owned()
        } else {
            format!("Noted. Left to do: {}", open.join("; "))
        }
    }
}

/// The input of `AskUserQuestion`.
#[derive(Deserialize)]
pub(crate) struct QuestionsInput {
    questions: Vec<ModelQuestion>,
}

/// One question, as a model writes it.
#[derive(Deserialize)]
struct ModelQuestion {
    question: String,
    #[serde(default)]
    options: Vec<Answer>,
}

impl QuestionsInput {
    /// Puts each question to `user` in the name of the agent `asker`, and returns the answers.
    pub(crate) async fn run(self, user: &User, asker: &str) -> Result<String> {
        let dialog = user.begin_dialog().await;
        let mut answers = Vec::new();
        for ModelQuestion { question, options } in self.questions {
            let query = UserQuery {
                asker,
                text: question.clone(),
                answers: options,
                is_permission: false,
            };
            let Some(answer) = dialog.ask(query).await else {
                let advice = include_str!("prompts/no-user.md").trim_end();
                return Err(Error::new(Code::ToolFailed, advice));
            };
            answers.push(format!("{question}\nThe user answered: {answer}"));
        }
        Ok(answers.join("\n\n"))
    }
}
