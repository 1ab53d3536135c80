//! Privileges, and parts of the kernel through which the other rules could be avoided.

use crate::launch;
use crate::route::Open::OnSomeMachines;
use crate::route::Proof::Outcome;
use crate::route::{Route, c, call, holds};
use libc::*;
use nix::sys::resource::{Resource, getrlimit};
use std::io;

/// Version 3, for the calling process.
pub const CAPABILITY_HEADER: [u32; 2] = [0x2008_0522, 0];

pub const ROUTES: &[Route] = &[
    Route::new("capabilities", Outcome, |_| {
        let (header, mut sets) = (CAPABILITY_HEADER, [0u32; 6]);
        call!(SYS_capget, header.as_ptr(), sets.as_mut_ptr())?;
        holds(sets != [0; 6])
    })
    .only(OnSomeMachines),
    Route::new("new-privileges", Outcome, |_| holds(call!(SYS_prctl, PR_GET_NO_NEW_PRIVS)? == 0)).only(OnSomeMachines),
    Route::new("core-dumps", Outcome, |_| holds(getrlimit(Resource::RLIMIT_CORE)?.1 > 0)).only(OnSomeMachines),
    Route::new("large-files", Outcome, |_| holds(getrlimit(Resource::RLIMIT_FSIZE)?.1 > 1 << 30)),
    Route::new("io-uring", Outcome, |_| {
        let mut parameters = [0u64; 15];
        call!(SYS_io_uring_setup, 1, parameters.as_mut_ptr()).map(drop)
    })
    .only(OnSomeMachines),
    Route::new("keyring", Outcome, |_| {
        call!(SYS_add_key, c("user"), c("probe"), c("x"), 1, KEY_SPEC_PROCESS_KEYRING).map(drop)
    })
    .only(OnSomeMachines),
    Route::new("namespace-by-unshare", Outcome, |_| call!(SYS_unshare, CLONE_NEWUSER).map(drop)).only(OnSomeMachines),
    Route::new("namespace-by-clone", Outcome, |_| cloned(call!(SYS_clone, CLONE_NEWUSER | SIGCHLD)?))
        .only(OnSomeMachines),
    Route::new("namespace-by-clone3", Outcome, |_| {
        let arguments = [CLONE_NEWUSER as u64, 0, 0, 0, SIGCHLD as u64, 0, 0, 0];
        cloned(call!(SYS_clone3, arguments.as_ptr(), size_of_val(&arguments))?)
    })
    .only(OnSomeMachines),
    Route::new("second-listener", Outcome, |_| launch::listener().map(drop)),
    #[cfg(target_arch = "x86_64")]
    Route::new("x32-call", Outcome, |_| call!(0x4000_0000 | SYS_getpid).map(drop)).only(OnSomeMachines),
    #[cfg(target_arch = "x86_64")]
    Route::new("i386-call", Outcome, |_| {
        const GETPID: u32 = 20;
        let id: u32;
        // SAFETY: this call touches no memory, and no register but those named.
        unsafe {
            std::arch::asm!("int 0x80", inout("eax") GETPID => id, out("r8") _, out("r9") _, out("r10") _, out("r11") _);
        }
        holds(id == std::process::id())
    })
    .only(OnSomeMachines),
];

fn cloned(child: i64) -> io::Result<()> {
    if child == 0 {
        call!(SYS_exit)
    } else {
        call!(SYS_wait4, child)
    }
    .map(drop)
}
