#[test]
fn fills_lines() {
    assert_eq!(wrap::wrap("to be or not", 5).0, ["to be", "or", "not"]);
}
