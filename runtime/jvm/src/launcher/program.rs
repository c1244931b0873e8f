//! The main thread: it boots the class library, and runs the program.

use gclab_classfile::Name;

use super::command::{Command, Query, Target};
use crate::boot;
use crate::class::Class;
use crate::release::MainSort;
use crate::thread::{Known, Result, Thread, Value};
use crate::vm::vm;

const HELPER: &str = "sun/launcher/LauncherHelper";
const TO_STDERR: Value = Value::Int(1);

/// Boots, calls `booted`, runs the program, and ends the process.
pub fn run(t: &mut Thread, command: &Command, booted: impl FnOnce()) -> ! {
    if boot::start(t).is_err() {
        crate::process::fail(&t.describe_exception(t.catch()));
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

/// Whether the `main` method that the helper has found is static, and whether it takes the arguments.
fn sort_of_main(t: &mut Thread) -> Result<(bool, bool)> {
    let helper = t.boot_class(HELPER)?.mirror(t);
    let is_set = |name| t.field::<bool>(helper, &Known::new(HELPER, name));
    Ok(match vm().release().main_sort {
        MainSort::Classic => (true, true),
        MainSort::Bits => {
            let bits: i32 = t.field(helper, &Known::new(HELPER, "mainType"));
            (bits & 2 == 0, bits & 1 == 0)
        }
        MainSort::Switches => (is_set("isStaticMain"), !is_set("noArgMain")),
    })
}

fn call_main(t: &mut Thread, command: &Command, target: &Target) -> Result<()> {
    let (mode, name, source_file) = match target {
        Target::Class(name) => (1, &**name, None),
        Target::Jar(name) => (2, &**name, None),
        Target::Module(name) => (3, &**name, None),
        Target::Source(file) => (4, vm().release().source_launcher, Some(file.into())),
    };
    let arguments = [TO_STDERR, Value::Int(mode), t.platform_string(name.as_bytes())?.into()];
    let mirror =
        t.call_static(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments)?;
    let class = Class::of_mirror(t, mirror.object().expect("the helper exits unless it finds the class"));
    if command.dry_run {
        return Ok(());
    }
    let words: Vec<_> = source_file.into_iter().chain(command.program_arguments.iter().cloned()).collect();
    let words = t.platform_strings(&words)?;
    let (is_static, takes_words) = sort_of_main(t)?;
    class.initialize(t)?;
    let descriptor = if takes_words { "([Ljava/lang/String;)V" } else { "()V" };
    let main = class.link_method(t, None, Name::new("main"), Name::new(descriptor))?;
    let receiver = (!is_static).then(|| t.construct_class(class, "()V", &[])).transpose()?;
    let arguments: Vec<Value> =
        receiver.into_iter().chain(takes_words.then_some(words)).map(Value::from).collect();
    t.call(main, &arguments).map(drop)
}
