//! The files that each client gets, and the answers of the hook that Claude Code calls.

mod claude;
mod copilot;
mod cursor;
mod hook;
mod instructions;
mod others;
mod own_definitions;
