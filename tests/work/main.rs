//! The work formula, against arithmetic done by hand and against an interpreter.

mod assumptions;
mod bundled;
mod calls;
mod footprints;
mod gpus;
mod integers;
mod launch_values;
mod loop_nests;
mod machines;
mod oclgrind;
mod ranges;
mod routes;
mod stored;
mod support;
mod textbook;
