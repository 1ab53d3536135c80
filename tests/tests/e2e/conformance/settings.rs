//! The flags that choose a model, its effort and its reach arrive at the vendor.

use extrev_tests::extrev::answer;
use extrev_tests::vendor::SEARCH_RESULT;
use extrev_tests::{Cli, Freshness, Project, Request, Step};
use serde_json::json;

for_each_cli!(
    each_quality_reaches_the_wire,
    model_and_effort_win_over_quality,
    web_search_works_only_with_web
);

fn asked(cli: Cli, flags: &[&str]) -> (String, Option<String>) {
    let project = Project::with_spec();
    project.review(cli.name(), flags).exits(0);
    let request = &project.vendor.model_requests()[0];
    (request.model().to_owned(), request.effort())
}

fn each_quality_reaches_the_wire(cli: Cli) {
    let expected = match cli {
        Cli::Codex => [
            ("luna", "low"),
            ("sol", "medium"),
            ("astra", "high"),
            ("astra", "max"),
        ],
        Cli::Claude => [
            ("haiku", "low"),
            ("sonnet", "medium"),
            ("opus", "high"),
            ("fable", "max"),
        ],
        Cli::Gemini => [
            ("flash", "LOW"),
            ("flash", "HIGH"),
            ("pro", "HIGH"),
            ("pro", "HIGH"),
        ],
    };
    for (quality, (model, effort)) in ["fast", "standard", "strong", "max"]
        .into_iter()
        .zip(expected)
    {
        let asked = asked(cli, &["--quality", quality]);
        assert!(
            asked.0.contains(model) && asked.1.as_deref() == Some(effort),
            "{quality}: {asked:?}"
        );
    }
}

fn model_and_effort_win_over_quality(cli: Cli) {
    let (model, effort) = match cli {
        Cli::Codex => ("gpt-5.5", "low"),
        Cli::Claude => ("claude-sonnet-5-6", "low"),
        Cli::Gemini => ("gemini-3-flash-preview", "LOW"),
    };
    let asked = asked(
        cli,
        &["--quality", "max", "--model", model, "--effort", "low"],
    );
    assert_eq!(asked, (model.into(), Some(effort.into())));
}

/// Whether a request has the vendor search.
fn searches(request: &Request) -> bool {
    request.route().ends_with("/alpha/search")
        || request.offers("web_search")
        || request.offers("googleSearch")
}

fn search_only_with_web(project: &Project, cli: Cli) {
    let search = match cli {
        Cli::Codex => Step::tool(
            "web__run",
            json!({"search_query": [{"q": "token lifetimes"}]}),
        ),
        Cli::Claude => Step::tool("WebSearch", json!({"query": "token lifetimes"})),
        Cli::Gemini => Step::tool("google_web_search", json!({"query": "token lifetimes"})),
    };
    project
        .vendor
        .play_with(move |request| match searches(request) {
            true => vec![Step::Prose(SEARCH_RESULT.into())],
            false => vec![search.clone(), Step::answer(answer([]))],
        });
    project.review(cli.name(), &[]).exits(0);
    assert!(
        !project
            .vendor
            .requests()
            .iter()
            .any(|request| searches(request))
    );

    project
        .review(cli.name(), &["--web"])
        .exits(0)
        .says("widened by --web");
    let results = project.vendor.tool_results();
    assert!(
        results.iter().any(|result| result.contains(SEARCH_RESULT)),
        "{results:?}"
    );
    assert_eq!(project.last_run()["receipt"]["refused"], json!({}));
}

fn web_search_works_only_with_web(cli: Cli) {
    search_only_with_web(&Project::with_spec(), cli);
}

#[test]
fn codex_searches_with_a_subscription_too() {
    let mut project = Project::with_spec();
    project.sign_in(Cli::Codex, Freshness::Fresh);
    search_only_with_web(&project, Cli::Codex);
}

#[test]
fn a_function_calling_codex_is_offered_the_hosted_search_only_with_web() {
    let project = Project::with_spec();
    for web in [&[][..], &["--web"]] {
        project
            .review("codex", &[&["--model", "gpt-5.5"], web].concat())
            .exits(0);
        assert_eq!(
            searches(&project.vendor.model_requests().pop().unwrap()),
            !web.is_empty()
        );
    }
}
