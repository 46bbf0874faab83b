//! A service made of crates that need tokio's own reactor, on every core, through `tokio-context`.
//!
//! ```text
//! cargo run -p uvrt-example-tokio-context --example notes -- 127.0.0.1:8080 postgres://USER@HOST/DB
//! ```
//!
//! It makes the table `uvrt_notes`, from which a background job clears the expired notes.
//!
//! | Route | What it does | Through |
//! |---|---|---|
//! | `POST /notes/SECONDS` | keeps the body for that long | a sqlx pool |
//! | `GET /notes` | lists the notes | a sqlx pool |
//! | `GET /count` | counts them, by asking this server for the list | reqwest |
//! | `GET /wait/MILLISECONDS` | has the database wait, and gives up after a second | tower's `TimeoutLayer` |
//! | `GET /socket` | keeps each message for a minute | axum's WebSocket |
//! | `GET /events` | sends each new note | axum's server-sent events |

use std::convert::Infallible;
use std::fmt::Display;
use std::process::ExitCode;

use axum::error_handling::HandleErrorLayer;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{Router, get, post};
use futures_lite::stream;
use sqlx::PgPool;
use tokio::sync::{broadcast, watch};
use tower::timeout::TimeoutLayer;
use uvrt::Builder;
use uvrt::cluster::Cluster;
use uvrt::time::{Duration, interval};
use uvrt_example_http::{Outcome, arguments, listen, report, termination};

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS uvrt_notes
    (id bigserial PRIMARY KEY, text text NOT NULL, expires timestamptz NOT NULL)";

type Reply = Result<String, (StatusCode, String)>;

#[derive(Clone)]
struct App {
    database: PgPool,
    client: reqwest::Client,
    own_url: String,
    news: broadcast::Sender<String>,
    /// Closes at shutdown.
    closing: watch::Receiver<()>,
}

#[uvrt::main(tokio_context)]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address, database] = arguments("notes HOST:PORT postgres://USER@HOST/DATABASE")?;
    let database = PgPool::connect(&database).await?;
    sqlx::query(SCHEMA).execute(&database).await?;
    let terminated = termination()?;
    let cluster = Cluster::with_builder(Builder::new().tokio_context(true))?;
    let listener = listen(&address).await?;
    let (until_shutdown, closing) = watch::channel(());
    let app = App {
        database: database.clone(),
        client: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)).build()?,
        own_url: format!("http://{}", listener.local_addr()?),
        news: broadcast::Sender::new(64),
        closing,
    };
    cluster.spawn(clear_expired(app.clone()));
    let stop = async {
        terminated.await;
        drop(until_shutdown);
    };
    uvrt::hyper::serve(listener, routes(app)).on(&cluster).with_graceful_shutdown(stop).await?;
    cluster.shutdown(Duration::from_secs(5)).await?;
    database.close().await;
    Ok(())
}

fn routes(app: App) -> Router {
    let too_slow = HandleErrorLayer::new(async |_| StatusCode::GATEWAY_TIMEOUT);
    let time_limit = (too_slow, TimeoutLayer::new(Duration::from_secs(1)));
    Router::new()
        .route("/notes", get(list))
        .route("/notes/{seconds}", post(add))
        .route("/count", get(count))
        .route("/wait/{milliseconds}", get(wait).layer(time_limit))
        .route("/socket", get(socket))
        .route("/events", get(events))
        .with_state(app)
}

async fn clear_expired(mut app: App) {
    let mut ticks = interval(Duration::from_millis(500));
    loop {
        tokio::select! {
            _ = ticks.tick() => {}
            _ = app.closing.changed() => return,
        }
        let clear = sqlx::query("DELETE FROM uvrt_notes WHERE expires < now()");
        if let Err(error) = clear.execute(&app.database).await {
            eprintln!("cannot clear the expired notes: {error}");
        }
    }
}

async fn add(State(app): State<App>, Path(seconds): Path<u16>, text: String) -> Reply {
    let insert = "INSERT INTO uvrt_notes (text, expires)
        VALUES ($1, now() + $2 * interval '1 second') RETURNING id";
    let insert = sqlx::query_scalar(insert).bind(&text).bind(f64::from(seconds));
    let id: i64 = insert.fetch_one(&app.database).await.map_err(failed)?;
    // It is no fault if nobody is listening.
    let _ = app.news.send(text);
    Ok(format!("note {id}\n"))
}

/// A line for each note, with its text as a JSON string.
async fn list(State(app): State<App>) -> Reply {
    let select =
        sqlx::query_scalar("SELECT id || ' ' || to_json(text) FROM uvrt_notes ORDER BY id");
    let lines: Vec<String> = select.fetch_all(&app.database).await.map_err(failed)?;
    Ok(lines.into_iter().map(|line| line + "\n").collect())
}

async fn count(State(app): State<App>) -> Reply {
    let request = app.client.get(format!("{}/notes", app.own_url));
    let list = async { request.send().await?.error_for_status()?.text().await };
    Ok(format!("{}\n", list.await.map_err(failed)?.lines().count()))
}

async fn wait(State(app): State<App>, Path(milliseconds): Path<u16>) -> Reply {
    let sleep = sqlx::query("SELECT pg_sleep($1 / 1000)").bind(f64::from(milliseconds));
    sleep.execute(&app.database).await.map_err(failed)?;
    Ok(format!("waited {milliseconds} ms\n"))
}

async fn socket(State(app): State<App>, upgrade: WebSocketUpgrade) -> Response {
    // axum starts this with `tokio::spawn`, so it runs on tokio's thread.
    upgrade.on_upgrade(async move |mut socket: WebSocket| {
        while let Some(Ok(message)) = socket.recv().await {
            let Message::Text(text) = message else { continue };
            let added = add(State(app.clone()), Path(60), text.to_string()).await;
            if socket.send(added.unwrap_or_else(|(_, why)| why).into()).await.is_err() {
                break;
            }
        }
    })
}

/// The stream ends at shutdown, which would otherwise wait for it, or if its reader falls behind.
async fn events(State(app): State<App>) -> impl IntoResponse {
    let next = |(mut news, mut closing): (broadcast::Receiver<String>, watch::Receiver<()>)| async {
        let text = tokio::select! {
            text = news.recv() => text.ok()?,
            _ = closing.changed() => return None,
        };
        Some((Ok::<_, Infallible>(Event::default().data(text)), (news, closing)))
    };
    let notes = stream::unfold((app.news.subscribe(), app.closing), next);
    Sse::new(notes).keep_alive(KeepAlive::new().interval(Duration::from_secs(1)))
}

fn failed(error: impl Display) -> (StatusCode, String) {
    eprintln!("a request failed: {error}");
    (StatusCode::INTERNAL_SERVER_ERROR, "the request failed\n".into())
}
