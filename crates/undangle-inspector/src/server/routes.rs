//! From a request to its response: a file of the page, or the game's answer to a question.

use std::fmt::Display;
use std::sync::mpsc::SyncSender;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::guard::Guard;
use super::{PendingQuestion, TIMEOUT, assets};
use crate::question::Question;

type Response = hyper::Response<Full<Bytes>>;

const MAX_BODY_BYTES: usize = 16 * 1024;

/// The page's content security policy.
///
/// With trusted types required and no policy allowed, the browser refuses to parse any string as
/// markup, whatever the page's code may come to do.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) struct Routes {
    pub(super) guard: Guard,
    pub(super) questions: SyncSender<PendingQuestion>,
}

struct Refusal(StatusCode, String);

impl Refusal {
    fn new(status: StatusCode, reason: impl Display) -> Self {
        Self(status, reason.to_string())
    }
}

impl Routes {
    pub(super) async fn respond(&self, request: Request<Incoming>) -> Response {
        self.route(request).await.unwrap_or_else(|Refusal(status, reason)| {
            response(status, "text/plain; charset=utf-8", reason)
        })
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let path = self.guard.admit(&request);
        let path = path.map_err(|reason| Refusal::new(StatusCode::FORBIDDEN, reason))?;
        let not_found = || Refusal::new(StatusCode::NOT_FOUND, "there is no such page");
        match (request.method(), path) {
            (&Method::POST, "/ask") => {
                let answer = self.ask(read_question(request.into_body()).await?).await?;
                Ok(response(StatusCode::OK, "application/json", answer))
            }
            (&Method::GET, "") => redirect(self.guard.address()).ok_or_else(not_found),
            (&Method::GET, path) => {
                let (media_type, text) = assets::find(path).ok_or_else(not_found)?;
                Ok(response(StatusCode::OK, media_type, text))
            }
            _ => Err(not_found()),
        }
    }

    async fn ask(&self, question: Question) -> Result<Vec<u8>, Refusal> {
        let busy = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the game is not answering");
        let (reply, answer) = oneshot::channel();
        self.questions.try_send(PendingQuestion { question, reply }).map_err(|_| busy())?;
        let Ok(Ok(answer)) = timeout(TIMEOUT, answer).await else { return Err(busy()) };
        answer.map_err(|error| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, error))
    }
}

async fn read_question(body: Incoming) -> Result<Question, Refusal> {
    let body = timeout(TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await;
    let body = body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body is late"))?;
    let body = body.map_err(|error| match error.is::<LengthLimitError>() {
        true => Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format_args!("a request may have at most {MAX_BODY_BYTES} bytes"),
        ),
        false => Refusal::new(StatusCode::BAD_REQUEST, error),
    })?;
    serde_json::from_slice(&body.to_bytes())
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))
}

fn redirect(location: String) -> Option<Response> {
    let mut response = response(StatusCode::FOUND, "text/plain", "");
    response.headers_mut().insert(header::LOCATION, location.try_into().ok()?);
    Some(response)
}

fn response(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([(header::CONTENT_TYPE, media_type)]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
