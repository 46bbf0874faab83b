//! A task that blocks its loop. Run it with `UVRT_STALL_MS=50` to have uvrt name the culprit.

use std::time::Duration;

use uvrt::time::{Instant, sleep};

#[uvrt::main]
async fn main() -> std::io::Result<()> {
    let resize = uvrt::task::Builder::new().name("resize image").spawn(async {
        sleep(Duration::from_millis(5)).await;
        std::thread::sleep(Duration::from_millis(300)); // This belongs in `spawn_blocking`.
    })?;

    let start = Instant::now();
    sleep(Duration::from_millis(20)).await;
    println!("a sleep of 20 ms took {} ms", start.elapsed().as_millis());
    Ok(resize.await?)
}
