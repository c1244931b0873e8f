//! Throwing and inspecting exceptions from C.

use super::environment::Status;
use super::{Env, Object, Text};
use crate::stderr::tell;
use crate::thread::Thread;

/// Ends the process, because native code has failed or has broken a rule of JNI.
pub fn misuse(t: &Thread, problem: &str) -> ! {
    tell!("FATAL ERROR in native method: {problem}");
    t.stack.activations().for_each(|frame| tell!("\tat {}.{}", frame.method.class, frame.method.name));
    std::process::abort()
}

pub extern "C" fn fatal_error(env: Env, message: Text) {
    env.enter(|t| misuse(t, &message.name_or_empty().to_string()));
}

pub extern "C" fn throw(env: Env, exception: Object) -> i32 {
    env.run(|t| {
        let exception = exception.non_null(t)?;
        t.throw_object(exception);
        Ok(Status::OK)
    })
}

pub extern "C" fn throw_new(env: Env, class: Object, message: Text) -> i32 {
    env.run(|t| {
        let class = class.class(t)?;
        let exception = match message.name().map(|message| t.new_string_from_name(message)).transpose()? {
            Some(message) => t.construct_class(class, "(Ljava/lang/String;)V", &[message.into()])?,
            None => t.construct_class(class, "()V", &[])?,
        };
        t.throw_object(exception);
        Ok(Status::OK)
    })
}

pub extern "C" fn occurred(env: Env) -> Object {
    env.enter(|t| Object::local(t, t.stack.exception.get()))
}

pub extern "C" fn check(env: Env) -> bool {
    env.enter(|t| t.check_pending().is_err())
}

pub extern "C" fn clear(env: Env) {
    env.enter(|t| t.stack.exception.set(None));
}

pub extern "C" fn describe(env: Env) {
    env.enter(|t| {
        t.scope(|t| {
            if t.check_pending().is_err() {
                let exception = t.catch();
                crate::stderr::write(format_args!("Exception in thread \"{}\" ", t.name()));
                if t.call_virtual(exception, "printStackTrace", "()V", &[]).is_err() {
                    tell!(". Uncaught exception of type {}.", t.class_of(t.catch()));
                }
            }
        });
    });
}
