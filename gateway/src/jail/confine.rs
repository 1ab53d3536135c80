//! Confines the calling process: one straight sequence, in which every step must succeed.

use super::{sys, syscalls};
use crate::error::{Context, Error, Result};
use caps::{CapSet, Capability};
use extrev_policy::jail_plan::{Access, Grant, Profile, limits};
use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
};
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::stat::{Mode, fstat, umask};
use std::os::fd::OwnedFd;

/// The newest ABI that adds something which this jail uses.
pub const NEWEST_ABI: u8 = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Outer,
    /// Inside another jail, whose listener goes on serving.
    Inner,
}

/// Returns the seccomp listener, where there is a new one. The caller must have one thread.
pub fn confine(
    layer: Layer,
    profile: Profile,
    abi: u8,
    grants: &[Grant],
) -> Result<Option<OwnedFd>> {
    sys::close_others_on_exec().step("close descriptors")?;
    umask(Mode::from_bits_truncate(0o077));
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_FSIZE, limits::FILE_BYTES)?;
    nix::sys::prctl::set_no_new_privs().step("set no_new_privs")?;
    drop_capabilities().step("drop capabilities")?;
    restrict_files(ABI::from(i32::from(abi)), grants)?;
    // A command has no sockets, but before ABI 6 its signals need the listener. git can send none.
    let listener = (layer == Layer::Outer && profile != Profile::Git)
        .then(|| listen(abi))
        .transpose()?;
    for filter in syscalls::filters(profile, abi).step("build the seccomp filter")? {
        seccompiler::apply_filter(&filter).step("install the seccomp filter")?;
    }
    Ok(listener)
}

pub fn lower(resource: Resource, limit: u64) -> Result<()> {
    let lowered = getrlimit(resource)
        .and_then(|(soft, hard)| setrlimit(resource, soft.min(limit), hard.min(limit)));
    lowered.step("set a resource limit")
}

fn drop_capabilities() -> Result<(), caps::errors::CapsError> {
    // Only a process with this capability can empty the bounding set. For others, no_new_privs makes it moot.
    if caps::has_cap(None, CapSet::Effective, Capability::CAP_SETPCAP)? {
        caps::clear(None, CapSet::Bounding)?;
    }
    let sets = [
        CapSet::Ambient,
        CapSet::Inheritable,
        CapSet::Effective,
        CapSet::Permitted,
    ];
    sets.into_iter().try_for_each(|set| caps::clear(None, set))
}

fn restrict_files(abi: ABI, grants: &[Grant]) -> Result<()> {
    const STEP: &str = "set up Landlock";
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset = strict.handle_access(AccessFs::from_all(abi)).step(STEP)?;
    // seccomp already covers both of these. Where the kernel has them, they are a second layer.
    if abi >= ABI::V4 {
        ruleset = ruleset
            .handle_access(AccessNet::from_all(ABI::V4))
            .step(STEP)?;
    }
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi)).step(STEP)?;
    }
    let mut ruleset = ruleset.create().step(STEP)?;
    for Grant { access, path } in grants {
        let target = open(
            path.as_os_str(),
            OFlag::O_PATH | OFlag::O_CLOEXEC,
            Mode::empty(),
        )
        .at("grant", path)?;
        let mut rights = match access {
            Access::List => AccessFs::ReadDir.into(),
            Access::Read => AccessFs::from_read(abi),
            Access::Write => AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
        };
        if fstat(&target).at("grant", path)?.st_mode & libc::S_IFMT != libc::S_IFDIR {
            rights &= AccessFs::from_file(abi);
        }
        ruleset = ruleset
            .add_rule(PathBeneath::new(target, rights))
            .at("grant", path)?;
    }
    match ruleset.restrict_self().step(STEP)?.ruleset {
        RulesetStatus::FullyEnforced => Ok(()),
        status => Err(Error::usage(format!(
            "Landlock is not fully enforced ({status:?})"
        ))),
    }
}

fn listen(abi: u8) -> Result<OwnedFd> {
    match sys::listen(&syscalls::supervised(abi).step("build the seccomp filter")?) {
        Err(Errno::EBUSY) => Err(Error::usage(
            "a seccomp listener is already in use here, and the kernel allows one. Run extrev outside the sandbox \
             that holds it; on WSL2, set networkingMode=NAT in .wslconfig",
        )),
        listener => listener.step("install the seccomp listener"),
    }
}
