//! What the tests share.

pub mod example;
pub mod replay;
pub mod support;

/// The Rust in the README and the manual, compiled and run as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme: "README.md",
        guide: "docs/guide.md",
        the_loop: "docs/loop.md",
        debugging: "docs/debugging.md",
        from_libuv: "docs/from-libuv.md",
        from_node: "docs/from-node.md",
        from_tokio: "docs/from-tokio.md",
    }
}
