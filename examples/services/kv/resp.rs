//! The part of Redis's protocol that a server needs: a request is an array of byte strings.

use std::io::{self, Write};
use std::str::FromStr;

use tokio_util::bytes::{Buf, BufMut, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

/// Bounds the memory that one client can tie up.
const LONGEST_REQUEST: usize = 16 << 20;
/// Bounds the work of parsing an unfinished request again as more of it arrives.
const MOST_WORDS: usize = 1024;
/// Room for a marker, any length and the line's end.
const LONGEST_HEADER: usize = 24;

pub struct Resp;

pub enum Reply {
    Status(&'static str),
    Error(String),
    Integer(i64),
    Value(Option<Vec<u8>>),
}

enum Unparsed {
    Incomplete,
    Invalid(&'static str),
}

impl Decoder for Resp {
    type Item = Vec<Vec<u8>>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        let mut rest = &buffer[..];
        let why = match request(&mut rest) {
            Ok(words) => {
                let words = words.into_iter().map(Vec::from).collect();
                buffer.advance(buffer.len() - rest.len());
                return Ok(Some(words));
            }
            Err(Unparsed::Incomplete) if buffer.len() <= LONGEST_REQUEST => return Ok(None),
            Err(Unparsed::Incomplete) => "the request is too long",
            Err(Unparsed::Invalid(why)) => why,
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, why))
    }
}

fn request<'a>(input: &mut &'a [u8]) -> Result<Vec<&'a [u8]>, Unparsed> {
    (0..header(input, b'*', MOST_WORDS)?).map(|_| word(input)).collect()
}

fn word<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], Unparsed> {
    let length = header(input, b'$', LONGEST_REQUEST)?;
    let line = input.split_off(..length + 2).ok_or(Unparsed::Incomplete)?;
    line.strip_suffix(b"\r\n").ok_or(Unparsed::Invalid("a string is longer than it says"))
}

/// Takes a line such as `$5`, and gives its number.
fn header(input: &mut &[u8], marker: u8, limit: usize) -> Result<usize, Unparsed> {
    let malformed = Unparsed::Invalid("the request is not an array of strings");
    let Some(end) = input.iter().take(LONGEST_HEADER).position(|&byte| byte == b'\n') else {
        return Err(if input.len() < LONGEST_HEADER { Unparsed::Incomplete } else { malformed });
    };
    let digits = input[..end].strip_prefix(&[marker]).and_then(|line| line.strip_suffix(b"\r"));
    let length = digits.and_then(number).ok_or(malformed)?;
    input.advance(end + 1);
    if length <= limit { Ok(length) } else { Err(Unparsed::Invalid("the request is too long")) }
}

pub fn number<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

impl Encoder<Reply> for Resp {
    type Error = io::Error;

    fn encode(&mut self, reply: Reply, buffer: &mut BytesMut) -> io::Result<()> {
        let mut out = buffer.writer();
        match reply {
            Reply::Status(status) => write!(out, "+{status}")?,
            Reply::Error(message) => write!(out, "-ERR {message}")?,
            Reply::Integer(integer) => write!(out, ":{integer}")?,
            Reply::Value(None) => write!(out, "$-1")?,
            Reply::Value(Some(value)) => {
                write!(out, "${}\r\n", value.len())?;
                out.write_all(&value)?;
            }
        }
        out.write_all(b"\r\n")
    }
}
