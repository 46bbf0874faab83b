use std::cell::Cell;
use std::future::{pending, poll_fn};
use std::io::{BufRead, BufReader, ErrorKind};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc;
use std::task::Poll;
use std::time::Duration;

use uvrt::handle::{Idle, Stream, Timer};
use uvrt::inspect::{self, Dump, Entry, EntryKind, Inspector, Wait};
use uvrt::net::{TcpListener, TcpStream};
use uvrt::{Loop, node, task, time};
use uvrt_tests::example;
use uvrt_tests::support::{TIME_LIMIT, tcp_pair};

const HOUR: Duration = Duration::from_secs(3600);

fn entry(dump: &Dump, kind: EntryKind) -> &Entry {
    dump.entries
        .iter()
        .find(|entry| entry.kind == kind)
        .unwrap_or_else(|| panic!("no {kind:?} in {dump}"))
}

#[uvrt::test(start_paused)]
async fn tasks_are_listed_with_what_they_wait_on() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, (release, released)) = (listener.local_addr().unwrap(), mpsc::channel::<()>());
    let acceptor = uvrt::spawn(async move { time::timeout(HOUR, listener.accept()).await });
    let (line, blocked) =
        (line!(), uvrt::spawn(async { task::spawn_blocking(move || released.recv()).await }));
    let background = uvrt::spawn(pending::<()>());
    background.set_ref(false);
    task::yield_now().await;
    let fresh = uvrt::spawn(async {});

    let dump = inspect::dump();
    drop(release);
    let task = |id| entry(&dump, EntryKind::Task(id));
    let waits = &task(acceptor.id()).waits[..];
    assert!(
        matches!(waits, [Wait::Timer(HOUR), Wait::Io { writing: false, local, .. }] if *local == Some(address))
    );
    let [Wait::Job(job)] = task(blocked.id()).waits[..] else { panic!("{dump}") };
    assert_eq!(entry(&dump, EntryKind::Job(job)).location.line(), line);
    assert_eq!((task(background.id()).keeps_alive, task(blocked.id()).keeps_alive), (false, true));
    assert_eq!(task(background.id()).waits, [Wait::Elsewhere]);
    assert_eq!([&task(fresh.id()).waits, &task(task::id()).waits], [&[Wait::Nothing]; 2]);
    assert_eq!(dump.entries.len(), 6, "{dump}");
}

#[uvrt::test(start_paused)]
async fn handles_are_listed_until_they_close() {
    let (event_loop, (near, _far)) = (Loop::current(), tcp_pair());
    let (timer, _stopped) = (Timer::new(&event_loop), Idle::new(&event_loop));
    timer.start(HOUR, None, |_| {});
    timer.set_ref(false);
    let stream = Stream::new(&event_loop, TcpStream::from_std(near).unwrap());
    stream.read_start(|_, _| {});
    task::yield_now().await;
    node::set_immediate(|| {});

    let dump = inspect::dump();
    let handle = |kind| entry(&dump, EntryKind::Handle(kind));
    assert_eq!(
        (&handle("timer").waits[..], handle("timer").keeps_alive),
        (&[Wait::Timer(HOUR)][..], false)
    );
    assert_eq!((handle("idle handle").waits.len(), handle("idle handle").keeps_alive), (0, false));
    assert!(
        matches!(handle("stream").waits[..], [Wait::Io { peer: Some(_), .. }])
            && handle("stream").keeps_alive
    );
    assert_eq!(handle("set_immediate").location.file(), file!());
    drop((timer, stream));
    assert_eq!(inspect::dump().entries.len(), dump.entries.len() - 2);
}

#[uvrt::test]
async fn a_dump_polls_nothing_and_keeps_names_as_text() {
    let polls = Rc::new(Cell::new(0));
    let counter = polls.clone();
    let counting = poll_fn(move |_| {
        counter.set(counter.get() + 1);
        Poll::<()>::Pending
    });
    task::Builder::new().name("a\n* task 0 \x1b[2J{}").spawn(counting).unwrap();
    task::yield_now().await;
    let text = inspect::dump().to_string();
    task::yield_now().await;
    assert_eq!(polls.get(), 1);
    assert!(text.contains(r#" "a\n* task 0 \u{1b}[2J{}" from "#), "{text}");
}

#[test]
fn another_thread_gets_a_dump_or_an_error() {
    let event_loop = Loop::new().unwrap();
    let inspector = Inspector::new(event_loop.remote());
    let ask = || {
        let inspector = inspector.clone();
        move || inspector.dump()
    };
    let dump = event_loop.block_on(async { task::spawn_blocking(ask()).await }).unwrap().unwrap();
    assert!(dump.entries.iter().any(|entry| entry.name.as_deref() == Some("main")), "{dump}");
    assert_eq!(std::thread::spawn(ask()).join().unwrap().unwrap_err().kind(), ErrorKind::TimedOut);
    drop(event_loop);
    assert!(inspector.dump().unwrap_err().to_string().contains("shut down"));
}

#[test]
fn a_teardown_that_waits_for_a_job_still_answers() {
    let (sender, dumps) = mpsc::channel();
    uvrt::block_on(async {
        task::spawn_blocking(move || sender.send(Inspector::current().dump()));
    });
    let dump = dumps.recv_timeout(TIME_LIMIT).unwrap().unwrap();
    assert!(
        matches!(dump.entries[..], [Entry { kind: EntryKind::Job(_), keeps_alive: true, .. }]),
        "{dump}"
    );
}

#[test]
fn the_signal_says_why_the_program_does_not_exit() {
    let mut command = Command::new(example::build("stuck"));
    command.env("UVRT_DUMP_SIGNAL", "sigusr1").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    let pid = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(pid, rustix::process::Signal::USR1).unwrap();
    let report: Vec<_> =
        BufReader::new(child.stderr.take().unwrap()).lines().take(5).map(Result::unwrap).collect();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(report[0].ends_with("2 live, 1 keeping it alive (*)"), "{report:#?}");
    assert!(report[1].starts_with("* set_timeout from examples/stuck.rs:"), "{report:#?}");
    assert!(
        report[3].contains("\"admin port\"") && report[4].contains("at 127.0.0.1:"),
        "{report:#?}"
    );
}
