//! The tutorials' pages show the code of their crates, and that code stays short.

macro_rules! docs {
    ($($path:literal),*) => { [$(include_str!(concat!("../../../../docs/", $path))),*].concat() };
}

fn assert_quotes(page: &str, sources: &str, at_least: usize) {
    let unindented = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let quotes: Vec<_> =
        page.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(quotes.len() >= at_least);
    for quote in quotes {
        assert!(
            unindented(sources).contains(&unindented(quote)),
            "the crates do not have this code:\n{quote}"
        );
    }
}

#[test]
fn the_first_page_quotes_a_semispace_collector_of_at_most_120_lines() {
    let semispace = docs!("tutorial/semispace/src/lib.rs", "tutorial/semispace/src/main.rs");
    let others = docs!(
        "tutorial/semispace/build.rs",
        "tutorial/semispace/tests/check.rs",
        "tutorial/generational/src/lib.rs"
    );
    assert!(semispace.lines().count() <= 120);
    assert_quotes(&docs!("writing-a-collector.md"), &(semispace + &others), 10);
}

#[test]
fn the_second_page_quotes_a_concurrent_collector_of_at_most_300_lines() {
    let baker =
        docs!("tutorial/baker/src/lib.rs", "tutorial/baker/src/space.rs", "tutorial/baker/src/main.rs");
    assert!(baker.lines().count() <= 300);
    assert_quotes(&docs!("concurrent-collectors.md"), &baker, 5);
}
