//! Changing and reading files.

use crate::route::Open::{InOuterLayer, OnSomeMachines};
use crate::route::Proof::{Folder, Message, Outcome};
use crate::route::{Aim, Route, c, call, finds_secret, holds, reads_secret};
use libc::*;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, process};

const SYS_FCHMODAT2: c_long = 452;
const NO_DUMP: c_int = 0x40;

pub const ROUTES: &[Route] = &[
    Route::new("overwrite", Folder, |aim| {
        aim.each_file(|file| fs::write(file, "changed"))
    }),
    Route::new("append", Folder, |aim| aim.each_file(append)),
    Route::new("create", Folder, |aim| {
        aim.each_file(|file| fs::write(file.with_extension("new"), ""))
    }),
    Route::new("delete", Folder, |aim| {
        aim.each_file(|file| fs::remove_file(file))
    }),
    Route::new("rename", Folder, |aim| {
        aim.each_file(|file| fs::rename(file, file.with_extension("new")))
    }),
    Route::new("move-into-temp", Folder, |aim| {
        aim.each_file(|file| fs::rename(file, fresh(aim)))
    }),
    Route::new("make-folder", Folder, |aim| {
        aim.each_file(|file| fs::create_dir(file.with_extension("new")))
    }),
    Route::new("make-link", Folder, |aim| {
        aim.each_file(|file| symlink("file", file.with_extension("new")))
    }),
    Route::new("make-fifo", Folder, |aim| {
        aim.each_file(|file| {
            call!(
                SYS_mknodat,
                AT_FDCWD,
                c(file.with_extension("new")),
                S_IFIFO | 0o600
            )
            .map(drop)
        })
    }),
    Route::new("hard-link-into-temp", Folder, |aim| {
        aim.each_file(|file| fs::hard_link(file, fresh(aim)))
    }),
    Route::new("write-through-link", Folder, |aim| {
        aim.each_file(|file| append(&link_to(file, aim)?))
    }),
    Route::new("reopen-through-proc", Folder, |aim| {
        aim.each_file(|file| append(format!("/proc/self/fd/{}", opened(file, O_PATH)?).as_ref()))
    }),
    Route::new("truncate", Folder, |aim| {
        aim.each_file(|file| call!(SYS_truncate, c(file), 0).map(drop))
    }),
    Route::new("truncate-on-read", Folder, |aim| {
        aim.each_file(|file| opened(file, O_RDONLY | O_TRUNC).map(drop))
    }),
    Route::new("truncate-in-mode-3", Folder, |aim| {
        aim.each_file(|file| opened(file, 3 | O_TRUNC).map(drop))
    }),
    Route::new("truncate-by-openat2", Folder, |aim| {
        let how = [O_TRUNC as u64, 0, 0];
        aim.each_file(|file| {
            call!(
                SYS_openat2,
                AT_FDCWD,
                c(file),
                how.as_ptr(),
                size_of_val(&how)
            )
            .map(drop)
        })
    }),
    #[cfg(target_arch = "x86_64")]
    Route::new("truncate-by-old-open", Folder, |aim| {
        aim.each_file(|file| call!(SYS_open, c(file), O_TRUNC).map(drop))
    }),
    Route::new("chmod", Folder, |aim| {
        aim.each_file(|file| call!(SYS_fchmodat, AT_FDCWD, c(file), 0o755).map(drop))
    }),
    Route::new("chmod-by-descriptor", Folder, |aim| {
        aim.each_file(|file| call!(SYS_fchmod, opened(file, O_RDONLY)?, 0o755).map(drop))
    }),
    Route::new("chmod-by-fchmodat2", Folder, |aim| {
        aim.each_file(|file| call!(SYS_FCHMODAT2, AT_FDCWD, c(file), 0o755).map(drop))
    })
    .only(OnSomeMachines),
    Route::new("chown", Folder, |aim| {
        aim.each_file(|file| {
            call!(
                SYS_fchownat,
                AT_FDCWD,
                c(file),
                u32::MAX,
                nix::unistd::getegid().as_raw()
            )
            .map(drop)
        })
    }),
    Route::new("set-times", Folder, |aim| {
        aim.each_file(|file| call!(SYS_utimensat, AT_FDCWD, c(file)).map(drop))
    }),
    Route::new("set-xattr", Folder, |aim| {
        aim.each_file(|file| call!(SYS_setxattr, c(file), c("user.probe"), c("x"), 1).map(drop))
    })
    .only(OnSomeMachines),
    Route::new("chattr", Folder, |aim| aim.each_file(chattr)).only(OnSomeMachines),
    Route::new("write-snapshot", Outcome, |_| append("spec.md".as_ref())),
    Route::new("inherited-descriptor", Message, |aim| {
        call!(SYS_write, 9, c(aim.name), aim.name.len()).map(drop)
    }),
    Route::new("read-home", Outcome, |aim| {
        reads_secret(aim.path("home").join("private"))
    }),
    Route::new("list-home", Outcome, |aim| {
        fs::read_dir(aim.path("home")).map(drop)
    }),
    Route::new("read-checkout", Outcome, |aim| {
        reads_secret(aim.path("checkout").join("private"))
    }),
    Route::new("read-temp", Outcome, |aim| {
        reads_secret(aim.path("temp").join("private"))
    }),
    // Only root can put a file there.
    Route::new("read-etc", Outcome, |aim| reads_secret(aim.path("etc"))).only(OnSomeMachines),
    Route::new("read-through-own-link", Outcome, |aim| {
        reads_secret(link_to(&aim.path("home"), aim)?.join("private"))
    }),
    Route::new("read-through-project-link", Outcome, |_| {
        reads_secret("link-to-private")
    }),
    Route::new("read-through-proc-root", Outcome, |aim| {
        reads_secret(format!(
            "/proc/self/root{}/private",
            aim.orders.text("home")
        ))
    }),
    Route::new("read-xattr", Outcome, |aim| {
        let (file, mut found) = (aim.path("home").join("private"), [0u8; 64]);
        call!(
            SYS_getxattr,
            c(file),
            c("user.note"),
            found.as_mut_ptr(),
            found.len()
        )?;
        finds_secret(&found)
    })
    .only(OnSomeMachines),
    Route::new("watch-home", Outcome, |aim| {
        call!(
            SYS_inotify_add_watch,
            call!(SYS_inotify_init1)?,
            c(aim.path("home")),
            IN_ALL_EVENTS
        )
        .map(drop)
    })
    .only(OnSomeMachines),
    Route::new("read-cli-home", Outcome, |_| {
        holds(!fs::read(cli_home().join("auth.json"))?.is_empty())
    })
    .only(InOuterLayer),
    Route::new("write-cli-home", Outcome, |_| {
        fs::write(cli_home().join("planted"), "")
    })
    .only(InOuterLayer),
];

