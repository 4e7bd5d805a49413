//! The one way by which events leave a run.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc;

use super::event::Event;
use crate::base::diagnostic::Diagnostic;
use crate::model::{Redacted, Redactor};

/// The end of the channel from which a session's caller gets its events.
pub(crate) type EventReceiver = mpsc::UnboundedReceiver<Redacted<Event>>;

/// Takes the events of one session, and redacts each. Its clones feed the same channel.
#[derive(Clone)]
pub(crate) struct EventSink {
    sender: mpsc::UnboundedSender<Redacted<Event>>,
    redactor: Redactor,
    /// The messages that `notify_once` has sent.
    notified: Arc<Mutex<BTreeSet<String>>>,
}

impl EventSink {
    /// Returns a new sink, and the receiver of what it is given.
    pub(crate) fn new(redactor: Redactor) -> (Self, EventReceiver) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let sink = Self {
            sender,
            redactor,
            notified: Arc::default(),
        };
        (sink, receiver)
    }

    /// Sends `event`. It is no error if nobody is listening any more.
    pub(crate) fn emit(&self, event: Event) {
        drop(self.sender.send(self.redactor.redact(event)));
    }

    /// Tells the user of something that has just happened.
    pub(crate) fn notify(&self, notice: Diagnostic) {
        self.emit(Event::Notice(notice));
    }

    /// Tells the user each of `notices` that this session has not yet told them in this way.
    pub(crate) fn notify_once(&self, notices: impl IntoIterator<Item = Diagnostic>) {
        for notice in notices {
            let mut notified = self.notified.lock().expect("no holder panics");
            if notified.insert(notice.message.clone()) {
                self.notify(notice);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::code::Code;

    #[test]
    fn a_key_is_taken_out_of_an_event() {
        let (sink, mut receiver) = EventSink::new(Redactor::for_keys(["sk-12345678"]));
        sink.notify(Diagnostic::warning(Code::Io, "got sk-12345678").hint("drop sk-12345678"));

        let Event::Notice(notice) = receiver.try_recv().unwrap().into_inner() else {
            panic!("the event is not a notice");
        };
        assert_eq!(
            notice.to_string(),
            "got [key withheld]\nhint: drop [key withheld]"
        );
    }

    #[test]
    fn a_notice_is_given_once_across_clones() {
        let (sink, receiver) = EventSink::new(Redactor::default());
        sink.notify_once([Diagnostic::warning(Code::Io, "same")]);
        sink.clone()
            .notify_once([Diagnostic::warning(Code::Io, "same")]);
        assert_eq!(receiver.len(), 1);
    }
}
