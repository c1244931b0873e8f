//! The collector against the model heap.

#[test]
fn passes_the_checker() {
    let report = gclab_check::Check::new(baker::spec()).cases(300).run().unwrap();
    assert!(report.reached.count("concurrent cycles") > 1000);
}
