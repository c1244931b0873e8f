//! What the libraries ask about the process and the machine.

use crate::jni::{Env, Object};
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

fn strings<'a>(t: &mut Thread, texts: impl IntoIterator<Item = &'a String>) -> Result<Ref> {
    let texts: Vec<_> = texts.into_iter().collect();
    t.new_array_from(vm().basics.string, texts, |t, text| t.new_string(text).map(Some))
}

/// The system properties, as keys and values in turn.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetProperties(env: Env) -> Object {
    env.run(|t| strings(t, vm().config.properties.iter().flat_map(|(key, value)| [key, value])))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetVmArguments(env: Env) -> Object {
    env.run(|t| strings(t, &vm().config.arguments))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetTemporaryDirectory(env: Env) -> Object {
    env.run(|t| t.new_string("/tmp"))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    gclab_core::platform::processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    crate::natives::nano_time()
}

/// Whether the class library should read the limits of the process's control group.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    true
}

/// Whether a control group limits the process.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    gclab_core::platform::is_limited_by_control_group()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}
