//! The test collectors against the model heap, which reaches the same mechanisms through the Mutator API.

use gclab_check::Check;
use gclab_java_tests::test_collectors;

#[test]
fn the_test_collectors_pass_the_checker() {
    let cases = if gclab_java_tests::is_full_matrix() { 2000 } else { 60 };
    for spec in test_collectors::collecting() {
        let name = spec.name;
        Check::new(spec).cases(cases).run().unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
}
