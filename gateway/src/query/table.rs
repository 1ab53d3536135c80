//! Aligned columns for a person, fitted to the terminal.

use crate::report::terminal::DIM;
use anstyle::Style;
use console::{measure_text_width, truncate_str};
use std::io::{self, Write};

/// One long cell must not push every row aside.
const WIDEST: usize = 72;
const NARROWEST: usize = 20;
const GAP: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// Never cut, since it may be copied into a command.
    Whole,
    /// Cut to fit a terminal.
    Cut,
    /// Cut, and left out of a terminal that is too narrow even so.
    Spare,
    /// On a terminal, a line of its own above the rows that share it. In a pipe each row has it, for `grep`.
    Group,
    Number,
}

/// A heading, how its cells fit, and how to get a cell's style and safe text from a `T`.
pub type Column<T> = (&'static str, Fit, fn(&T) -> (Style, String));

/// Goes through `items` twice, to measure and to write, so that no copy of the table is held.
pub fn write<T>(out: &mut dyn Write, columns: &[Column<T>], items: &[T]) -> io::Result<()> {
    let widest = |(heading, _, cell): &Column<T>| {
        items
            .iter()
            .map(|item| measure_text_width(&cell(item).1).min(WIDEST))
            .fold(heading.len(), usize::max)
    };
    let mut shown = Vec::from_iter(columns.iter().map(|column| (column, widest(column))));
    let room = console::Term::stdout()
        .size_checked()
        .map(|(_, room)| usize::from(room));
    let group = columns
        .iter()
        .find(|(_, fit, _)| *fit == Fit::Group && room.is_some());
    room.inspect(|&room| fit_into(room, &mut shown));
    let line = |cell: &dyn Fn(&Column<T>) -> (Style, String)| {
        let mut line = String::new();
        for &(column, width) in &shown {
            let (style, text) = cell(column);
            let cut = room.is_some() && column.1.may_be_cut() && measure_text_width(&text) > width;
            let text = if cut {
                truncate_str(&text, width, "…")
            } else {
                text.as_str().into()
            };
            let spare = width.saturating_sub(measure_text_width(&text));
            let (before, after) = if column.1 == Fit::Number {
                (spare, GAP)
            } else {
                (0, spare + GAP)
            };
            let style = if text.is_empty() { Style::new() } else { style };
            line += &format!("{:before$}{style}{text}{style:#}{:after$}", "", "");
        }
        line
    };
    writeln!(
        out,
        "{}",
        line(&|(heading, ..)| (DIM, (*heading).into())).trim_end()
    )?;
    let mut current = None;
    for item in items {
        if let Some((style, name)) = group.map(|(.., cell)| cell(item))
            && current.as_ref() != Some(&name)
        {
            let fitted = truncate_str(&name, room.unwrap_or(WIDEST), "…");
            writeln!(out, "\n{style}{fitted}{style:#}")?;
            current = Some(name);
        }
        writeln!(out, "{}", line(&|(.., cell)| cell(item)).trim_end())?;
    }
    Ok(())
}

impl Fit {
    fn may_be_cut(self) -> bool {
        matches!(self, Self::Cut | Self::Spare)
    }
}

/// Drops columns while even the narrowest table is too wide, and then narrows the widest column first.
fn fit_into<T>(room: usize, shown: &mut Vec<(&Column<T>, usize)>) {
    let least = |&((_, fit, _), width): &(&Column<T>, usize)| {
        if fit.may_be_cut() {
            width.min(NARROWEST)
        } else {
            width
        }
    };
    shown.retain(|((_, fit, _), _)| *fit != Fit::Group);
    while shown
        .iter()
        .map(|column| least(column) + GAP)
        .sum::<usize>()
        > room + GAP
        && let Some(spare) = shown.iter().position(|((_, fit, _), _)| *fit == Fit::Spare)
    {
        shown.remove(spare);
    }
    while shown.iter().map(|(_, width)| width + GAP).sum::<usize>() > room + GAP
        && let Some((_, width)) = shown
            .iter_mut()
            .filter(|column| column.1 > least(column))
            .max_by_key(|column| column.1)
    {
        *width -= 1;
    }
}
