//! The GitHub workflow that reviews each pull request.

use super::plan::Plan;
use crate::error::{Error, Result, shown};
use extrev_policy::reviewer::Reviewer;
use std::path::Path;

const FILE: &str = ".github/workflows/extrev.yml";

/// The variable from which a reviewer's key is read, and so the name of the repository's secret.
fn secret(reviewer: Reviewer) -> &'static str {
    match reviewer {
        Reviewer::Codex => "OPENAI_API_KEY",
        Reviewer::Claude => "ANTHROPIC_API_KEY",
        Reviewer::Gemini => "GEMINI_API_KEY",
    }
}

pub fn plan(plan: &mut Plan, mut reviewers: Vec<Reviewer>) -> Result<()> {
    reviewers.sort();
    reviewers.dedup();
    let list = |word: &dyn Fn(Reviewer) -> String, gap| {
        Vec::from_iter(reviewers.iter().map(|&one| word(one))).join(gap)
    };
    let secrets = list(&|reviewer| secret(reviewer).into(), ", ");
    let (root, tree) = (&plan.workspace.root, &plan.workspace.tree);
    let folder = Path::new(".").join(root.strip_prefix(tree).unwrap_or(Path::new("")));
    // GitHub evaluates `${{ }}` in it, and YAML has its own escapes.
    let plain = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || " ./_-".contains(c))
    };
    let odd = || {
        Error::usage(format!(
            "a workflow cannot safely name the folder {}; rename it",
            shown(&folder)
        ))
    };
    let workflow = include_str!("../../../assets/workflow.yml")
        .replace("@SECRET_NAMES@", &secrets)
        .replace(
            "@SECRETS@",
            &list(
                &|one| format!("          {0}: ${{{{ secrets.{0} }}}}", secret(one)),
                "\n",
            ),
        )
        .replace(
            "@PACKAGES@",
            &list(&|reviewer| reviewer.npm_package().into(), " "),
        )
        .replace("@WITH@", &list(&|reviewer| reviewer.to_string(), ","))
        .replace("@FOLDER@", folder.to_str().filter(plain).ok_or_else(odd)?);
    let path = tree.join(FILE);
    let existing = plan.read(&path)?;
    if !existing.is_empty() && existing != workflow {
        plan.notes.push(format!(
            "{FILE} differs from what init would write, and is kept. Remove it for a new one."
        ));
        return Ok(());
    }
    plan.notes.push(format!(
        "In the repository's settings for Actions, add {secrets} to the secrets, and to the variables\n\
         EXTREV_GIT_URL and EXTREV_GIT_REV: where extrev's source is, and the commit to build."
    ));
    plan.write(path, workflow, 0o666)
}
