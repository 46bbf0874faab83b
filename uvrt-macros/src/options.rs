//! What is written between an attribute's parentheses.

use std::collections::HashSet;

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

use crate::tokens::{
    Error, code, flatten, group, is_punct, is_word, join, path_segments, respan, stream,
};

/// Checks an option's value, which is empty for a bare flag, and makes it the method's argument.
type ReadValue = fn(name: &TokenTree, value: &[TokenTree]) -> Result<TokenStream, Error>;

/// The options that call the `Builder` method of the same name.
const BUILDER_OPTIONS: &[(&str, ReadValue)] = &[
    ("wait_for_tasks", read_flag),
    ("start_paused", read_flag),
    ("spin", read_flag),
    ("tokio_context", read_flag),
    ("fail_on_unjoined_panic", read_flag),
    ("progress_timeout", read_timeout),
];

const TOKIO_SCHEDULER_OPTIONS: &[&str] = &["flavor", "worker_threads"];

pub(crate) struct Options {
    /// The path to uvrt.
    pub(crate) uvrt: TokenStream,
    /// A chain of calls such as `.spin(false)`.
    pub(crate) builder_calls: TokenStream,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            uvrt: code(&attribute_prefix().unwrap_or_else(|| "::uvrt".into())),
            builder_calls: TokenStream::new(),
        }
    }
}

impl Options {
    pub(crate) fn parse(tokens: TokenStream) -> Result<Self, Error> {
        let mut options = Self::default();
        let mut seen = HashSet::new();
        for option in flatten(tokens).split(|token| is_punct(token, ',')) {
            let (name, value) = match option {
                [] => continue,
                [name @ TokenTree::Ident(_)] => (name, &[][..]),
                [name @ TokenTree::Ident(_), equals, _, ..] if is_punct(equals, '=') => {
                    (name, &option[2..])
                }
                _ => return Err(Error::at(option, "expected `name` or `name = value`")),
            };
            if !seen.insert(name.to_string()) {
                return Err(Error::at(option, format!("`{name}` is given twice")));
            }
            if is_word(name, "crate") {
                options.uvrt = read_path(option, value)?;
            } else {
                options.builder_calls.extend(builder_call(name, value)?);
            }
        }
        Ok(options)
    }
}

fn builder_call(name: &TokenTree, value: &[TokenTree]) -> Result<TokenStream, Error> {
    let (_, read_value) = BUILDER_OPTIONS
        .iter()
        .find(|(known, _)| is_word(name, known))
        .ok_or_else(|| unknown_option(name))?;
    let argument = group(Delimiter::Parenthesis, read_value(name, value)?);
    Ok(join([code("."), name.clone().into(), argument]))
}

fn unknown_option(name: &TokenTree) -> Error {
    let message = if TOKIO_SCHEDULER_OPTIONS.contains(&name.to_string().as_str()) {
        format!(
            "uvrt has no `{name}`: it runs one loop per thread, and a task stays on its loop; \
             remove this option, and use `uvrt::cluster::Cluster` to run a loop on each core"
        )
    } else {
        let known = BUILDER_OPTIONS.iter().map(|(known, _)| *known);
        let known = known.collect::<Vec<_>>().join("`, `");
        format!("unknown option `{name}`; the options are `{known}` and `crate`")
    };
    Error::at(std::slice::from_ref(name), message)
}

fn read_flag(name: &TokenTree, value: &[TokenTree]) -> Result<TokenStream, Error> {
    match value {
        [] => Ok(code("true")),
        [word] if is_word(word, "true") || is_word(word, "false") => Ok(stream(value)),
        _ => Err(Error::at(value, format!("`{name}` is `true` or `false`"))),
    }
}

/// `"500ms"`, `"90s"`, or `false` for none.
fn read_timeout(name: &TokenTree, value: &[TokenTree]) -> Result<TokenStream, Error> {
    let millis = |text: &str| match text.strip_suffix("ms") {
        Some(number) => number.parse::<u64>().ok(),
        None => text.strip_suffix('s')?.parse::<u64>().ok()?.checked_mul(1000),
    };
    let timeout = match value {
        [word] if is_word(word, "false") => Some("None".to_owned()),
        [TokenTree::Literal(text)] => millis(text.to_string().trim_matches('"'))
            .map(|millis| format!("Some(::core::time::Duration::from_millis({millis}))")),
        _ => None,
    };
    let culprit = if value.is_empty() { std::slice::from_ref(name) } else { value };
    timeout.map(|timeout| code(&format!("::core::option::Option::{timeout}"))).ok_or_else(|| {
        Error::at(
            culprit,
            format!("`{name}` is a time such as `\"500ms\"` or `\"90s\"`, or `false`"),
        )
    })
}

fn read_path(option: &[TokenTree], value: &[TokenTree]) -> Result<TokenStream, Error> {
    let path = match value {
        [TokenTree::Literal(text)] => {
            let inside = text.to_string().trim_matches('"').parse();
            respan(inside.unwrap_or_default(), text.span())
        }
        _ => stream(value),
    };
    match path_segments(&flatten(path.clone())) {
        Some(_) => Ok(path),
        None => Err(Error::at(option, "`crate` is the path to uvrt, as in `crate = \"my_uvrt\"`")),
    }
}

/// The `name` of `#[name::main]`, which is how a crate renamed in `Cargo.toml` is found.
///
/// The compiler does not promise the source text. Without it, a renamed crate needs `crate = ...`.
fn attribute_prefix() -> Option<String> {
    let attribute = Span::call_site().source_text()?;
    let path = attribute.trim_start_matches("#[").split(['(', ']']).next()?;
    match path_segments(&flatten(path.parse().ok()?))?.as_slice() {
        [name, _] if !["uvrt", "crate", "self", "super"].contains(&name.as_str()) => {
            Some(name.clone())
        }
        _ => None,
    }
}
