//! Turns an `async fn` into a plain one that runs the same body on a loop.

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

use crate::function::Function;
use crate::options::Options;
use crate::tokens::{Error, code, flatten, group, is_punct, is_word, join, respan, stream};

/// Which attribute is being expanded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entry {
    Main,
    Test,
}

impl Entry {
    /// Beside an error goes a stand-in for the function, so that no second error follows from its
    /// absence.
    pub(crate) fn expand(self, options: TokenStream, item: TokenStream) -> TokenStream {
        let tokens: Vec<_> = item.clone().into_iter().collect();
        let function = match Function::parse(&tokens) {
            Ok(function) => function,
            Err(error) => return join([error.into_tokens(), item]),
        };
        if let Err(error) = self.check(&function) {
            let name = function.name.clone().into();
            let stand_in = join([code("#[allow(dead_code)] fn"), name, code("() {}")]);
            return join([error.into_tokens(), stand_in]);
        }
        match Options::parse(options) {
            Ok(options) => self.rewrite(&function, options),
            Err(error) => join([error.into_tokens(), self.rewrite(&function, Options::default())]),
        }
    }

    fn check(self, function: &Function) -> Result<(), Error> {
        let refuse_parameters = |subject| match function.parameters.as_slice() {
            [] => Ok(()),
            found => Err(Error::at(found, format!("{subject} takes no arguments"))),
        };
        match (self, function.test_attribute()) {
            (Self::Main, _) if is_word(function.name, "main") => refuse_parameters("`main`"),
            (Self::Main, _) => Ok(()),
            (Self::Test, None) => refuse_parameters("a test"),
            (Self::Test, Some(attribute)) => Err(Error::at(
                attribute,
                "`#[uvrt::test]` already makes this a test: remove this attribute",
            )),
        }
    }

    fn rewrite(self, function: &Function, options: Options) -> TokenStream {
        let run = |output| self.run(options, future(output, &function.body));
        let body = match flatten(stream(function.output)).as_slice() {
            [] => run(Some(code("()"))),
            // Stable Rust can write `!` only after an arrow, so another empty type stands in.
            [only] if is_punct(only, '!') => {
                let never = run(Some(code("::core::convert::Infallible")));
                join([code("match"), never, code("{}")])
            }
            output if mentions_impl(stream(output)) => run(None),
            output => run(Some(stream(output))),
        };
        let marker = match self {
            Self::Main => "",
            Self::Test => "#[::core::prelude::v1::test]",
        };
        join([
            stream(function.attributes),
            code(marker),
            stream(&function.signature),
            respan(group(Delimiter::Brace, body), function.body.span()),
        ])
    }

    fn run(self, options: Options, future: TokenStream) -> TokenStream {
        let in_uvrt = |path: &str| join([options.uvrt.clone(), code(path)]);
        let (runner, builder, last_argument) = match self {
            Self::Main => {
                ("::__private::main", "::Builder::new()", failure_check(in_uvrt("::__private")))
            }
            Self::Test => ("::__private::test", "::__private::test_builder()", TokenStream::new()),
        };
        let builder = join([in_uvrt(builder), options.builder_calls]);
        let arguments = join([builder, code(","), future, code(","), last_argument]);
        join([in_uvrt(runner), group(Delimiter::Parenthesis, arguments)])
    }
}

/// An async block cannot declare its `output`, so it opens with a `return` that is never reached.
/// Then `?` and `return` convert as in a function, and a mismatch is found where it is written.
fn future(output: Option<TokenStream>, body: &Group) -> TokenStream {
    let declaration = output.map(|output| {
        join([
            code("if let ::core::option::Option::Some(__output) = ::core::option::Option::None::<"),
            output,
            code("> { return __output; }"),
        ])
    });
    // The braces are marked as generated, or the compiler calls them needless.
    let braces = body.span().resolved_at(Span::call_site());
    let body = respan(TokenTree::from(body.clone()).into(), braces);
    let block = join([declaration.unwrap_or_default(), body]);
    join([code("async move"), group(Delimiter::Brace, block)])
}

/// An expression cannot name `impl Trait`, so such a type is left to inference.
fn mentions_impl(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_impl(group.stream()),
        token => is_word(&token, "impl"),
    })
}

/// A closure that tells whether the output is an `Err`. Method lookup finds `ResultOutput` for a
/// `Result`, and only otherwise `AnyOutput`, which is one reference further away.
fn failure_check(private: TokenStream) -> TokenStream {
    let block = join([
        code("#[allow(unused_imports)] use"),
        private,
        code("::{AnyOutput as _, ResultOutput as _}; __output.uvrt_failed()"),
    ]);
    join([code("|__output|"), group(Delimiter::Brace, block)])
}
