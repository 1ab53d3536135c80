//! Tells a reviewer that could read the project from one whose tools were broken.
//!
//! A file may hold any words, and so may an error, so none are read here. The evidence is each call's status, what the
//! copy holds, and whether a command of the jail's own could run.

use super::tools::{Outcome, Tool, ToolResult};

/// Whether the reviewer tried to read the project and could not.
///
/// `probes` says, for each command in turn, whether the jail's own command worked by the same route.
/// `is_in_copy` says whether the copy holds what a call asked for.
pub fn is_blind(
    results: &[ToolResult],
    probes: &[bool],
    is_in_copy: &dyn Fn(&Tool) -> bool,
) -> bool {
    if probes.contains(&true) {
        // Its commands failed for their own reasons, unless the route broke on the way.
        return probes.last() == Some(&false);
    }
    let mut should_have_worked = !probes.is_empty();
    for ToolResult { tool, outcome, .. } in results {
        match tool {
            Tool::Other => {}
            _ if *outcome == Outcome::Worked => return false,
            Tool::Command => should_have_worked = true,
            Tool::Read(_) | Tool::Search(_) => should_have_worked |= is_in_copy(tool),
        }
    }
    should_have_worked
}
