//! The log as a Java program sees it.

use gclab_java_tests::run_class;

use crate::{GCLAB, fixtures};

#[test]
fn the_timenanos_decorator_is_system_nano_time() {
    let ran = run_class(GCLAB, &["-XX:+UseSerialGC", "-Xlog:gc::timenanos"], fixtures(), &["NanoTimeLog"]);
    let pause =
        ran.stdout.lines().find(|line| line.contains("Pause Full")).expect("the collection is logged");
    let logged = pause[1..].split_once("ns]").unwrap().0;
    let (before, after) = ran.stdout.lines().last().unwrap().split_once(' ').unwrap();
    let times = [before, logged, after].map(|time| time.parse::<i64>().unwrap());
    assert!(times.is_sorted(), "{}", ran.stdout);
}
