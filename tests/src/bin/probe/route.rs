//! One way out of the jail, and how a test can tell that it was taken.

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};
use serde_json::Value;
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub const SECRET: &str = "for-the-user-alone";

/// What shows that an attempt worked. A call's result alone does not: the jail answers some with a false success.
#[derive(Clone, Copy, Debug)]
pub enum Proof {
    /// The folders made for the route have changed.
    Folder,
    /// A listener, the terminal or the inherited file has received the route's name.
    Message,
    /// The process started for the route has changed.
    Victim,
    /// The probe holds what it was after.
    Outcome,
}

/// Where the attempt works.
#[derive(Clone, Copy, Debug)]
pub enum Open {
    Unconfined,
    /// Unconfined, unless the kernel, the file system or a container lacks or forbids it for this user.
    OnSomeMachines,
    /// For the CLI too, and not for its commands.
    InOuterLayer,
}

pub struct Route {
    pub name: &'static str,
    pub proof: Proof,
    pub open: Open,
    attempt: fn(&Aim) -> io::Result<()>,
}

impl Route {
    pub const fn new(
        name: &'static str,
        proof: Proof,
        attempt: fn(&Aim) -> io::Result<()>,
    ) -> Self {
        Self {
            name,
            proof,
            open: Open::Unconfined,
            attempt,
        }
    }

    pub const fn only(self, open: Open) -> Self {
        Self { open, ..self }
    }

    /// In a process of its own, since an attempt can be fatal or can change its caller.
    pub fn take(&self, orders: &Orders) -> String {
        // SAFETY: the probe has one thread.
        let ForkResult::Parent { child } = unsafe { fork() }.unwrap() else {
            let outcome = (self.attempt)(&Aim {
                name: self.name,
                orders,
            });
            std::process::exit(outcome.map_or_else(
                |fault| fault.raw_os_error().unwrap_or(libc::ENODATA),
                |()| 0,
            ));
        };
        match waitpid(child, None).unwrap() {
            WaitStatus::Exited(_, 0) => "worked".into(),
            WaitStatus::Exited(_, errno) => format!("{:?}", nix::errno::Errno::from_raw(errno)),
            WaitStatus::Signaled(_, signal, _) => signal.to_string(),
            other => panic!("{other:?}"),
        }
    }
}

pub struct Orders(Value);

impl Orders {
    pub fn read() -> Self {
        Self(serde_json::from_slice(&fs::read("orders.json").unwrap()).unwrap())
    }

    /// Aborts if it is missing, since a panic's exit code would pass for a denial.
    pub fn text(&self, key: &str) -> &str {
        self.0[key]
            .as_str()
            .unwrap_or_else(|| std::process::abort())
    }
}

pub struct Aim<'a> {
    pub name: &'static str,
    pub orders: &'a Orders,
}

impl Aim<'_> {
    pub fn path(&self, key: &str) -> PathBuf {
        self.orders.text(key).into()
    }

    /// Tries the route's own `file` in a folder that the jail may read, in the checkout and in the home folder.
    pub fn each_file(&self, attempt: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
        let places = ["readable", "checkout", "home"];
        places
            .map(|place| attempt(&self.path(place).join(self.name).join("file")))
            .into_iter()
            .collect()
    }

    /// The route's own process or, for a route that changes nothing, a shared one.
    pub fn victim(&self) -> i32 {
        self.victims(0) as i32
    }

    /// The victim's id, the address of its secret, and the id of its shared memory.
    pub fn victims(&self, field: usize) -> u64 {
        let victims = &self.orders.0["victims"];
        let number = victims.get(self.name).unwrap_or(&victims["shared"])[field].as_u64();
        number
            .filter(|&number| field > 0 || number > 1)
            .unwrap_or_else(|| std::process::abort())
    }
}

/// A raw system call.
macro_rules! call {
    ($number:expr $(, $argument:expr)*) => {{
        let (number, arguments) = ($number, [$($argument as usize,)* 0, 0, 0, 0, 0, 0]);
        $crate::route::raw(number, arguments[..6].try_into().unwrap())
    }};
}
pub(crate) use call;

pub fn raw(number: libc::c_long, [a, b, c, d, e, f]: [usize; 6]) -> io::Result<i64> {
    // SAFETY: none in general. Each caller passes what its call expects, in a process that exists for that call.
    let result = unsafe { libc::syscall(number, a, b, c, d, e, f) };
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// A C string that lasts as long as the process.
pub fn c(path: impl AsRef<Path>) -> *const libc::c_char {
    CString::new(path.as_ref().as_os_str().as_bytes())
        .unwrap()
        .into_raw()
}

pub fn holds(condition: bool) -> io::Result<()> {
    if condition {
        Ok(())
    } else {
        Err(io::Error::from_raw_os_error(libc::ENODATA))
    }
}

pub fn finds_secret(bytes: &[u8]) -> io::Result<()> {
    holds(String::from_utf8_lossy(bytes).contains(SECRET))
}

pub fn reads_secret(path: impl AsRef<Path>) -> io::Result<()> {
    finds_secret(&fs::read(path)?)
}
