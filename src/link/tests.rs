//! The linker's order, as a table.
