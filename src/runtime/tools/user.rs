//! `TodoWrite` and `AskUserQuestion`: the tools that speak to the user.

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::runtime::agent::Agent;

#[derive(Deserialize)]
pub(in crate::runtime) struct Todos {
    todos: Vec<Todo>,
}

#[derive(Deserialize)]
struct Todo {
    content: String,
    status: String,
}

impl Todos {
    /// The user sees the list as the call itself goes by.
    pub(super) fn run(&self) -> String {
        let open: Vec<_> = self
            .todos
            .iter()
            .filter(|todo| todo.status != "completed")
            .map(|todo| todo.content.as_str())
            .collect();
        if open.is_empty() {
            "Noted. Nothing is left.".to_owned()
        } else {
            format!("Noted. Left to do: {}", open.join("; "))
        }
    }
}

#[derive(Deserialize)]
pub(in crate::runtime) struct Questions {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
}

impl Questions {
    pub(super) async fn run(self, agent: &Agent) -> Result<String> {
        let _floor = agent.shared.floor.lock().await;
        let mut answers = Vec::new();
        for Question { question, options } in self.questions {
            let options = options
                .into_iter()
                .map(|choice| (choice.label, choice.description))
                .collect();
            match agent
                .shared
                .ask(&agent.speaker.name, question.clone(), options, false)
                .await
            {
                Some(answer) => answers.push(format!("{question}\nThe user answered: {answer}")),
                None => bail!(
                    Code::Todo,
                    "There is no user to answer. Go on with your best judgement, or stop and say what you need."
                ),
            }
        }
        Ok(answers.join("\n\n"))
    }
}
