//! Descriptors run out, at each point of every call that makes one.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::process::{WaitId, WaitIdOptions, waitid};
use rustix::pty::{self, OpenptFlags};
use uvrt::cluster::Cluster;
use uvrt::net::unix::pipe;
use uvrt::net::{
    TcpListener, TcpSocket, TcpStream, UdpSocket, UnixDatagram, UnixListener, UnixSocket,
    UnixStream,
};
use uvrt::process::Command;
use uvrt::signal::unix::{SignalKind, signal};
use uvrt::{Builder, Loop, fs};
use uvrt_tests::support::{Child, eventually};

const LIMIT: u64 = 64;
const ANY_PORT: &str = "127.0.0.1:0";

/// Takes every descriptor that is free.
fn hoard() -> Vec<File> {
    std::iter::from_fn(|| File::open("/dev/null").ok()).collect()
}

/// Makes `call` with none to spare, then with one, and so on until it succeeds. Each failure must
/// name the cause, and no attempt may keep more than `kept`, which the process opens once for good.
async fn starve<T>(name: &str, kept: usize, mut call: impl AsyncFnMut() -> io::Result<T>) {
    let free = hoard().len();
    for spare in 0..free {
        let mut hoarded = hoard();
        hoarded.truncate(hoarded.len() - spare);
        let result = call().await.map(drop);
        drop(hoarded);
        println!("{name}, with {spare} to spare: {result:?}");
        eventually(|| hoard().len() + kept >= free);
        match result {
            Ok(()) => return assert!(spare > 0, "{name} needed no descriptor"),
            Err(error) => assert!(error.to_string().contains("open files")),
        }
    }
    panic!("{name} never succeeded");
}

macro_rules! starve {
    ($($call:expr),+ $(,)?) => {
        $(starve(stringify!($call), 0, async || $call).await;)+
    };
}

/// Runs `body` in a child with a low limit and a scratch folder as its working directory.
fn with_few_descriptors(body: impl AsyncFnOnce()) {
    Child::new().run(|| {
        let folder = tempfile::tempdir().unwrap();
        std::env::set_current_dir(&folder).unwrap();
        rlimit::Resource::NOFILE.set(LIMIT, LIMIT).unwrap();
        uvrt::block_on(body());
    });
}

#[test]
fn loops_fail_cleanly_and_recover() {
    with_few_descriptors(async || {
        let on_a_new_thread = || std::thread::spawn(|| uvrt::try_default_loop().map(drop));
        starve!(
            Loop::new(),
            Loop::current().backend_fd(),
            on_a_new_thread().join().unwrap(),
            Cluster::with_loops(2, Builder::new()),
        );
    });
}

#[test]
fn internet_sockets_fail_cleanly_and_recover() {
    with_few_descriptors(async || {
        let listener = TcpListener::bind(ANY_PORT).await.unwrap();
        let address = listener.local_addr().unwrap();
        starve!(
            TcpSocket::new_v4(),
            TcpListener::bind(ANY_PORT).await,
            UdpSocket::bind(ANY_PORT).await,
            TcpStream::connect(address).await,
            TcpStream::connect(&[address, address][..]).await,
            listener.accept().await,
        );
    });
}

#[test]
fn a_lookup_says_that_descriptors_ran_out_and_recovers() {
    with_few_descriptors(async || {
        starve!(uvrt::net::lookup_host("localhost:1").await);
    });
}

#[test]
fn a_reverse_lookup_says_that_descriptors_ran_out_and_recovers() {
    with_few_descriptors(async || {
        starve!(uvrt::net::lookup_addr(([127, 0, 0, 1], 1).into()).await);
    });
}

#[test]
fn unix_sockets_and_pipes_fail_cleanly_and_recover() {
    with_few_descriptors(async || {
        let listener = UnixListener::bind("listener").unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, "fifo", rustix::fs::Mode::RWXU).unwrap();
        starve!(
            UnixListener::bind("other"),
            UnixStream::connect("listener").await,
            listener.accept().await,
            UnixStream::pair(),
            UnixSocket::new_stream(),
            UnixSocket::new_datagram(),
            UnixDatagram::bind("datagram"),
            UnixDatagram::unbound(),
            UnixDatagram::pair(),
            pipe::pipe(),
            uvrt::io::unix::AsyncFd::new(&listener),
            pipe::OpenOptions::new().open_receiver("fifo"),
            pipe::OpenOptions::new().read_write(true).open_sender("fifo"),
        );
    });
}

#[test]
fn files_fail_cleanly_and_recover() {
    with_few_descriptors(async || {
        std::fs::create_dir_all("tree/branch/twig").unwrap();
        let file = fs::File::create("file").await.unwrap();
        let (socket, _peer) = UnixStream::pair().unwrap();
        starve!(
            fs::write("file", "contents").await,
            fs::read("file").await,
            fs::read_to_string("file").await,
            fs::File::open("file").await,
            fs::File::create("made").await,
            fs::File::create_new("new").await,
            file.try_clone().await,
            socket.send_file(&file, 0, 0).await,
            fs::copy("file", "copy").await,
            fs::copy_new("file", "new copy").await,
            fs::create_temp_file("temporary").await,
            fs::read_dir("tree").await,
            fs::read_dir_sorted("tree").await,
            fs::watch("file").await,
            fs::WatchOptions::new().recursive(true).watch("tree").await,
            fs::remove_dir_all("tree").await,
        );
    });
}

#[test]
fn a_watcher_that_polls_reports_the_lack_and_goes_on() {
    with_few_descriptors(async || {
        let hoarded = hoard();
        let mut watcher = fs::watch_by_polling(".", Duration::from_millis(1)).await.unwrap();
        assert!(watcher.next_event().await.unwrap_err().to_string().contains("open files"));
        drop(hoarded);
        File::create("new").unwrap();
        assert!(watcher.next_event().await.unwrap().unwrap().path.ends_with("new"));
    });
}

#[test]
fn a_terminal_fails_cleanly_and_recovers() {
    with_few_descriptors(async || {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::unlockpt(&master).unwrap();
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let terminal: OwnedFd = pty::ioctl_tiocgptpeer(&master, flags).unwrap();
        starve!(uvrt::io::Tty::new(&terminal));
    });
}

#[test]
fn signals_fail_cleanly_and_recover() {
    with_few_descriptors(async || {
        starve("the first listener", 2, async || signal(SignalKind::user_defined1())).await;
        let mut listener = signal(SignalKind::user_defined1()).unwrap();
        let this_process = rustix::process::getpid();
        rustix::process::kill_process(this_process, rustix::process::Signal::USR1).unwrap();
        assert_eq!(listener.recv().await, Some(()));
    });
}

#[test]
fn children_fail_cleanly_and_leave_no_zombie() {
    with_few_descriptors(async || {
        // A child that gets no pidfd falls back on the pipe for signals, which then stays.
        drop(signal(SignalKind::child()).unwrap());
        let hoarded = hoard();
        assert!(Command::new("true").status().await.unwrap().success());
        drop(hoarded);
        let mut with_extra = Command::new("true");
        with_extra.fd(5, File::open("/dev/null").unwrap());
        starve!(
            Command::new("true").output().await,
            Command::new("true").detached(true).status().await,
            with_extra.status().await,
        );
        let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        eventually(|| waitid(WaitId::All, look).is_err());
    });
}
