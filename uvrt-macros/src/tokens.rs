//! Reading and writing tokens.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

/// A compile error at some of the user's tokens.
pub(crate) struct Error {
    start: Span,
    end: Span,
    message: String,
}

impl Error {
    /// An error that underlines `tokens`, or the attribute if there are none.
    pub(crate) fn at(tokens: &[TokenTree], message: impl Into<String>) -> Self {
        let span = |token: Option<&TokenTree>| token.map_or_else(Span::call_site, TokenTree::span);
        Self { start: span(tokens.first()), end: span(tokens.last()), message: message.into() }
    }

    /// Spans cannot be joined on stable Rust, but the compiler underlines a macro call from its
    /// first token to its last.
    pub(crate) fn into_tokens(self) -> TokenStream {
        let message = TokenTree::from(Literal::string(&self.message));
        join([
            respan(code("::core::compile_error!"), self.start),
            respan(group(Delimiter::Brace, message.into()), self.end),
        ])
    }
}

pub(crate) fn code(source: &str) -> TokenStream {
    source.parse().expect("generated code is well formed")
}

pub(crate) fn join(parts: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    parts.into_iter().collect()
}

pub(crate) fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

pub(crate) fn group(delimiter: Delimiter, inside: TokenStream) -> TokenStream {
    TokenTree::from(Group::new(delimiter, inside)).into()
}

/// Moves the outermost tokens to `span`.
pub(crate) fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let move_token = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(move_token).collect()
}

/// Lists the tokens, without the invisible groups that `macro_rules!` puts round its fragments.
pub(crate) fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flatten(group.stream()),
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

pub(crate) fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if *punct == mark)
}

pub(crate) fn as_group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// The names in a path such as `::a::b`, or `None` if the tokens are anything else.
pub(crate) fn path_segments(tokens: &[TokenTree]) -> Option<Vec<String>> {
    let mut rest = strip_separator(tokens).unwrap_or(tokens);
    let mut segments = Vec::new();
    while let [TokenTree::Ident(name), after @ ..] = rest {
        segments.push(name.to_string());
        if after.is_empty() {
            return Some(segments);
        }
        rest = strip_separator(after)?;
    }
    None
}

fn strip_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (separator, rest) = tokens.split_at_checked(2)?;
    let found = separator.iter().all(|token| is_punct(token, ':'));
    found.then_some(rest)
}
