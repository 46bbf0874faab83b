//! The function under an attribute, cut into the parts that the expansion moves.

use proc_macro::{Delimiter, Group, TokenTree};

use crate::tokens::{Error, as_group, flatten, is_punct, is_word, path_segments};

pub(crate) struct Function<'a> {
    pub(crate) attributes: &'a [TokenTree],
    /// From the visibility to the `where` clause, without `async`.
    pub(crate) signature: Vec<TokenTree>,
    pub(crate) name: &'a TokenTree,
    pub(crate) parameters: Vec<TokenTree>,
    /// The return type; empty if none is written.
    pub(crate) output: &'a [TokenTree],
    pub(crate) body: Group,
}

impl<'a> Function<'a> {
    pub(crate) fn parse(item: &'a [TokenTree]) -> Result<Self, Error> {
        let attribute_count = item.chunks(2).take_while(|pair| is_punct(&pair[0], '#'));
        let (attributes, rest) = item.split_at(2 * attribute_count.count());
        let not_a_function = || Error::at(rest, "expected an `async fn` with a body");

        let (body, header) = rest.split_last().ok_or_else(not_a_function)?;
        let body = as_block(body).ok_or_else(not_a_function)?;
        let keyword = header.iter().position(|token| is_word(token, "fn"));
        let (qualifiers, from_keyword) = header.split_at(keyword.ok_or_else(not_a_function)?);
        let [_, name @ TokenTree::Ident(_), after_name @ ..] = from_keyword else {
            return Err(not_a_function());
        };
        let (parameters, tail) = split_at_parameters(after_name).ok_or_else(not_a_function)?;
        if !qualifiers.iter().any(|token| is_word(token, "async")) {
            let message = format!("this function must be async: write `async fn {name}`");
            return Err(Error::at(&from_keyword[..2], message));
        }

        let qualifiers = qualifiers.iter().filter(|token| !is_word(token, "async"));
        let clause = tail.iter().position(|token| is_word(token, "where"));
        Ok(Self {
            attributes,
            signature: qualifiers.chain(from_keyword).cloned().collect(),
            name,
            parameters: parameters.stream().into_iter().collect(),
            output: tail.get(2..clause.unwrap_or(tail.len())).unwrap_or(&[]),
            body,
        })
    }

    /// The standard library's `#[test]`, if the function has it.
    pub(crate) fn test_attribute(&self) -> Option<&[TokenTree]> {
        self.attributes.chunks(2).find(|attribute| {
            let path = as_group(&attribute[1], Delimiter::Bracket)
                .and_then(|inside| path_segments(&flatten(inside.stream())));
            match path.as_deref() {
                Some([name]) => name == "test",
                Some([_, module, _, name]) => module == "prelude" && name == "test",
                _ => false,
            }
        })
    }
}

fn as_block(token: &TokenTree) -> Option<Group> {
    as_group(flatten(token.clone().into()).first()?, Delimiter::Brace).cloned()
}

/// Skips the generics, which may hold parentheses and arrows of their own (`<F: Fn() -> u8>`).
fn split_at_parameters(tokens: &[TokenTree]) -> Option<(&Group, &[TokenTree])> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        if is_punct(token, '<') {
            depth += 1;
        } else if is_punct(token, '>') && !is_punct(tokens[..index].last()?, '-') {
            depth -= 1;
        } else if depth == 0 {
            let parameters = as_group(token, Delimiter::Parenthesis)?;
            return Some((parameters, &tokens[index + 1..]));
        }
    }
    None
}
