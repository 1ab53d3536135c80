//! Reads stored objects. A partial clone lacks some, and the confined git cannot fetch them.

use super::{Git, failure};
use crate::error::{Error, Result};
use extrev_policy::outcome::Cause;
use std::collections::HashSet;

/// What git has under one id.
#[derive(Clone, Copy)]
pub enum Object<'a> {
    /// The whole content.
    Content(&'a [u8]),
    /// More bytes than the caller's limit.
    TooLarge,
    /// Nothing, as in a partial clone.
    Missing,
}

impl Git {
    /// Calls `each` with the place and the content of every object in `ids`, or `None` for one over `limit` bytes.
    ///
    /// A missing object is an error.
    pub fn blobs(
        &self,
        ids: &[&str],
        limit: u64,
        each: &mut dyn FnMut(usize, Option<&[u8]>),
    ) -> Result<()> {
        let mut missing = Vec::new();
        self.objects(ids, limit, &mut |at, object| match object {
            Object::Content(bytes) => each(at, Some(bytes)),
            Object::TooLarge => each(at, None),
            Object::Missing => missing.push(ids[at]),
        })?;
        if missing.is_empty() {
            return Ok(());
        }
        missing.truncate(20);
        Err(not_fetched(
            "a file that extrev must read",
            &format!("git show {}", missing.join(" ")),
        ))
    }

    /// Calls `each` once for every object in `ids`, in their order and with its place among them.
    pub fn objects(
        &self,
        ids: &[&str],
        limit: u64,
        each: &mut dyn FnMut(usize, Object),
    ) -> Result<()> {
        let mut done = 0;
        let first_try = self.cat_file(ids, limit, &mut |object| {
            each(done, object);
            done += 1;
        });
        let Err(error) = first_try else {
            return Ok(());
        };
        // Before 2.45, git gives up at the first object that it may not fetch.
        let present = self.present(&ids[done..]).map_err(|_| error)?;
        let mut wanted = ids[done..].to_vec();
        wanted.retain(|id| present.contains(*id));
        self.cat_file(&wanted, limit, &mut |object| {
            while !present.contains(ids[done]) {
                each(done, Object::Missing);
                done += 1;
            }
            each(done, object);
            done += 1;
        })?;
        for at in done..ids.len() {
            each(at, Object::Missing);
        }
        Ok(())
    }

    fn cat_file(&self, ids: &[&str], limit: u64, each: &mut dyn FnMut(Object)) -> Result<()> {
        const ARGS: [&str; 3] = ["cat-file", "--batch", "--buffer"];
        if ids.is_empty() {
            return Ok(());
        }
        let mut batch = Batch {
            limit,
            left: ids.len(),
            ..Batch::default()
        };
        self.stream(&ARGS, &one_a_line(ids), &mut |piece| {
            batch.feed(piece, each)
        })?;
        match batch.left {
            0 => Ok(()),
            _ => Err(failure(&ARGS, "it left out an object")),
        }
    }

    /// Those of the blobs that are in this clone.
    fn present(&self, ids: &[&str]) -> Result<HashSet<String>> {
        let args = [
            "rev-list",
            "--objects",
            "--missing=allow-any",
            "--ignore-missing",
            "--stdin",
        ];
        let listed = self.feed(&args, &one_a_line(ids))?;
        let listed = String::from_utf8_lossy(&listed);
        Ok(listed.split_whitespace().map(str::to_owned).collect())
    }
}

/// The error for content that a partial clone lacks. `command` makes git fetch it.
pub fn not_fetched(what: &str, command: &str) -> Error {
    let message = format!("this clone lacks {what}; to fetch it, run `{command} >/dev/null`");
    Error::failed(Cause::Snapshot, message)
}

fn one_a_line(ids: &[&str]) -> Vec<u8> {
    (ids.join("\n") + "\n").into_bytes()
}

/// Parses the output of `cat-file --batch` as it arrives: a header line, the content, a newline.
#[derive(Default)]
struct Batch {
    limit: u64,
    /// How many objects are still to come.
    left: usize,
    buffer: Vec<u8>,
    /// The size of the object being read, and how many bytes of it and its newline are still to come.
    object: Option<(u64, u64)>,
    is_garbled: bool,
}

impl Batch {
    fn feed(&mut self, mut piece: &[u8], each: &mut dyn FnMut(Object)) {
        while !piece.is_empty() && self.left > 0 && !self.is_garbled {
            piece = match self.object {
                None => self.read_header(piece, each),
                Some((size, to_come)) => self.read_content(piece, size, to_come, each),
            };
        }
    }

    fn read_header<'a>(&mut self, piece: &'a [u8], each: &mut dyn FnMut(Object)) -> &'a [u8] {
        let Some(end) = memchr::memchr(b'\n', piece) else {
            self.buffer.extend_from_slice(piece);
            return &[];
        };
        self.buffer.extend_from_slice(&piece[..end]);
        let header = String::from_utf8_lossy(&self.buffer);
        let last_word = header.rsplit(' ').next().unwrap_or_default();
        if let Ok(size) = last_word.parse::<u64>() {
            self.object = Some((size, size.saturating_add(1)));
        } else if last_word == "missing" {
            each(Object::Missing);
            self.left -= 1;
        } else {
            self.is_garbled = true;
        }
        self.buffer.clear();
        &piece[end + 1..]
    }

    fn read_content<'a>(
        &mut self,
        piece: &'a [u8],
        size: u64,
        to_come: u64,
        each: &mut dyn FnMut(Object),
    ) -> &'a [u8] {
        let (taken, rest) = piece.split_at(piece.len().min(to_come as usize));
        let is_wanted = size <= self.limit;
        if is_wanted {
            self.buffer.extend_from_slice(taken);
        }
        let to_come = to_come - taken.len() as u64;
        if to_come > 0 {
            self.object = Some((size, to_come));
            return rest;
        }
        if is_wanted {
            each(Object::Content(&self.buffer[..size as usize]));
        } else {
            each(Object::TooLarge);
        }
        self.left -= 1;
        self.object = None;
        self.buffer.clear();
        rest
    }
}
