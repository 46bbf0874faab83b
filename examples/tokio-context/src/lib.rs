//! Compiles the programs in `docs/ecosystem.md`, which need this package's dependencies.
#![cfg_attr(doctest, doc = include_str!("../../../docs/ecosystem.md"))]
