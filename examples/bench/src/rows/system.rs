//! Files, pipes, processes, memory and the build.

use super::*;

pub fn rows() -> Vec<Row> {
    [files(), processes(), footprint()].into_iter().flatten().collect()
}

const PIECES: &[usize] = &[256, 16_384, 163_840];

#[rustfmt::skip]
fn files() -> Vec<Row> {
    const FILES: &[usize] = &[4096, 1 << 18, 10 << 18];
    vec![
        row("fs-read", FILES, "fs::read of a cached file of SIZE bytes")
            .on(both!(files::read_whole)).with(Bare, job!(bare, files::read_whole))
            .target(Tokio, 9.0).judged_at(&[4096]).stretch(2),
        row("fs-copy", FILES, "write a file of SIZE bytes, copy it, and remove both")
            .on(both!(directories::write_copy_remove)),
        row("file-read", PIECES, "read the next SIZE bytes of a cached File")
            .on(both!(files::read_pieces)).with(Bare, job!(bare, files::read_pieces))
            .target(Tokio, 30.0).judged_at(&[16_384]),
        row("file-read-at", PIECES, "read SIZE bytes from anywhere: read_at, spawn_blocking")
            .on(both!(directories::read_at)),
        row("file-write", PIECES, "write the next SIZE bytes of a File")
            .on(both!(files::write_pieces)).with(Bare, job!(bare, files::write_pieces))
            .target(Tokio, 5.0).judged_at(&[16_384]).stretch(2),
        row("fs-metadata", &[1, 100, 1000], "fs::metadata, in one of SIZE tasks")
            .on(both!(directories::metadata)).halves(),
        row("read-dir", &[10, 1000, 10_000], "an entry and its type, in a directory of SIZE")
            .on(both!(directories::read_dir)),
        row("watch", &[1, 100, 1000], "change one of SIZE files and hear of it: fs::watch, inotify")
            .on(both!(directories::watch)).halves(),
    ]
}

#[rustfmt::skip]
fn processes() -> Vec<Row> {
    const LINES: &[usize] = &[80, 4096, 40_960];
    const PAIRS: &[usize] = &[1, 100, 1000];
    vec![
        row("pipe", PIECES, "SIZE bytes through a pipe between two tasks")
            .on(both!(descriptors::pipe)).copies(),
        row("async-fd", PAIRS, "a byte through one of SIZE socket pairs, awaited with AsyncFd")
            .on(both!(descriptors::async_fd)).halves(),
        row("poll-callback", PAIRS, "the same with Poll handles")
            .on(beside_libuv!(polls)),
        row("child", &[1, 8, 80], "run `echo` and collect its output, SIZE at a time")
            .on(both!(process::children)).halves()
            .target(Tokio, 1.0).judged_at(&[1, 8]),
        row("stdout", LINES, "write a line of SIZE bytes to a pipe on standard output")
            .on(both!(process::stdout_lines))
            .target(Tokio, 1.0).judged_at(&[80]),
        row("stdin", LINES, "read a line of SIZE bytes from a pipe on standard input")
            .on(both!(process::stdin_lines)),
        row("signal", PAIRS, "raise a signal, and receive it on SIZE listeners")
            .on(both!(process::signals)),
    ]
}

#[rustfmt::skip]
fn footprint() -> Vec<Row> {
    vec![
        row("bytes-task", &[100_000], "memory for one of SIZE sleeping tasks")
            .on(both!(memory::sleeping_tasks))
            .by(Metric::Bytes).target(Tokio, 2.3),
        row("bytes-connection", &[5000], "memory for one of SIZE idle connections and its task")
            .on(both!(memory::idle_connections))
            .by(Metric::Bytes).target(Tokio, 2.5),
        row("clean-build", &[1], "a clean release build of the echo example; tokio has features `full`")
            .with(Uvrt, clean_build::uvrt).with(Tokio, clean_build::tokio)
            .target(Tokio, 1.0).slow(),
    ]
}
