//! Turns a panic into a fault. Shrinking causes hundreds, so they are not printed.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`. A panic in it is an error that says what and where; panics elsewhere print as before.
pub(crate) fn catching<T, E: From<String>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location() {
            Some(location) if CATCHING.get() => LOCATION.set(Some(format!(" at {location}"))),
            _ => print(panic),
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let (location, text) = (LOCATION.take().unwrap_or_default(), text.unwrap_or("it has no message"));
        Err(format!("panic{location}:\n{text}").into())
    })
}
