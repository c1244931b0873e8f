//! The function table, in the order of `jni.h`.

use std::sync::LazyLock;

use super::abi::VaList;
use super::{
    Buffer, arrays, calls, classes, critical, exceptions, fields, invocation, linking, references, strings,
};

/// The types that a field, and a method's result, can have; and an array's elements, but for references.
const FIELD_TYPES: usize = 9;
const RESULT_TYPES: usize = 10;
const PRIMITIVE_TYPES: usize = 8;

/// The addresses of functions, as a `Vec`.
macro_rules! addresses {
    ($($function:expr),* $(,)?) => {
        Vec::from([$(($function as *const ()).expose_provenance()),*])
    };
}
pub(crate) use addresses;

/// A call's three forms: variadic, with a `va_list`, and with an array.
macro_rules! forms {
    ($variadic:ident, $function:ident) => {
        addresses![calls::$variadic, calls::$function::<&mut VaList>, calls::$function::<Buffer<u64>>]
    };
}

pub static FUNCTIONS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let field_access =
        [addresses![fields::get].repeat(FIELD_TYPES), addresses![fields::set].repeat(FIELD_TYPES)].concat();
    [
        vec![0; 4],
        addresses![
            invocation::version,
            classes::define_class,
            classes::find_class,
            classes::from_reflected_method,
            classes::from_reflected_field,
            classes::to_reflected_method,
            classes::superclass,
            classes::is_assignable_from,
            classes::to_reflected_field,
            exceptions::throw,
            exceptions::throw_new,
            exceptions::occurred,
            exceptions::describe,
            exceptions::clear,
            exceptions::fatal_error,
            references::push_local_frame,
            references::pop_local_frame,
            references::new_global,
            references::delete_global,
            references::delete_local,
            references::is_same_object,
            references::new_local,
            references::ensure_local_capacity,
            calls::allocate_object,
        ],
        forms!(new_object_variadic, new_object),
        addresses![classes::object_class, classes::is_instance_of, classes::method_id::<false>],
        forms!(call_virtual_variadic, call_virtual).repeat(RESULT_TYPES),
        forms!(call_nonvirtual_variadic, call_nonvirtual).repeat(RESULT_TYPES),
        addresses![classes::field_id::<false>],
        field_access.clone(),
        addresses![classes::method_id::<true>],
        forms!(call_static_variadic, call_static).repeat(RESULT_TYPES),
        addresses![classes::field_id::<true>],
        field_access,
        addresses![strings::new, strings::length, strings::chars, strings::release],
        addresses![strings::new_utf, strings::utf_length, strings::utf_chars, strings::release],
        addresses![arrays::length, arrays::new_of_objects, arrays::get_element, arrays::set_element],
        addresses![
            arrays::new_primitive::<0>,
            arrays::new_primitive::<1>,
            arrays::new_primitive::<2>,
            arrays::new_primitive::<3>,
            arrays::new_primitive::<4>,
            arrays::new_primitive::<5>,
            arrays::new_primitive::<6>,
            arrays::new_primitive::<7>,
        ],
        addresses![arrays::get_elements].repeat(PRIMITIVE_TYPES),
        addresses![arrays::release_elements].repeat(PRIMITIVE_TYPES),
        addresses![arrays::get_region].repeat(PRIMITIVE_TYPES),
        addresses![arrays::set_region].repeat(PRIMITIVE_TYPES),
        addresses![
            linking::register_natives,
            linking::unregister_natives,
            classes::monitor_enter,
            classes::monitor_exit,
            invocation::get_java_vm,
            strings::get_region,
            strings::get_utf_region,
            critical::get,
            critical::release,
            strings::chars,
            strings::release,
            references::new_weak,
            references::delete_global,
            exceptions::check,
            arrays::new_direct_buffer,
            arrays::direct_buffer_address,
            arrays::direct_buffer_capacity,
            references::reference_type,
            classes::module,
            classes::is_virtual_thread,
            strings::utf_length_as_long,
        ],
    ]
    .concat()
});
