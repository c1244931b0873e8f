//! The functions of `Math` that the machine computes itself, the same way for interpreted and compiled code.
//!
//! Java lets them be off by an ulp, but programs print checksums of them. Ours are correctly rounded. That makes
//! them the same on every machine, and as near to HotSpot's as they can be without sharing its rare misroundings.

use super::Builtins;
use crate::thread::Thread;

fn pow(x: f64, y: f64) -> f64 {
    if y == 2.0 {
        // The compiler makes the same product of a constant exponent.
        x * x
    } else if y.is_nan() || x.abs() == 1.0 && y.is_infinite() {
        // C makes these 1 if `x` is.
        f64::NAN
    } else {
        pxfm::f_pow(x, y)
    }
}

macro_rules! functions {
    ($($name:ident($($argument:ident),*) = $function:path;)*) => {
        /// The [helper](gclab_jit::Helper) that compiled code calls for the method of `Math` with this name.
        pub fn helper(name: &[u8]) -> Option<*const ()> {
            $(if name == stringify!($name).as_bytes() {
                extern "C" fn on_bits(_: &mut Thread, $($argument: u64),*) -> u64 {
                    $function($(f64::from_bits($argument)),*).to_bits()
                }
                return Some(on_bits as *const ());
            })*
            None
        }

        fn register_rounded(table: &mut Builtins) {
            let class = table.class("java/lang/Math");
            $(class.add(concat!(stringify!($name), "(D"), |_: &mut Thread, $($argument: f64),*| $function($($argument),*));)*
        }
    };
}

// These are the functions that HotSpot does not leave to `StrictMath`.
functions! {
    sin(x) = pxfm::f_sin;
    cos(x) = pxfm::f_cos;
    tan(x) = pxfm::f_tan;
    exp(x) = pxfm::f_exp;
    log(x) = pxfm::f_log;
    log10(x) = pxfm::f_log10;
    pow(x, y) = pow;
}

pub(super) fn register(table: &mut Builtins) {
    register_rounded(table);
    for math in ["java/lang/Math", "java/lang/StrictMath"] {
        table.class(math).add("sqrt", |_: &mut Thread, x: f64| x.sqrt());
    }
    table
        .class("java/lang/Math")
        .add("fma(DDD)", |_: &mut Thread, x: f64, y: f64, z: f64| x.mul_add(y, z))
        .add("fma(FFF)", |_: &mut Thread, x: f32, y: f32, z: f32| x.mul_add(y, z));
}
