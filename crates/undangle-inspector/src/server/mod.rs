//! The HTTP side. It has a thread of its own and never sees the world, so that nothing a client
//! does, or fails to do, can hold up the game.

mod assets;
mod guard;
mod routes;

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use crate::question::Question;
use guard::Guard;
use routes::Routes;

const MAX_CONNECTIONS: usize = 64;
/// The size of a request's headers, which include the cookies of other programs on this host.
const MAX_HEADER_BYTES: usize = 32 * 1024;
/// The time given to a client to send its headers or its body, and to the game to answer.
const TIMEOUT: Duration = Duration::from_secs(5);
/// After this a connection takes no more requests, which ends a client that never reads.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(60);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// A question on its way to the game's thread.
pub(crate) struct PendingQuestion {
    pub(crate) question: Question,
    /// Takes the JSON. It is closed once the client has gone or has been told that the game is busy.
    pub(crate) reply: oneshot::Sender<undangle::Result<Vec<u8>>>,
}

/// The listening port and its thread. Dropping it closes the port and every connection.
pub(crate) struct Server {
    pub(crate) address: String,
    pub(crate) questions: Receiver<PendingQuestion>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(crate) fn start(port: u16) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        let address = guard.address();
        let (sender, questions) = sync_channel(MAX_CONNECTIONS);
        let routes = Arc::new(Routes { guard, questions: sender });

        // The runtime is made and dropped on its own thread, since the host's may be inside another.
        let (report_start, started) = sync_channel(1);
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("undangle-inspector".into()).spawn(move || {
            let outcome = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let outcome = outcome.and_then(|runtime| {
                runtime.block_on(async {
                    tokio::spawn(accept(TcpListener::from_std(listener)?, routes));
                    _ = report_start.send(Ok(()));
                    _ = stopped.await;
                    Ok(())
                })
            });
            _ = report_start.send(outcome);
        })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Self { address, questions, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, routes: Arc<Routes>) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file descriptors for now.
            sleep(ACCEPT_RETRY).await;
            continue;
        };
        let routes = routes.clone();
        tokio::spawn(async move {
            serve_connection(stream, &routes).await;
            drop(permit);
        });
    }
}

/// Answers the requests of one connection. A failure is its client's concern alone.
async fn serve_connection(stream: TcpStream, routes: &Routes) {
    _ = stream.set_nodelay(true);
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(routes.respond(request).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    if timeout(CONNECTION_LIFETIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        _ = timeout(TIMEOUT, connection).await;
    }
}
