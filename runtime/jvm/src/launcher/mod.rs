//! The `java` command: from its arguments to the program's exit.

mod argument_files;
mod class_path;
mod command;
mod flags;
mod help;
mod jdk;
mod program;
mod properties;
mod refusals;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

use command::Command;
use gclab_core::{Observer, Options, Registry, SetupError};
pub use jdk::find_jdk;

use crate::exports::signals;
use crate::loader::BootPath;
use crate::management::{Ledger, Management};
use crate::thread::Thread;
use crate::vm::{Config, Vm};

/// The exit status after a panic: that of a process that aborted.
const CRASHED: i32 = 134;

/// Why the program did not start.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The machine's options are wrong, or cannot be met.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The program or the JDK is missing.
    #[error("{0}")]
    Missing(String),
}

impl LaunchError {
    fn option(message: impl Into<String>) -> Self {
        SetupError::Option(message.into()).into()
    }

    /// Prints this in the form that `java` uses, and returns the exit status.
    fn report(&self) -> i32 {
        // A reader that has closed the pipe, as `head` does, has all that it wants.
        let _ = match self {
            Self::Setup(SetupError::Help(text)) => writeln!(std::io::stdout(), "{}", text.trim_end()),
            Self::Setup(SetupError::Option(message)) => writeln!(
                std::io::stderr(),
                "{message}\nError: Could not create the Java Virtual Machine.\n\
                 Error: A fatal exception has occurred. Program will exit."
            ),
            Self::Setup(error) => {
                writeln!(std::io::stdout(), "Error occurred during initialization of VM\n{error}")
            }
            Self::Missing(message) => writeln!(std::io::stderr(), "Error: {message}"),
        };
        i32::from(!matches!(self, Self::Setup(SetupError::Help(_))))
    }
}

/// Checks the arguments of a `java` command without starting a machine: every option is known, one collector
/// is selected, and there is a program and a JDK. Returns the runtime's options.
pub fn validate(registry: &Registry, arguments: Vec<OsString>) -> Result<Options, LaunchError> {
    let command = Command::parse(registry, arguments)?;
    registry.select(&command.options)?;
    find_jdk(command.jdk.as_deref())?;
    Ok(command.options)
}

/// Does what `java` does with `arguments`, under one of `registry`'s collectors, and ends the process.
///
/// The executable must be linked by a build script that calls `gclab_link::stand_in_for_libjvm`.
pub fn main(registry: &Registry, arguments: Vec<OsString>, observers: Vec<Arc<dyn Observer>>) -> ! {
    end_process_on_panic();
    let Err(error) = launch(registry, arguments, observers);
    std::process::exit(error.report())
}

/// A thread that unwound would leave the others waiting for it for ever.
fn end_process_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        let _ = writeln!(std::io::stderr(), "Error: gclab's JVM has failed, and must exit.");
        // SAFETY: `_exit` has no precondition. Unlike `exit`, it waits for no lock.
        unsafe { libc::_exit(CRASHED) }
    }));
}

fn launch(
    registry: &Registry,
    arguments: Vec<OsString>,
    observers: Vec<Arc<dyn Observer>>,
) -> Result<std::convert::Infallible, LaunchError> {
    let command = Command::parse(registry, arguments)?;
    command.notices.iter().for_each(|notice| eprintln!("{notice}"));
    let (options, spec) = (&command.options, registry.select(&command.options)?);
    let java_home = find_jdk(command.jdk.as_deref())?;
    jdk::check_stand_in()?;
    let boot_path = BootPath::open(&java_home).map_err(LaunchError::Missing)?;
    let ledger = Arc::new(Ledger::default());
    let builder = gclab_core::Runtime::builder(spec, options).observer(ledger.clone());
    let runtime =
        observers.into_iter().fold(builder, |builder, observer| builder.observer(observer)).build()?;
    let config = Config {
        properties: properties::all(&command, &java_home),
        java_home,
        arguments: command.machine_arguments.clone(),
        stack_bytes: flags::stack_bytes(options)?,
        assertions: command.assertions.rules.clone(),
        user_assertions: command.assertions.user,
        system_assertions: command.assertions.system,
        verify_user_classes: options.get(&flags::VERIFY_USER_CLASSES),
        verify_jdk_classes: options.get(&flags::VERIFY_JDK_CLASSES),
        compiler: crate::compiler::Settings::from(options),
        metaspace: crate::class::MetaspaceLimits::from(options),
        unload_classes: options.get(&flags::CLASS_UNLOADING),
        exit_on_out_of_memory: options.given(&flags::EXIT_ON_OUT_OF_MEMORY).unwrap_or(!runtime.collects()),
    };
    let stack_bytes = config.stack_bytes;
    Vm::install(config, runtime, boot_path, Management::new(ledger, options.clone()))
        .map_err(SetupError::System)?;
    for unread in options.unread() {
        eprintln!("warning: {unread} has no effect under the {} collector", spec.name);
    }

    // The process's first thread has a stack of a size that is not ours to choose, so it serves signals.
    let pending_signals = signals::install().map_err(SetupError::System)?;
    let (booted, has_booted) = std::sync::mpsc::channel();
    let native_bytes = Thread::native_stack_bytes(stack_bytes);
    let run = move || match Thread::attach(stack_bytes, native_bytes) {
        Ok(mut t) => program::run(&mut t, &command, || _ = booted.send(Ok(()))),
        Err(error) => _ = booted.send(Err(error)),
    };
    std::thread::Builder::new()
        .name("main".into())
        .stack_size(native_bytes)
        .spawn(run)
        .map_err(SetupError::System)?;
    has_booted.recv().expect("the main thread answers, or ends the process").map_err(SetupError::System)?;
    signals::serve(pending_signals)
}
