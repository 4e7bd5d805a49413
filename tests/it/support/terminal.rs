//! skillpm at a real pseudo-terminal. A test types, and waits for what the screen then shows.
//!
//! The output goes through a terminal emulator, so a test sees what a user would: no escape codes,
//! and only the latest state of a line or a menu that is redrawn.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Instant;

use pty_process::blocking::{Command, Pty};

use super::PATIENCE;
use super::world::{BINARY, World};

/// The screen is tall enough that nothing scrolls off it.
const ROWS: NonZeroU16 = NonZeroU16::new(100).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(120).unwrap();

/// A key that is not text.
#[derive(Clone, Copy)]
pub enum Key {
    Enter,
    Tab,
    Up,
    CtrlC,
    CtrlD,
}

impl Key {
    /// Returns what a terminal sends for this key.
    fn sequence(self) -> &'static str {
        match self {
            Self::Enter => "\r",
            Self::Tab => "\t",
            Self::Up => "\x1b[A",
            Self::CtrlC => "\x03",
            Self::CtrlD => "\x04",
        }
    }
}

/// A running skillpm whose stdin, stdout and stderr are one terminal. Dropping it ends the process.
pub struct Terminal {
    child: Child,
    pty: Arc<Pty>,
    /// What the process has printed, and the screen does not show yet.
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// The row of the prompt that was last waited for. The next prompt is on a later one.
    prompt_row: Option<u16>,
}

impl Terminal {
    /// Starts skillpm in `world`.
    pub fn start(world: &World, arguments: &str) -> Self {
        let (pty, device) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(ROWS.get(), COLUMNS.get()))
            .unwrap();
        let command = Command::from(world.program(BINARY, arguments));
        let child = command.env("TERM", "xterm").spawn(device).unwrap();

        let pty = Arc::new(pty);
        let (sender, output) = mpsc::channel();
        let reading = pty.clone();
        std::thread::spawn(move || forward_output(&reading, &sender));

        Self {
            child,
            pty,
            output,
            emulator: vt100::Parser::new(ROWS, COLUMNS, 0),
            prompt_row: None,
        }
    }

    /// Returns the text on the screen, as of the last wait.
    pub fn screen(&self) -> String {
        self.emulator.screen().contents().trim_end().to_owned()
    }

    /// Waits until `text` is anywhere on the screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.screen().contains(text));
        self
    }

    /// Waits until the cursor stands after a new `prompt`. Keys typed before that may be lost.
    #[track_caller]
    pub fn wait_for_prompt(&mut self, prompt: &str) -> &mut Self {
        self.wait_until(prompt, |terminal| terminal.is_at_new_prompt(prompt));
        let (row, _) = self.emulator.screen().cursor_position();
        self.prompt_row = Some(row);
        self
    }

    /// Waits for `prompt`, types `line`, and presses Enter.
    #[track_caller]
    pub fn answer(&mut self, prompt: &str, line: &str) -> &mut Self {
        self.wait_for_prompt(prompt)
            .type_text(line)
            .press(Key::Enter)
    }

    /// Types `text`, and does not press Enter.
    pub fn type_text(&mut self, text: &str) -> &mut Self {
        (&*self.pty).write_all(text.as_bytes()).unwrap();
        self
    }

    /// Presses one key.
    pub fn press(&mut self, key: Key) -> &mut Self {
        self.type_text(key.sequence())
    }

    /// Waits for the process to end, asserts its exit code, and returns the last screen.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.show_more(deadline) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it did not end:\n{}", self.screen()),
            }
        }

        let status = self.child.wait().unwrap();
        assert_eq!(status.code(), Some(code), "{}", self.screen());
        self.screen()
    }

    fn is_at_new_prompt(&self, prompt: &str) -> bool {
        let screen = self.emulator.screen();
        let (row, column) = screen.cursor_position();
        let is_new = self.prompt_row.is_none_or(|old| row > old);
        is_new && screen.contents_between(row, 0, row, column) == prompt
    }

    #[track_caller]
    fn wait_until(&mut self, wanted: &str, has_come: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !has_come(self) {
            if let Err(reason) = self.show_more(deadline) {
                panic!("`{wanted}` never came ({reason}):\n{}", self.screen());
            }
        }
    }

    /// Puts the next piece of output on the screen.
    fn show_more(&mut self, deadline: Instant) -> Result<(), RecvTimeoutError> {
        let time_left = deadline.saturating_duration_since(Instant::now());
        let bytes = self.output.recv_timeout(time_left)?;
        self.emulator.process(&bytes);
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// Passes on all that is printed, until no process has the terminal open or the test is over.
fn forward_output(mut pty: &Pty, sender: &Sender<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = pty.read(&mut buffer) {
        if sender.send(buffer[..count].to_vec()).is_err() {
            return;
        }
    }
}
