//! The invocation interface, through which a native thread becomes a Java thread.

use std::sync::LazyLock;

use jni_sys::{JNI_EDETACHED, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK};

use super::table::addresses;
use super::{Buffer, Env, Object, Text};
use crate::platform;
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

static FUNCTIONS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let functions =
        addresses![destroy, attach_current::<false>, detach_current, get_env, attach_current::<true>];
    [&[0; 3][..], &functions].concat()
});

/// The `JavaVM`, which is a pointer to its function table.
static MACHINE: LazyLock<&usize> = LazyLock::new(|| &FUNCTIONS[0]);
type Machine = &'static &'static usize;

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct Attachment {
    version: i32,
    name: Text,
    group: Object,
}

pub extern "C" fn version(_: Env) -> i32 {
    vm().release().jni_version
}

pub fn is_supported_version(version: i32) -> bool {
    use jni_sys::*;
    [
        JNI_VERSION_1_1,
        JNI_VERSION_1_2,
        JNI_VERSION_1_4,
        JNI_VERSION_1_6,
        JNI_VERSION_1_8,
        JNI_VERSION_9,
        JNI_VERSION_10,
        JNI_VERSION_19,
        JNI_VERSION_20,
        JNI_VERSION_21,
        JNI_VERSION_24,
    ]
    .contains(&version)
        && version <= vm().release().jni_version
}

pub extern "C" fn get_java_vm(_: Env, into: Buffer<Machine>) -> i32 {
    into.set(&MACHINE);
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(into: Buffer<Machine>, room: i32, count: Buffer<i32>) -> i32 {
    if room > 0 {
        into.set(&MACHINE);
    }
    count.set(1);
    JNI_OK
}

/// Makes the calling thread a Java thread, in the group that `group` picks given the main one. It fails for
/// want of memory.
fn attach(
    name: Option<&str>,
    daemon: bool,
    group: impl FnOnce(&mut Thread, Ref) -> Result<Ref>,
) -> Option<Box<Thread>> {
    let mut t = Thread::attach(vm().config.stack_bytes, platform::native_stack_room()?).ok()?;
    let adopted = t.scope(|t| {
        let group = group(t, t.main_thread_group())?;
        t.adopt_as_java_thread(group, name, daemon)
    });
    if adopted.is_err() && t.stack.object.get().is_some() {
        t.stack.exception.set(None);
        t.end(Ok(()));
    }
    adopted.ok().map(|()| t)
}

/// Makes the calling thread one of the machine's own daemons.
pub fn attach_service(name: &str) -> Option<Box<Thread>> {
    attach(Some(name), true, |t, main| {
        Ok(t.call_virtual(main, "getParent", "()Ljava/lang/ThreadGroup;", &[])?.object().unwrap_or(main))
    })
}

extern "C" fn attach_current<const DAEMON: bool>(
    _: Machine,
    into: Buffer<Option<Env>>,
    how: Option<&Attachment>,
) -> i32 {
    let how = how.filter(|how| is_supported_version(how.version));
    let env = Env::current().or_else(|| {
        let name = how.and_then(|how| how.name.name()).map(ToString::to_string);
        let mut t = attach(name.as_deref(), DAEMON, |t, main| {
            Ok(how.and_then(|how| how.group.get(t)).unwrap_or(main))
        })?;
        t.jni.attached = true;
        // SAFETY: the box is leaked, so the `Env` is the only way to the thread.
        Some(unsafe { Env::lend(Box::leak(t)) })
    });
    into.set(env);
    if env.is_some() { JNI_OK } else { JNI_ENOMEM }
}

extern "C" fn detach_current(_: Machine) -> i32 {
    let Some(env) = Env::current() else { return JNI_OK };
    if !env.enter(|t| t.jni.attached && t.stack.activations().next().is_none()) {
        return JNI_ERR;
    }
    // SAFETY: `attach_current` leaked the box and lent it, and with no Java frames nothing else refers to it.
    let mut t = unsafe { Box::from_raw(env.take_back()) };
    let outcome = t.check_pending();
    t.end(outcome);
    JNI_OK
}

extern "C" fn get_env(_: Machine, into: Buffer<Option<Env>>, version: i32) -> i32 {
    into.set(Env::current().filter(|_| is_supported_version(version)));
    match Env::current() {
        None => JNI_EDETACHED,
        Some(_) if is_supported_version(version) => JNI_OK,
        Some(_) => JNI_EVERSION,
    }
}

/// The launcher made the machine, and only it may end it.
extern "C" fn destroy(_: Machine) -> i32 {
    JNI_ERR
}
