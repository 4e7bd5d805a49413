//! What skillpm asks, and does with the answers, at a real terminal.

mod consent;
mod conversation;
mod permission_menu;
mod picker;
