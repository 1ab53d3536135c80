//! Secrets that a command or a fixed phrase marks, where no name does: `mysql -p…`, `Bearer …`, `IDENTIFIED BY '…'`.

use super::cursor::{Cursor, holds, is_blank};
use super::literal::{self, Literal, Quotes};
use super::name::Claim;
use super::syntax::Dialect;
use super::value;

/// Where a program takes its password.
#[derive(Clone, Copy)]
enum Takes {
    /// After one of these flags, with or without a blank.
    Flag(&'static [&'static str]),
    /// Only directly after `-p`. After a blank comes the database's name.
    Joined,
    /// As `user:password`, after one of these flags.
    Login(&'static [&'static str]),
    /// From an `echo` before it in a pipe.
    Input,
}

/// A program whose flag for a password does not say so.
#[derive(Clone, Copy)]
pub struct Program {
    /// How its name starts.
    pub name: &'static str,
    takes: Takes,
}

const fn program(name: &'static str, takes: Takes) -> Program {
    Program { name, takes }
}

/// `login` is that of `docker`, `helm registry`, `az`, `oc` and others.
pub const PROGRAMS: [Program; 16] = [
    program("mysql", Takes::Joined),
    program("mariadb", Takes::Joined),
    program("sshpass", Takes::Flag(&["-p"])),
    program("login ", Takes::Flag(&["-p"])),
    program("mongo", Takes::Flag(&["-p"])),
    program("cqlsh", Takes::Flag(&["-p"])),
    program("redis-cli", Takes::Flag(&["-a"])),
    program("sqlcmd", Takes::Flag(&["-P"])),
    program("mosquitto_", Takes::Flag(&["-P"])),
    program("ipmitool", Takes::Flag(&["-P"])),
    program("zip ", Takes::Flag(&["-P"])),
    program("unzip ", Takes::Flag(&["-P"])),
    program("ldap", Takes::Flag(&["-w"])),
    program("curl", Takes::Login(&["--user", "--proxy-user", "-u"])),
    program("chpasswd", Takes::Input),
    program("--password-stdin", Takes::Input),
];

const MOST_ARGUMENTS: usize = 24;

/// The password in the command line of the program that is named at `start`.
pub fn password<'a>(name: &str, start: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    let program = PROGRAMS.iter().find(|program| program.name == name)?;
    if !start.starts_word() || start.follows(b"_.-") {
        return None;
    }
    let mut after = start;
    after.take_name();
    let password = match program.takes {
        Takes::Flag(flags) => {
            let mut value = after_flag(after, flags)?;
            value.skip_blanks();
            literal::argument(value, dialect)?
        }
        Takes::Joined => literal::argument(after_flag(after, &["-p"])?, dialect)?,
        Takes::Login(flags) => {
            let mut value = after_flag(after, flags)?;
            value.take_while(|byte| b" =".contains(&byte));
            without_user(literal::argument(value, dialect)?)?
        }
        Takes::Input => {
            let echoed = echoed(start, dialect)?;
            if name == "chpasswd" {
                without_user(echoed)?
            } else {
                echoed
            }
        }
    };
    // To `docker run`, `-p` gives ports.
    let is_ports = password
        .text
        .iter()
        .all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    checked(password, Claim::Password, dialect).filter(|_| !is_ports)
}

/// The place just after the first of these flags in this command.
fn after_flag<'a>(mut next: Cursor<'a>, flags: &[&str]) -> Option<Cursor<'a>> {
    for _ in 0..MOST_ARGUMENTS {
        // In a list of arguments, quotes and commas stand between them.
        if next
            .take_while(|byte| is_blank(byte) || b"\",'".contains(&byte))
            .is_empty()
        {
            return None;
        }
        if next.sees(b"\\") {
            next.skip_space();
        }
        if let Some(flag) = flags
            .iter()
            .find(|flag| next.rest().starts_with(flag.as_bytes()))
        {
            next.at += flag.len();
            next.eat_any(&["\", ", "', "]);
            return Some(next);
        }
        next.take_while(|byte| !byte.is_ascii_whitespace() && !b"|;&".contains(&byte));
    }
    None
}

fn echoed<'a>(program: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    let line = program.line_before();
    let echo = memchr::memmem::rfind(line, b"echo ")?;
    let mut start = program.moved_to(program.at - line.len() + echo + "echo ".len());
    start.eat("-n ");
    literal::argument(start, dialect)
}

/// Some services take a key as the user, with no password.
fn without_user(login: Literal<'_>) -> Option<Literal<'_>> {
    let colon = memchr::memchr(b':', login.text)?;
    if colon + 1 == login.text.len() {
        return Some(login.up_to(colon)).filter(|key| value::is_random(key.text));
    }
    Some(login.after(colon + 1))
}

/// The token after `Bearer `, under any name or none.
pub fn bearer_token<'a>(after: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    checked(literal::word(after, dialect)?, Claim::Doubtful, dialect)
}

/// The password in SQL's `IDENTIFIED [WITH plugin] BY`.
pub fn identified_by<'a>(mut after: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    if after.eat("with ") {
        after.take_while(|byte| !byte.is_ascii_whitespace());
        after.skip_space();
    }
    let is_capitals = after.sees(b"B");
    if !after.eat("by ") {
        return None;
    }
    after.skip_space();
    // Prose has things "identified by `name`" too.
    if !is_capitals && !after.sees(b"'") {
        return None;
    }
    let password = literal::argument(after, dialect)?;
    let password = if is_capitals {
        password.assigned()
    } else {
        password
    };
    checked(password, Claim::Password, dialect)
}

/// The password in Go's `user:password@tcp(host)` and Oracle's `:thin:user/password@host`.
pub fn data_source<'a>(mut mark: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    let is_in_login = |byte: u8| byte.is_ascii_graphic() && !b"\"'`".contains(&byte);
    let (login, divider) = if mark.eat(":thin:") {
        let start = mark;
        let len = memchr::memrchr(b'@', mark.take_while(is_in_login))?;
        (Literal::new(start, len, Quotes::Double), b'/')
    } else {
        let behind = mark.line_before().iter().rev();
        let len = behind.take_while(|&&byte| is_in_login(byte)).count();
        (
            Literal::new(mark.moved_to(mark.at - len), len, Quotes::Double),
            b':',
        )
    };
    // A row of them is no login, and would be judged once for each.
    if holds(login.text, "@tcp(") || holds(login.text, ":thin:") {
        return None;
    }
    let user = memchr::memchr(divider, login.text)?;
    checked(login.after(user + 1).assigned(), Claim::Password, dialect)
}

fn checked<'a>(literal: Literal<'a>, claim: Claim, dialect: Dialect) -> Option<Literal<'a>> {
    value::is_secret(&literal, claim, dialect).then_some(literal)
}
