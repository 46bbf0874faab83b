use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::thread;

use crate::server::Server;

struct Client(BufReader<TcpStream>);

impl Client {
    fn join(server: &Server, name: &str) -> Self {
        let mut client = Self(BufReader::new(server.connect()));
        client.hears(b"* what is your name?\n");
        client.says(format!("{name}\r\n").as_bytes());
        client
    }

    fn says(&self, bytes: &[u8]) {
        self.0.get_ref().write_all(bytes).unwrap();
    }

    fn next_line(&mut self) -> Vec<u8> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line).unwrap();
        line
    }

    #[track_caller]
    fn hears(&mut self, line: &[u8]) {
        assert_eq!(self.next_line().escape_ascii().to_string(), line.escape_ascii().to_string());
    }
}

fn ann_and_bob() -> (Server, Client, Client) {
    let server = Server::start("chat", &[]);
    let mut ann = Client::join(&server, "ann");
    ann.hears(b"* welcome\n");
    let mut bob = Client::join(&server, "ann");
    bob.hears(b"* choose another name\n");
    bob.says(b"bob\n");
    bob.hears(b"* welcome\n");
    ann.hears(b"* bob joined\n");
    (server, ann, bob)
}

#[test]
fn chat_passes_on_any_bytes_and_says_goodbye_on_ctrl_c() {
    let (server, mut ann, mut bob) = ann_and_bob();
    ann.says(b"caf\xe9\r\n");
    bob.hears(b"ann: caf\xe9\n");
    server.press_ctrl_c();
    for client in [&mut ann, &mut bob] {
        client.hears(b"* the server is stopping\n");
        client.hears(b"");
    }
    server.assert_stops_cleanly();
}

#[test]
fn chat_sends_away_a_client_whose_line_is_too_long() {
    let (_server, mut ann, bob) = ann_and_bob();
    bob.says(&[b'x'; 5000]);
    ann.hears(b"* bob left\n");
}

#[test]
fn chat_sends_away_a_client_that_does_not_read_and_the_others_miss_nothing() {
    let (server, ann, mut bob) = ann_and_bob();
    let _deaf = Client::join(&server, "deaf");
    bob.hears(b"* deaf joined\n");
    let line = |number| format!("{number:4000}\n");
    thread::scope(|scope| {
        scope.spawn(|| (0..5000).for_each(|number| ann.says(line(number).as_bytes())));
        let (notices, said): (Vec<_>, Vec<_>) =
            (0..=5000).map(|_| bob.next_line()).partition(|line| line[0] == b'*');
        assert_eq!(notices, [b"* deaf left\n"]);
        assert!(
            said.into_iter()
                .eq((0..5000).map(|number| format!("ann: {}", line(number)).into_bytes()))
        );
    });
}
