//! What the reader finds in the JDK's own classes and in the samples.

use gclab_classfile::{ClassFile, Constant, HandleKind, Method, Trust};

use crate::jdk::{self, JAVA_BASE};

fn class(name: &str) -> ClassFile<'static> {
    let mut classes = JAVA_BASE.iter().map(|bytes| ClassFile::parse(bytes, Trust::Jdk).unwrap());
    classes.find(|class| class.name == name).unwrap()
}

fn method<'c, 'a>(class: &'c ClassFile<'a>, name: &str) -> &'c Method<'a> {
    class.methods.iter().find(|method| method.name == name).unwrap()
}

#[test]
fn java_base_passes_the_format_checks_and_decodes() {
    assert!(JAVA_BASE.len() > 6000);
    for bytes in JAVA_BASE.iter() {
        let class = ClassFile::parse(bytes, Trust::Untrusted).unwrap();
        for code in class.methods.iter().filter_map(|method| method.code.as_ref()) {
            assert_eq!(code.instructions().find_map(Result::err), None, "{}", class.name);
        }
    }
}

#[test]
fn members_and_constants() {
    let long = class("java/lang/Long");
    assert_eq!(long.super_name.unwrap(), "java/lang/Number");
    assert_eq!(long.interfaces[0], "java/lang/Comparable");
    assert_eq!(long.source_file.unwrap(), "Long.java");
    assert_eq!(long.flags.bits(), 0x31);
    let minimum = long.fields.iter().find(|field| field.name == "MIN_VALUE").unwrap();
    assert_eq!(long.pool.get(minimum.constant_value.unwrap()), Some(Constant::Long(i64::MIN)));
    let thrown = method(&long, "decode").exceptions.get(0).unwrap();
    assert_eq!(long.pool.class_name(thrown).unwrap(), "java/lang/NumberFormatException");
    let cache = class("java/lang/Long$LongCache");
    assert_eq!(cache.pool.class_name(cache.nest_host.unwrap()), Some(long.name));
    assert!(long.nest_members.iter().any(|member| long.pool.class_name(member) == Some(cache.name)));
}

#[test]
fn an_annotation_is_found_behind_one_with_elements() {
    let class = class("java/lang/Class");
    let annotations = method(&class, "newInstance").annotations;
    assert!(annotations.contains(&class.pool, "Ljdk/internal/reflect/CallerSensitive;"));
    assert!(annotations.contains(&class.pool, "Ljava/lang/Deprecated;"));
    assert!(!annotations.contains(&class.pool, "Ljdk/internal/vm/annotation/Hidden;"));
}

#[test]
fn records_call_sites_and_debugging_tables() {
    let files = jdk::samples(17);
    let classes: Vec<_> =
        files.iter().map(|bytes| ClassFile::parse(bytes, Trust::Untrusted).unwrap()).collect();
    let named = |name: &str| classes.iter().find(|class| class.name == name).unwrap();
    let (tree, leaf) = (named("java17/Tree"), named("java17/Tree$Leaf"));
    assert_eq!(
        tree.pool.class_name(tree.permitted_subclasses.as_ref().unwrap().get(0).unwrap()),
        Some(leaf.name)
    );
    let weight = &leaf.record.as_ref().unwrap()[1];
    assert!(weight.name == "weight" && weight.annotations.contains(&leaf.pool, "Ljava17/Tree$Unit;"));
    let concatenation = tree.pool.get(tree.bootstrap_methods[0].handle);
    assert!(matches!(concatenation, Some(Constant::MethodHandle(HandleKind::InvokeStatic, _))));

    let describe = method(tree, "describe");
    let parameter = describe.parameters.as_ref().unwrap().get(0).unwrap();
    assert_eq!(tree.pool.utf8(parameter.name).unwrap(), "depth");
    let code = describe.code.as_ref().unwrap();
    assert_eq!(code.local_name(&tree.pool, 1, 0).unwrap(), "depth");
    assert_eq!(code.local_name(&tree.pool, 2, 0), None);
    let source: Vec<_> = include_str!("../java/java17/Tree.java").lines().collect();
    let text_at = |bci| source[usize::from(code.line_at(bci).unwrap()) - 1];
    assert!(text_at(1).contains("instanceof Leaf"));
    assert!(text_at(code.handlers.get(0).unwrap().target).contains("catch"));
}
