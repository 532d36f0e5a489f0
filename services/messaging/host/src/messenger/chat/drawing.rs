//! How a chat looks.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, List, ListState, Padding, Paragraph};
use samovar_command::text::{count, one_line};

use super::conversations::{self, Entry};
use super::screen::Screen;
use crate::messenger::show;
use crate::messenger::visit::FEW;

pub(super) const KEYS: &str = "/help · ↑↓ conversation · PgUp history";
const LIST_WIDTH: u16 = 24;

/// On a narrower screen there is no room for the list of conversations.
const NARROW: u16 = 50;

fn wrapped(text: &str, width: u16) -> Vec<String> {
    textwrap::wrap(&text.replace('\t', "    "), usize::from(width.max(1)))
        .into_iter()
        .map(String::from)
        .collect()
}

pub(super) fn draw(frame: &mut Frame, screen: &mut Screen) {
    let area = frame.area();
    let notes = screen
        .view
        .transfers
        .iter()
        .map(|it| show::progress(&screen.view, it))
        .take(3)
        .chain([screen.message.clone()]);
    let notes: Vec<_> = notes
        .filter(|it| !it.is_empty())
        .flat_map(|it| wrapped(&it, area.width))
        .map(Line::from)
        .collect();
    let height = u16::try_from(notes.len()).unwrap_or(u16::MAX).min(area.height / 3);
    let [top, below, input, status] =
        area.layout(&Layout::vertical([Fill(1), Length(height), Length(3), Length(1)]));
    let [list, messages] = top.layout(&Layout::horizontal([
        Length(if area.width < NARROW { 0 } else { LIST_WIDTH }),
        Fill(1),
    ]));
    draw_list(frame, screen, list);
    draw_messages(frame, screen, messages);
    frame.render_widget(Paragraph::new(notes).yellow(), below);
    draw_input(frame, screen, input);
    frame.render_widget(status_line(screen), status);
}

fn draw_list(frame: &mut Frame, screen: &Screen, area: Rect) {
    let all = conversations::all(&screen.view, screen.open);
    let item = |(who, unread): &(_, usize)| match show::name(&screen.view, *who) {
        name if *unread == 0 => Line::from(name),
        name => Line::from(format!("({unread}) {name}")).bold(),
    };
    let block = Block::bordered().title(" Conversations ").padding(Padding::horizontal(1));
    let list =
        List::new(all.iter().map(item)).block(block).highlight_style(Style::new().reversed());
    let mut state =
        ListState::default().with_selected(all.iter().position(|it| Some(it.0) == screen.open));
    frame.render_stateful_widget(list, area, &mut state);
}

/// A text is indented under its head, so that no text can pass for a head or for a notice.
fn lines_of(Entry { head, is_own, text, state }: Entry, width: u16) -> Vec<Line<'static>> {
    let Some((time, writer)) = head else {
        return wrapped(&text, width).into_iter().map(|it| Line::from(it).italic()).collect();
    };
    let writer = Span::from(writer).bold().fg(if is_own { Color::Green } else { Color::Cyan });
    let state = if state.is_empty() { state } else { format!(" · {state}") };
    let body = wrapped(&text.replace("\n  | ", "\n"), width.saturating_sub(2))
        .into_iter()
        .map(|it| Line::from(format!("  {it}")));
    [Line::from(vec![Span::from(time + " ").dim(), writer, Span::from(state).dim()])]
        .into_iter()
        .chain(body)
        .collect()
}

fn draw_messages(frame: &mut Frame, screen: &mut Screen, area: Rect) {
    let title =
        screen.open.map_or("Choose a conversation with ↓, or say /invite ADDRESS".into(), |it| {
            show::name(&screen.view, it)
        });
    let block = Block::bordered().title(format!(" {title} ")).padding(Padding::horizontal(1));
    let (width, height) = (block.inner(area).width, usize::from(block.inner(area).height));
    let entries = conversations::entries(&screen.view, &screen.history, screen.open);
    let lines: Vec<_> = entries
        .flat_map(|it| lines_of(it, width).into_iter().rev())
        .take(screen.scroll + height)
        .collect();
    screen.scroll = screen.scroll.min(lines.len().saturating_sub(height));
    frame.render_widget(
        Paragraph::new(lines.into_iter().skip(screen.scroll).rev().collect::<Vec<_>>())
            .block(block),
        area,
    );
}

fn draw_input(frame: &mut Frame, screen: &Screen, area: Rect) {
    let (value, at) = (screen.input.value(), screen.input.cursor());
    let mut block = Block::bordered().padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let room = usize::from(inner.width.saturating_sub(1));
    if value.len() > room {
        block = block.title(format!(" {} ", count(value.chars().count(), "character")));
    }
    let part = |from: usize, len: usize| {
        one_line(&value.chars().skip(from).take(len).collect::<String>().replace('\n', "↵"))
    };
    let mut before = part(at.saturating_sub(room), at.min(room));
    while Span::from(&*before).width() > room {
        before.remove(0);
    }
    frame.set_cursor_position((
        inner.x + u16::try_from(Span::from(&*before).width()).unwrap_or(0),
        inner.y,
    ));
    frame.render_widget(Paragraph::new(before + &part(at, room)).block(block), area);
}

fn status_line(screen: &Screen) -> Line<'static> {
    let presence = &screen.view.presence;
    let state = match (&presence.trouble, presence.epoch) {
        (Some(_), _) => "offline, and trying; lines are kept".red(),
        (None, None) => "connecting".into(),
        (None, Some(it)) if it.online < FEW => {
            format!("online among only {}", count(it.online as usize, "user")).yellow()
        }
        (None, Some(it)) => format!("online among {} users", it.online).green(),
    };
    let simulated = if screen.view.is_simulated { " · simulated, hides nothing" } else { "" };
    Line::from(vec![" ".into(), state, simulated.yellow(), " · ".dim(), KEYS.dim()])
}
