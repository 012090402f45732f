//! The work formula, against arithmetic done by hand and against an interpreter.

mod assumptions;
mod bundled;
mod calls;
mod loop_nests;
mod machines;
mod oclgrind;
mod routes;
mod stored;
mod support;
mod textbook;
