//! Answers requests on loopback. Each page reads the history afresh, and a decision goes through the sole writer.

use super::guard::Guard;
use super::layout::{self, Page, Visit};
use super::query::{DECIDED, NOTICE, Query};
use super::{jobs, lists, overview, problem, run};
use crate::error::{Context, Error, Exit, Result};
use crate::history::{History, Ruling};
use crate::workspace::Workspace;
use axum::body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use extrev_policy::finding::Disposition;
use extrev_policy::finding::Severity;
use extrev_policy::text;
use extrev_record::timeline::Timeline;
use maud::html;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

const MAX_FORM_BYTES: usize = 64 << 10;

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    site: Site,
}

struct Site {
    workspace: Workspace,
    guard: Guard,
}

impl Server {
    /// Port 0 is any free one.
    pub fn bind(workspace: &Workspace, port: u16) -> Result<Self> {
        let taken = |fault| {
            Error::usage(format!(
                "cannot listen on 127.0.0.1:{port}: {fault}; try another --port"
            ))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(taken)?;
        let address = listener
            .set_nonblocking(true)
            .and_then(|()| listener.local_addr())
            .step("set up the port")?;
        Ok(Self {
            listener,
            address,
            site: Site {
                workspace: workspace.clone(),
                guard: Guard::new(),
            },
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.site.guard.token())
    }

    /// Until a signal ends the process. The writer's changes are atomic, so that is safe at any moment.
    pub fn serve(self) -> Result<()> {
        // One page is made at a time, so memory holds one copy of the history however many tabs ask.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(1)
            .enable_all()
            .build();
        let app = axum::Router::new()
            .fallback(respond)
            .with_state(Arc::new(self.site));
        let serving =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, app).await };
        runtime
            .and_then(|runtime| runtime.block_on(serving))
            .step("serve the page")
    }
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (head, form) = request.into_parts();
    let admitted = site
        .guard
        .admit(&head.method, head.uri.path(), &head.headers)
        .map(Page::at);
    let framed_by = if admitted == Ok(Some(Page::Jobs)) {
        "'self'"
    } else {
        "'none'"
    };
    let response = match admitted {
        Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, "There is no such page.").into_response(),
        Ok(Some(page)) => match body::to_bytes(form, MAX_FORM_BYTES).await {
            Err(_) => (StatusCode::PAYLOAD_TOO_LARGE, "The form is too large.").into_response(),
            Ok(form) => {
                let answer = move || {
                    site.answer(
                        &head.method,
                        page,
                        head.uri.query().unwrap_or_default(),
                        &form,
                    )
                };
                let answered = tokio::task::spawn_blocking(answer).await;
                answered.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
            }
        },
    };
    let policy = format!(
        "{}; form-action 'self'; frame-src 'self'; frame-ancestors {framed_by}",
        layout::policy()
    );
    let fixed = [
        // With `no-referrer` a browser would send `Origin: null` with the page's own forms.
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
    ];
    ([(header::CONTENT_SECURITY_POLICY, policy)], fixed, response).into_response()
}

impl Site {
    fn answer(&self, method: &Method, page: Page, query: &str, form: &[u8]) -> Response {
        let mut visit = Visit {
            workspace: &self.workspace,
            page,
            query: Query::default(),
            notice: String::new(),
            just_decided: None,
        };
        let answered = Query::parse(query.as_bytes()).and_then(|query| {
            visit.notice = text::brief(query.get(NOTICE), 400);
            visit.just_decided = query.get(DECIDED).parse().ok();
            visit.query = query.with(NOTICE, "").with(DECIDED, "");
            match *method {
                Method::GET | Method::HEAD => show(&visit),
                Method::POST => decide(&visit, &Query::parse(form)?),
                _ => Ok((
                    StatusCode::METHOD_NOT_ALLOWED,
                    [(header::ALLOW, "GET, HEAD, POST")],
                )
                    .into_response()),
            }
        });
        answered.unwrap_or_else(|fault| {
            let status = if fault.exit == Exit::No {
                StatusCode::NOT_FOUND
            } else {
                StatusCode::BAD_REQUEST
            };
            let title = if method == Method::POST {
                "Not saved"
            } else {
                "Cannot show this"
            };
            let content = html! {
                h1 { (title) }
                p.fault role="alert" { (fault.message) }
                @if method == Method::POST { p.paging { a href=(visit.query.link(page)) { "Load the list again" } } }
            };
let page = visit.page(&Timeline::default(), title, content);
(status, Html(page.into_string())).into_response()
        })
    }
}

fn show(visit: &Visit) -> Result<Response> {
    let timeline = || History::of(visit.workspace).timeline();
    let page = match visit.page {
        Page::Overview => overview::page(visit, &timeline()?),
        Page::Findings => lists::problems(visit, &timeline()?)?,
        Page::Runs => lists::runs(visit, &timeline()?)?,
        Page::Reviewers => lists::reviewers(visit, &timeline()?)?,
        Page::Run => run::page(visit, &timeline()?)?,
        Page::Council => run::council_page(visit, &timeline()?)?,
        Page::Jobs => jobs::page(visit.workspace),
    };
    Ok(Html(page.into_string()).into_response())
}

/// A form is posted to the page that it is on, and the browser is sent back to the same problem.
fn decide(visit: &Visit, form: &Query) -> Result<Response> {
    let unknown = |expected| Error::usage(format!("that is no disposition: {expected}"));
    let value: Option<Disposition> = match form.get("value") {
        problem::REOPEN => None,
        word => Some(word.parse().map_err(unknown)?),
    };
    let seen = form
        .get("seen")
        .parse()
        .step("tell which version of the problem you read")?;
    // The field holds the reason for the decision that is being taken back.
    let reason = if value.is_some() {
        form.get("reason")
    } else {
        ""
    };
    let ruling = Ruling {
        value,
        reason,
        seen: Some(seen),
        at_least: Severity::Unrated,
    };
    let decided = History::of(visit.workspace).decide(form.get("problem"), ruling)?;

    let id = decided.id;
    let mut notice = format!(
        "Saved: {id} is {}.",
        value.map_or("open", Disposition::as_str)
    );
    if let Some(warning) = decided.warning {
        notice += &format!(" Warning: {warning}");
    }
    let back = visit
        .query
        .clone()
        .with(NOTICE, notice)
        .with(DECIDED, id)
        .link(visit.page);
    Ok(Redirect::to(&format!("{back}#p{id}")).into_response())
}
