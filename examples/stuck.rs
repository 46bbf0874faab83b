//! A program that does not exit when `main` returns. Run it with `UVRT_DUMP_SIGNAL=USR1`, and send
//! it that signal to learn why.

use std::time::Duration;

use uvrt::net::TcpListener;

#[uvrt::main]
async fn main() -> std::io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    uvrt::task::Builder::new().name("admin port").spawn(async move { listener.accept().await })?;
    uvrt::node::set_timeout(Duration::from_secs(30), || println!("the forgotten retry"));
    println!("main is done; try: kill -USR1 {}", std::process::id());
    Ok(())
}
