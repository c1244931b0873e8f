//! The main thread: it boots the class library, and runs the program.

use gclab_classfile::Name;

use super::command::{Command, Query, Target};
use crate::boot;
use crate::class::Class;
use crate::thread::{Result, Thread, Value};
use crate::vm::vm;

const HELPER: &str = "sun/launcher/LauncherHelper";
const TO_STDERR: Value = Value::Int(1);

/// Boots, calls `booted`, runs the program, and ends the process.
pub fn run(t: &mut Thread, command: &Command, booted: impl FnOnce()) -> ! {
    if boot::start(t).is_err() {
        boot::fail(&t.describe_exception(t.catch()));
    }
    booted();
    let outcome = t.scope(|t| {
        command.queries.iter().try_for_each(|query| answer(t, query))?;
        command.target.iter().try_for_each(|target| call_main(t, command, target))
    });
    let status = i32::from(outcome.is_err());
    t.end(outcome);
    boot::shut_down(t, status)
}

/// Prints what was asked for.
fn answer(t: &mut Thread, query: &Query) -> Result<()> {
    match query {
        Query::Version { to_stderr } => {
            t.call_static("java/lang/VersionProps", "print", "(Z)V", &[(*to_stderr).into()])?
        }
        Query::Settings(option) => {
            let (option, stack) = (t.new_string(option)?, vm().config.stack_bytes as i64);
            let arguments = [TO_STDERR, option.into(), 0i64.into(), 0i64.into(), stack.into()];
            t.call_static(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V", &arguments)?
        }
        Query::Modules => t.call_static(HELPER, "listModules", "()V", &[])?,
        Query::Module(name) => {
            let name = t.new_string(name)?;
            t.call_static(HELPER, "describeModule", "(Ljava/lang/String;)V", &[name.into()])?
        }
    };
    Ok(())
}

fn call_main(t: &mut Thread, command: &Command, target: &Target) -> Result<()> {
    let mode: i32 = match target {
        Target::Class(_) => 1,
        Target::Jar(_) => 2,
        Target::Module(_) => 3,
    };
    let arguments = [TO_STDERR, mode.into(), t.platform_string(target.name().as_bytes())?.into()];
    let mirror =
        t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments)?;
    let class = Class::of_mirror(t, mirror.object().expect("the helper exits unless it finds the class"));
    if command.dry_run {
        return Ok(());
    }
    let words = t.platform_strings(&command.program_arguments)?;
    class.initialize(t)?;
    let main = class.link_method(t, None, Name::new("main"), Name::new("([Ljava/lang/String;)V"))?;
    t.call(main, &[words.into()]).map(drop)
}
