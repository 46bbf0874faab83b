//! Teardown's limit on queued writes. It takes real time, as the pool's shrinking does beside it.

use std::time::{Duration, Instant};

use uvrt::handle::Stream;
use uvrt::net::TcpStream;
use uvrt::{Loop, RunMode};
use uvrt_tests::support::{tcp_pair, watchdog};

#[test]
fn teardown_gives_all_stuck_writes_ten_seconds_together() {
    let (sockets, _silent_peers): (Vec<_>, Vec<_>) = (0..3).map(|_| tcp_pair()).unzip();
    let took = watchdog(|| {
        let event_loop = Loop::new().unwrap();
        for socket in sockets {
            let stream = Stream::new(&event_loop, TcpStream::from_std(socket).unwrap());
            stream.write(vec![0; 32 << 20], |_, _| {}).unwrap();
        }
        event_loop.run(RunMode::NoWait);
        let start = Instant::now();
        drop(event_loop);
        start.elapsed()
    });
    assert!((Duration::from_secs(10)..Duration::from_secs(25)).contains(&took), "{took:?}");
}
