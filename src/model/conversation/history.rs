//! The messages of a conversation so far.
//!
//! Each request sends all of them again, and only the last one still grows. So the others, which
//! are *settled*, are written as JSON once and not for every request.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard};

use super::message::Message;
use crate::base::format::to_json_line;

/// A conversation's messages, the oldest first. It reads as a slice of them.
#[derive(Default)]
pub(crate) struct History {
    messages: Vec<Message>,
    cache: Mutex<Cache>,
}

/// What earlier requests have worked out about the settled messages.
#[derive(Default)]
struct Cache {
    written: Written,
    measured: Measured,
}

/// The first `messages` of a history, as they are sent in one `dialect`.
#[derive(Default)]
struct Written {
    dialect: String,
    messages: usize,
    json: Vec<u8>,
}

/// How many `bytes` of JSON the first `messages` of a history are.
#[derive(Default)]
struct Measured {
    messages: usize,
    bytes: usize,
}

impl History {
    /// Adds `message` at the end.
    pub(crate) fn push(&mut self, message: Message) {
        self.messages.push(message);
    }

    /// Returns the last message, to be changed, and those before it.
    pub(crate) fn split_last_mut(&mut self) -> Option<(&mut Message, &[Message])> {
        let (last, settled) = self.messages.split_last_mut()?;
        Some((last, settled))
    }

    /// Returns all the messages, to be changed. The next request writes them anew.
    pub(crate) fn edit(&mut self) -> &mut [Message] {
        self.cache = Mutex::default();
        &mut self.messages
    }

    /// Appends every message but the last to `json`, as `write` writes it.
    ///
    /// `dialect` names the way in which `write` does that. What it has written is used again for as
    /// long as the dialect stays the same.
    pub(in crate::model) fn write_settled(
        &self,
        json: &mut Vec<u8>,
        dialect: String,
        write: impl Fn(&mut Vec<u8>, &Message),
    ) {
        let written = &mut self.cache().written;
        if written.dialect != dialect {
            *written = Written {
                dialect,
                ..Written::default()
            };
        }

        for message in &self.settled()[written.messages..] {
            write(&mut written.json, message);
            written.messages += 1;
        }
        json.extend_from_slice(&written.json);
    }

    /// Returns how many bytes the messages take as a JSON array.
    pub(super) fn json_len(&self) -> usize {
        let measured = &mut self.cache().measured;
        for message in &self.settled()[measured.messages..] {
            measured.bytes += to_json_line(message).len() + ",".len();
            measured.messages += 1;
        }
        measured.bytes + to_json_line(&&self.messages[measured.messages..]).len()
    }

    fn settled(&self) -> &[Message] {
        &self.messages[..self.messages.len().saturating_sub(1)]
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().expect("no holder panics")
    }
}

impl From<Vec<Message>> for History {
    fn from(messages: Vec<Message>) -> Self {
        Self {
            messages,
            cache: Mutex::default(),
        }
    }
}

impl Clone for History {
    fn clone(&self) -> Self {
        Self::from(self.messages.clone())
    }
}

impl Deref for History {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.messages
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::model::{Block, Role};

    fn history(texts: &[&str]) -> History {
        let messages = texts.iter().map(|text| Message::new(Role::User, text));
        History::from(messages.collect::<Vec<_>>())
    }

    /// Returns the settled messages' texts, each after `dialect`, and how many had to be written.
    fn write(history: &History, dialect: &str) -> (String, usize) {
        let mut json = Vec::new();
        let count = Cell::new(0);
        history.write_settled(&mut json, dialect.to_owned(), |json, message| {
            json.extend(format!("{dialect}{}", message.text()).bytes());
            count.set(count.get() + 1);
        });
        (String::from_utf8(json).unwrap(), count.get())
    }

    #[test]
    fn a_message_is_written_once_when_it_has_settled() {
        let mut history = history(&["a", "b", "c"]);
        assert_eq!(write(&history, "+"), ("+a+b".to_owned(), 2));

        history.split_last_mut().unwrap().0.content = vec![Block::text("C")];
        history.push(Message::new(Role::User, "d"));
        assert_eq!(write(&history, "+"), ("+a+b+C".to_owned(), 1));
    }

    #[test]
    fn another_dialect_gets_nothing_of_the_last() {
        let history = history(&["a", "b", "c"]);
        write(&history, "+");
        assert_eq!(write(&history, "-").0, "-a-b");
    }

    #[test]
    fn an_edit_of_an_old_message_is_sent() {
        let mut history = history(&["a", "b", "c"]);
        write(&history, "+");
        history.edit()[0] = Message::new(Role::User, "A");
        assert_eq!(write(&history, "+").0, "+A+b");
    }

    #[test]
    fn its_length_is_that_of_its_json_after_any_change() {
        let mut history = History::default();
        for text in ["one", "\"two\"", "three", "four"] {
            assert_eq!(history.json_len(), to_json_line(&history.messages).len());
            history.push(Message::new(Role::User, text));
        }

        history.edit()[0] = Message::new(Role::User, "a longer one");
        assert_eq!(history.json_len(), to_json_line(&history.messages).len());
    }
}
