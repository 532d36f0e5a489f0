//! A chat on a full screen: its state, and what each key does.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyModifiers,
};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use samovar_command::{Error, Result};
use samovar_messaging_client::{Notice, Recipient};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::commands::{HELP, Outcome, obey};
use super::conversations::{self, conversation_of};
use super::{Session, drawing};
use crate::messenger::requests::{Request, View};
use crate::messenger::visit::{REFRESH, Visit};

const PAGE: usize = 10;

pub(super) struct Screen {
    pub view: View,
    pub history: Vec<Notice>,
    pub open: Option<Recipient>,
    pub input: Input,
    /// How many lines before the newest the conversation is shown.
    pub scroll: usize,
    /// The answer to the last line.
    pub message: String,
    is_leaving: bool,
}

/// The terminal's modes, which are set back when this is dropped.
struct Modes;

fn output() -> io::Result<Box<dyn Write>> {
    Ok(if io::stdout().is_terminal() {
        Box::new(io::stdout())
    } else {
        Box::new(File::options().write(true).open("/dev/tty")?)
    })
}

impl Drop for Modes {
    fn drop(&mut self) {
        _ = output().and_then(|mut it| {
            execute!(it, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show)
        });
        _ = terminal::disable_raw_mode();
    }
}

fn lost(cause: io::Error) -> Error {
    Error::failed(format!("cannot use the terminal ({cause}); pipe the lines in instead"))
}

pub(super) fn run(session: &mut Session, with: Option<Recipient>, visit: &Visit) -> Result<()> {
    let (history, view) = (session.desk.ask(Request::History)?, session.desk.view()?);
    let mut screen = Screen {
        view,
        history,
        open: with,
        input: Input::default(),
        scroll: 0,
        message: String::new(),
        is_leaving: false,
    };
    let (mut out, _modes) = (output().map_err(lost)?, Modes);
    terminal::enable_raw_mode()
        .and_then(|()| execute!(out, EnterAlternateScreen, EnableBracketedPaste))
        .map_err(lost)?;
    let mut terminal =
        Terminal::new(CrosstermBackend::new(io::BufWriter::new(out))).map_err(lost)?;
    loop {
        terminal.draw(|frame| drawing::draw(frame, &mut screen)).map_err(lost)?;
        screen.refresh(session, visit)?;
        let (start, mut wait) = (Instant::now(), REFRESH);
        while start.elapsed() < REFRESH && event::poll(wait).map_err(lost)? {
            if !screen.on_event(&event::read().map_err(lost)?, session) {
                return Ok(());
            }
            wait = Duration::ZERO;
        }
    }
}

impl Screen {
    /// Marks what has just been drawn as read, and looks for news.
    fn refresh(&mut self, session: &mut Session, visit: &Visit) -> Result<()> {
        let is_seen = |it: &&Notice| {
            self.scroll == 0 && conversation_of(it).is_none_or(|it| Some(it) == self.open)
        };
        let seen: Vec<_> = self.view.unread.iter().filter(is_seen).cloned().collect();
        if !io::stdout().is_terminal() {
            seen.iter().try_for_each(|it| visit.show(&self.view, it))?;
        }
        session.desk.mark_read(seen)?;
        let view = session.desk.view()?;
        if view.presence.changes != self.view.presence.changes {
            self.history = session.desk.ask(Request::History)?;
        }
        self.view = view;
        Ok(())
    }

    /// Returns whether the chat goes on.
    fn on_event(&mut self, event: &Event, session: &mut Session) -> bool {
        let key = match event {
            Event::Paste(text) => {
                self.insert(&text.replace("\r\n", "\n").replace('\r', "\n"));
                return true;
            }
            Event::Key(key) if key.is_press() => key,
            _ => return true,
        };
        match (key.code, key.modifiers) {
            (KeyCode::Char('c'), KeyModifiers::CONTROL) => return false,
            (KeyCode::Char('d'), KeyModifiers::CONTROL) if self.input.value().is_empty() => {
                return self.leave(session);
            }
            (KeyCode::Enter, KeyModifiers::ALT) => self.insert("\n"),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                return self.enter(session);
            }
            (KeyCode::Down | KeyCode::Tab, _) => self.step(true),
            (KeyCode::Up | KeyCode::BackTab, _) => self.step(false),
            (KeyCode::PageUp, _) => self.scroll += PAGE,
            (KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(PAGE),
            (KeyCode::Esc, _) => self.message.clear(),
            _ => _ = self.input.handle_event(event),
        }
        true
    }

    fn insert(&mut self, text: &str) {
        let (old, at) = (self.input.value().chars(), self.input.cursor());
        let value = old.clone().take(at).chain(text.chars()).chain(old.skip(at)).collect();
        self.input = Input::new(value).with_cursor(at + text.chars().count());
    }

    /// A text that was begun for one user must not go to another by a stray key.
    fn step(&mut self, is_forward: bool) {
        if self.open.is_some() && !self.input.value().is_empty() {
            self.message =
                "Send or clear this line (Ctrl-U) before you change the conversation.".into();
            return;
        }
        let all = conversations::all(&self.view, self.open);
        let place = all.iter().position(|it| Some(it.0) == self.open);
        let next =
            place.map_or(0, |it| (it + if is_forward { 1 } else { all.len() - 1 }) % all.len());
        (self.open, self.scroll, self.message) = (all.get(next).map(|it| it.0), 0, String::new());
    }

    /// A line that is refused stays, to be mended.
    fn enter(&mut self, session: &mut Session) -> bool {
        let outcome = obey(self.input.value(), &mut session.desk, &mut self.open);
        if outcome.is_ok() {
            (self.input, self.scroll) = (Input::default(), 0);
        }
        self.message = match outcome {
            Ok(Outcome::Quit) => return self.leave(session),
            Ok(Outcome::Done | Outcome::Users) => String::new(),
            Ok(Outcome::Say(text)) if text == HELP => format!("{text}. Keys: {}", drawing::KEYS),
            Ok(Outcome::Say(text)) => text,
            Err(cause) => cause.to_string(),
        };
        true
    }

    fn leave(&mut self, session: &Session) -> bool {
        self.message = "Leaving after a few more epochs, so that your last lines go. Ctrl-C leaves now, and keeps them.".into();
        !std::mem::replace(&mut self.is_leaving, true) && session.leave()
    }
}
