//! Sockets.

use super::*;

pub fn rows() -> Vec<Row> {
    [echo(), streams(), protocols()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn echo() -> Vec<Row> {
    let everywhere = |row: Row| row.on(both!(tcp::echo)).on(others!(echo)).with(Libuv, foreign::libuv_echo);
    vec![
        everywhere(row("round-trip", &[1], "echo 64 bytes on one connection"))
            .with(Bare, bare::echo_without_sleeping).under(load::CLOSED_LOOP).target(Tokio, 2.0),
        everywhere(row("echo", &[64, 1000, 10_000], "echo 64 bytes on SIZE busy connections"))
            .with(Bare, bare::echo).under(load::SATURATING)
            .target(Tokio, 1.0).target(Compio, 1.0).target(Monoio, 1.0).target(Libuv, 1.0)
            .judged_at(&[64, 1000]).scales(),
        row("echo-user-cpu", &[64, 1000], "the same, for long enough to tell user from kernel time")
            .on(both!(tcp::echo)).with(Bare, bare::echo)
            .under(load::SATURATING).by(Metric::UserCpu).target(Tokio, 2.0).stretch(10),
        row("echo-inspected", &[64], "echo with stall reports and metrics on, beside uvrt without them")
            .with(Uvrt, job!(uvrt, echo_inspected)).with(UvrtPlain, job!(uvrt, tcp::echo))
            .under(load::SATURATING).target(UvrtPlain, 0.98),
        row("echo-callback", &[64, 1000, 10_000], "the same with Stream handles")
            .with(Uvrt, callbacks::echo).with(Libuv, foreign::libuv_echo)
            .under(load::SATURATING),
        everywhere(row("echo-bulk", &[1, 4, 40], "echo 64 KiB on SIZE busy connections"))
            .under(load::BULK).target(Tokio, 1.0).judged_at(&[4]),
    ]
}

#[rustfmt::skip]
fn streams() -> Vec<Row> {
    vec![
        row("pipelined", &[16], "one of 16 pipelined replies on SIZE connections: Batched, plain writes")
            .with(Uvrt, job!(uvrt, pipelined_batched)).on(tokio!(pipelined_plain)).on(others!(echo))
            .under(load::PIPELINED).target(Tokio, 6.0),
        row("pipelined-bufwriter", &[1, 16, 160], "the same: Batched, a BufWriter flushed by hand")
            .with(Uvrt, job!(uvrt, pipelined_batched)).on(tokio!(pipelined_buffered))
            .under(load::PIPELINED).target(Tokio, 1.0).judged_at(&[16]),
        row("proxy", &[1, 64, 640], "echo through copy_bidirectional, on SIZE busy connections")
            .on(both!(tcp::proxy)).under(load::CLOSED_LOOP),
        row("send-file", &[4096, 1 << 20, 10 << 20], "open a file of SIZE bytes and send it: send_file, copy_buf")
            .on(both!(descriptors::send_file)),
        row("connect", &[1, 16, 160], "connect, echo and close, from SIZE clients on the server's runtime")
            .on(both!(clients::short_lived)).on(others!(clients::short_lived)).halves()
            .target(Tokio, 1.0).judged_at(&[16]),
        row("two-cores", &[128], "a round trip in one of SIZE echo pairs, on both cores")
            .with(Uvrt, job!(uvrt, pairs_on_cluster)).on(tokio!(clients::pairs)).on(others!(clients::pairs))
            .with(Bare, bare::pairs).halves().per_core(&[Smol, Compio, Monoio, Bare])
            .target(TokioMulti, 1.3).stretch(3),
    ]
}

#[rustfmt::skip]
fn protocols() -> Vec<Row> {
    vec![
        row("udp", &[1, 16, 160], "echo a datagram of 64 bytes from SIZE busy sockets")
            .on(both!(sockets::udp_echo))
            .under(load::UDP).target(Tokio, 1.0),
        row("udp-batch", &[1, 16, 160], "the same: recv_batch and send_batch, one at a time")
            .with(Uvrt, job!(uvrt, udp_echo_in_batches)).on(tokio!(sockets::udp_echo))
            .under(load::UDP),
        row("unix", &[1, 64, 640], "echo 64 bytes on SIZE busy Unix connections")
            .on(both!(sockets::unix_echo))
            .under(load::UNIX).target(Tokio, 1.0),
        row("unix-datagram", &[64, 4096, 40_960], "echo a datagram of SIZE bytes between two tasks")
            .on(both!(descriptors::datagrams)).copies(),
        row("pass-fds", &[1, 20, 200], "pass SIZE descriptors over a Unix socket")
            .on(both!(descriptors::pass_fds)).copies(),
        row("lookup", &[1, 16, 160], "lookup_host of localhost, in one of SIZE tasks")
            .on(both!(descriptors::lookup)).halves(),
        row("hyper-round-trip", &[1], "hyper's hello world under wrk, on one connection")
            .on(both!(http::hello))
            .under(load::HTTP).target(Tokio, 2.0),
        row("hyper", &[64], "the same on SIZE connections")
            .on(both!(http::hello))
            .under(load::HTTP).target(Tokio, 1.0),
        row("hyper-serve", &[640], "the same: uvrt::hyper::serve with its time limits, hyper with none")
            .with(Uvrt, job!(uvrt, hello_by_serve)).on(tokio!(http::hello))
            .under(load::HTTP),
    ]
}
