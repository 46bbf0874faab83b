//! tokio-postgres over a uvrt socket: a transaction, and pipelined queries on one connection.
//!
//! ```text
//! cargo run -p uvrt-example-services --example postgres -- 127.0.0.1:5432 'user=postgres'
//! ```

use std::process::ExitCode;

use futures_util::future::try_join_all;
use tokio_postgres::{Client, Config, NoTls};
use uvrt::net::TcpStream;
use uvrt_example_http::{Outcome, arguments, report};

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address, settings] = arguments("postgres HOST:PORT 'user=NAME password=...'")?;
    let stream = TcpStream::connect(&address).await;
    let stream = stream.map_err(|error| format!("cannot connect to {address}: {error}"))?;
    stream.set_nodelay(true)?;
    let (client, connection) = settings.parse::<Config>()?.connect_raw(stream, NoTls).await?;
    // It ends once the client has been dropped.
    let connection = uvrt::spawn(connection);
    add_up_squares(client).await?;
    Ok(connection.await??)
}

async fn add_up_squares(mut client: Client) -> Outcome {
    let transaction = client.transaction().await?;
    transaction.batch_execute("CREATE TEMPORARY TABLE squares (square int)").await?;
    let insert = transaction.prepare("INSERT INTO squares VALUES ($1)").await?;
    try_join_all((1..=100_i32).map(|n| transaction.execute_raw(&insert, [n * n]))).await?;
    transaction.commit().await?;

    let row = client.query_one("SELECT count(*), sum(square) FROM squares", &[]).await?;
    println!("{} squares add up to {}", row.get::<_, i64>(0), row.get::<_, i64>(1));
    Ok(())
}
