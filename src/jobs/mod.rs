//! What a user asks for, from start to end. The command line, the library and the language server call these.

pub(crate) mod error;
