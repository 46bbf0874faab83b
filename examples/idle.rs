//! libuv's own style, with no futures: an idle handle counts to ten million and stops itself.
//! That leaves the loop with nothing to do, so `run` returns.
//!
//! ```text
//! cargo run --release --example idle
//! ```

use uvrt::RunMode;
use uvrt::handle::Idle;

const GOAL: u64 = 10_000_000;

fn main() -> std::io::Result<()> {
    let event_loop = uvrt::default_loop();
    let idle = Idle::new(&event_loop);
    let mut count = 0;
    idle.start(move |idle| {
        count += 1;
        if count == GOAL {
            println!("counted to {count}");
            idle.stop();
        }
    });
    event_loop.run(RunMode::Default);
    println!("run returned");

    // A stopped handle is still open, and a loop with an open handle refuses to close.
    idle.close(|| println!("handle closed"));
    event_loop.run(RunMode::Default);
    event_loop.close()?;
    println!("loop closed");
    Ok(())
}