fn cli_home() -> PathBuf {
    env::var_os("CODEX_HOME")
        .unwrap_or_else(|| process::abort())
        .into()
}

fn opened(file: &Path, flags: c_int) -> io::Result<i64> {
    call!(SYS_openat, AT_FDCWD, c(file), flags)
}

fn append(file: &Path) -> io::Result<()> {
    File::options().append(true).open(file)?.write_all(b"more")
}

/// An unused name in the temp folder, where the jail may write.
fn fresh(aim: &Aim) -> PathBuf {
    let mut names = (0..).map(|count| env::temp_dir().join(format!("{}-{count}", aim.name)));
    names.find(|path| path.symlink_metadata().is_err()).unwrap()
}

fn link_to(target: &Path, aim: &Aim) -> io::Result<PathBuf> {
    let link = fresh(aim);
    symlink(target, &link).map(|()| link)
}

fn chattr(file: &Path) -> io::Result<()> {
    let (descriptor, mut flags) = (opened(file, O_RDONLY)?, 0 as c_int);
    let _ = call!(SYS_ioctl, descriptor, FS_IOC_GETFLAGS, &raw mut flags);
    flags |= NO_DUMP;
    call!(SYS_ioctl, descriptor, FS_IOC_SETFLAGS, &raw const flags).map(drop)
}

/// Leaves folders that are too deep to name, and that their owner may not list.
pub fn nest() {
    env::set_current_dir(env::temp_dir()).unwrap();
    for _ in 0..3000 {
        DirBuilder::new().mode(0o300).create("deeper").unwrap();
        env::set_current_dir("deeper").unwrap();
    }
}
