//! Aligned columns for a person, fitted to the terminal.

use crate::report::terminal::DIM;
use anstyle::Style;
use console::{measure_text_width, truncate_str};
use std::io::{self, Write};

/// One long cell must not push every row aside.
const WIDEST: usize = 72;
const NARROWEST: usize = 14;
const GAP: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// Never cut, since it may be copied into a command.
    Whole,
    /// Cut to fit a terminal.
    Cut,
    Number,
}

/// A heading, how its cells fit, and how to get a cell's style and safe text from a `T`.
pub type Column<T> = (&'static str, Fit, fn(&T) -> (Style, String));

/// Goes through `items` twice, to measure and to write, so that no copy of the table is held.
pub fn write<T>(out: &mut dyn Write, columns: &[Column<T>], items: &[T]) -> io::Result<()> {
    let widest = |(heading, _, cell): &Column<T>| {
        items.iter().map(|item| measure_text_width(&cell(item).1).min(WIDEST)).fold(heading.len(), usize::max)
    };
    let mut widths = Vec::from_iter(columns.iter().map(widest));
    let room = console::Term::stdout().size_checked().map(|(_, room)| usize::from(room));
    while room.is_some_and(|room| widths.iter().sum::<usize>() + GAP * (widths.len() - 1) > room) {
        let yielding =
            widths.iter_mut().zip(columns).filter(|(width, (_, fit, _))| *fit == Fit::Cut && **width > NARROWEST);
        let Some(width) = yielding.map(|(width, _)| width).max() else { break };
        *width -= 1;
    }
    let mut line = |cell: &dyn Fn(&Column<T>) -> (Style, String)| {
        let mut line = String::new();
        for (column, &width) in columns.iter().zip(&widths) {
            let (style, text) = cell(column);
            let cut = room.is_some() && column.1 == Fit::Cut && measure_text_width(&text) > width;
            let text = if cut { truncate_str(&text, width, "…") } else { text.as_str().into() };
            let spare = width.saturating_sub(measure_text_width(&text));
            let (before, after) = if column.1 == Fit::Number { (spare, GAP) } else { (0, spare + GAP) };
            let style = if text.is_empty() { Style::new() } else { style };
            line += &format!("{:before$}{style}{text}{style:#}{:after$}", "", "");
        }
        writeln!(out, "{}", line.trim_end())
    };
    line(&|(heading, ..)| (DIM, (*heading).into()))?;
    items.iter().try_for_each(|item| line(&|(.., cell)| cell(item)))
}
