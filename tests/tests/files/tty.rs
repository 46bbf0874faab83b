//! Terminals, on real pseudo-terminals.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsFd;

use futures_lite::future;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, OutputModes, tcgetattr};
use uvrt::io::{Tty, TtyMode, WindowSize};
use uvrt::prelude::*;
use uvrt_tests::support::Child;

use crate::{cancel, closes_on_exec, file_with, is_nonblocking, pattern, pipe};

/// The master, and the terminal that a program would run on.
pub fn pty() -> (File, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let master = pty::openpt(flags).unwrap();
    pty::unlockpt(&master).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&master, flags).unwrap();
    (master.into(), terminal.into())
}

fn mode_of(terminal: impl AsFd) -> TtyMode {
    let settings = tcgetattr(terminal).unwrap();
    if settings.local_modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG) {
        TtyMode::Normal
    } else if settings.output_modes.contains(OutputModes::OPOST) {
        TtyMode::Raw
    } else {
        TtyMode::Binary
    }
}

fn in_mode(terminal: impl AsFd, mode: TtyMode) -> Tty {
    let tty = Tty::new(terminal).unwrap();
    tty.set_mode(mode).unwrap();
    tty
}

#[test]
fn only_terminals_are_accepted() {
    let ((file, _, _dir), null) = (file_with(""), File::open("/dev/null").unwrap());
    for other in [file.as_fd(), null.as_fd(), pipe().0.as_fd()] {
        assert_eq!(Tty::new(other).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}

#[uvrt::test]
async fn the_direction_is_that_of_the_descriptor() {
    use rustix::fs::{Mode, OFlags};
    let (master, _terminal) = pty();
    let name = pty::ptsname(&master, []).unwrap();
    let open =
        |way| Tty::new(rustix::fs::open(&name, way | OFlags::NOCTTY, Mode::empty()).unwrap());
    let written = open(OFlags::RDONLY).unwrap().write(b"x").await;
    assert_eq!(written.unwrap_err().raw_os_error(), Some(libc::EBADF));
    let read = open(OFlags::WRONLY).unwrap().read(&mut [0]).await;
    assert_eq!(read.unwrap_err().raw_os_error(), Some(libc::EBADF));
}

#[uvrt::test]
async fn raw_mode_passes_keys_and_only_binary_mode_passes_newlines() {
    for (mode, expected) in [(TtyMode::Raw, &b"a\r\nb"[..]), (TtyMode::Binary, b"a\nb")] {
        let (mut master, terminal) = pty();
        let (mut tty, mut keys) = (in_mode(&terminal, mode), [0; 5]);
        master.write_all(b"\x03\r\x13\x7f\xff").unwrap();
        tty.read_exact(&mut keys).await.unwrap();
        assert_eq!(&keys, b"\x03\r\x13\x7f\xff");
        tty.write_all(b"a\nb").await.unwrap();
        let mut shown = vec![0; expected.len()];
        master.read_exact(&mut shown).unwrap();
        assert_eq!(shown, expected);
    }
}

#[uvrt::test]
async fn both_sides_carry_a_flood_and_keep_their_flags() {
    let (master, terminal) = pty();
    let (mut outer, mut inner) = (Tty::new(&master).unwrap(), in_mode(&terminal, TtyMode::Binary));
    let (sent, mut received) = (pattern(300_000), vec![0; 300_000]);
    future::try_zip(inner.write_all(&sent), outer.read_exact(&mut received)).await.unwrap();
    assert!(received == sent);
    received.fill(0);
    future::try_zip(outer.write_all(&sent), inner.read_exact(&mut received)).await.unwrap();
    assert!(received == sent);
    assert!(!is_nonblocking(&master) && !is_nonblocking(&terminal));
}

#[uvrt::test]
async fn a_hang_up_after_short_reads_loses_nothing() {
    let (master, mut terminal) = pty();
    let mut tty = Tty::new(master).unwrap();
    let writer = std::thread::spawn(move || terminal.write_all(&[b'x'; 65_536]));
    let mut received = Vec::new();
    tty.read_to_end(&mut received).await.unwrap();
    writer.join().unwrap().unwrap();
    assert_eq!(received.len(), 65_536);
}

#[uvrt::test]
async fn a_short_read_of_a_terminal_that_has_hung_up_is_not_its_end() {
    let (master, mut terminal) = pty();
    let (mut tty, mut buffer) = (Tty::new(master).unwrap(), vec![0; 65_536]);
    // More than the line discipline hands over at once, and less than the kernel holds.
    terminal.write_all(&[b'x'; 6000]).unwrap();
    drop(terminal);
    let mut counts = Vec::new();
    while let count @ 1.. = tty.read(&mut buffer).await.unwrap() {
        counts.push(count);
    }
    assert_eq!(counts.iter().sum::<usize>(), 6000, "{counts:?}");
}

#[uvrt::test]
async fn a_cancelled_read_takes_no_key_and_keeps_nothing_open() {
    let (mut master, mut terminal) = pty();
    cancel(Tty::new(&terminal).unwrap().read(&mut [0; 8])).await;
    master.write_all(b"k\n").unwrap();
    let mut line = [0; 2];
    terminal.read_exact(&mut line).unwrap();
    assert_eq!(&line, b"k\n");

    let (master, terminal) = pty();
    let mut inner = Tty::new(terminal).unwrap();
    cancel(Tty::new(master).unwrap().read(&mut [0; 8])).await;
    assert!(matches!(inner.read(&mut line).await, Ok(0) | Err(_)));
}

#[test]
fn the_size_set_on_one_side_shows_on_the_other() {
    let (master, terminal) = pty();
    let size = WindowSize { columns: 132, rows: 43 };
    Tty::new(&master).unwrap().set_window_size(size).unwrap();
    assert_eq!(Tty::new(&terminal).unwrap().window_size().unwrap(), size);
    assert_eq!(rustix::termios::tcgetwinsize(&terminal).unwrap().ws_col, 132);
}

#[test]
fn every_descriptor_of_a_terminal_closes_on_exec() {
    Child::new().run(|| {
        let inherited = || std::process::Command::new("ls").arg("/proc/self/fd").output().unwrap();
        let before = inherited();
        let (master, terminal) = pty();
        let both = [Tty::new(master).unwrap(), Tty::new(terminal).unwrap()];
        assert!(both.iter().all(closes_on_exec));
        assert_eq!(inherited(), before);
    });
}

#[test]
fn the_mode_returns_whichever_value_is_dropped_first() {
    let (master, terminal) = pty();
    let before = format!("{:?}", tcgetattr(&terminal).unwrap());
    for (first, left) in [(0, TtyMode::Binary), (1, TtyMode::Raw)] {
        let mut both = vec![in_mode(&terminal, TtyMode::Raw), in_mode(&master, TtyMode::Binary)];
        assert_eq!(mode_of(&terminal), TtyMode::Binary);
        drop(both.remove(first));
        assert_eq!(mode_of(&terminal), left);
        drop(both);
        assert_eq!(format!("{:?}", tcgetattr(&terminal).unwrap()), before);
    }
}

#[test]
fn resetting_restores_every_terminal() {
    Child::new().run(|| {
        let terminals = [pty(), pty()];
        let _raw = terminals.each_ref().map(|(_, terminal)| in_mode(terminal, TtyMode::Raw));
        Tty::reset_modes();
        assert_eq!(
            terminals.each_ref().map(|(_, terminal)| mode_of(terminal)),
            [TtyMode::Normal; 2]
        );
    });
}

/// Runs `end` in a child whose terminal is raw, and whose `Tty` is never dropped.
fn mode_after(end: fn()) -> TtyMode {
    let (_master, terminal) = pty();
    let outcome = Child::new().stdin(terminal.try_clone().unwrap()).output(|| {
        std::mem::forget(in_mode(std::io::stdin(), TtyMode::Raw));
        println!("{:?}", mode_of(std::io::stdin()));
        end();
    });
    assert!(outcome.stdout.starts_with("Raw\n") && !outcome.status.success(), "{outcome:?}");
    mode_of(terminal)
}

#[test]
fn exiting_restores_the_mode() {
    assert_eq!(mode_after(|| std::process::exit(3)), TtyMode::Normal);
}

#[test]
fn a_fatal_panic_restores_the_mode() {
    assert_eq!(mode_after(|| uvrt::block_on(async { panic!("fatal") })), TtyMode::Normal);
}

#[test]
fn a_caught_panic_is_reported_in_normal_mode_and_the_mode_holds() {
    let (_master, terminal) = pty();
    let outcome = Child::new().stdin(terminal).output(|| {
        let print_mode = || println!("{:?}", mode_of(std::io::stdin()));
        std::panic::set_hook(Box::new(move |_| print_mode()));
        let _raw = in_mode(std::io::stdin(), TtyMode::Raw);
        uvrt::block_on(async { uvrt::spawn(async { panic!("caught") }).await }).unwrap_err();
        print_mode();
    });
    assert_eq!(outcome.stdout, "Normal\nRaw\n");
}
