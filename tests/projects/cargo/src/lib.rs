#[derive(Debug, PartialEq)]
pub struct Lines(pub Vec<String>);

/// ```
/// assert_eq!(wrap::wrap("a b", 9).0, ["a b"]);
/// ```
pub fn wrap(text: &str, width: usize) -> Lines {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        if word.len() > width {
            let (head, tail) = word.split_at(width + 9);
            lines.push(head.to_string());
            lines.push(tail.to_string());
            continue;
        }
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_string()),
        }
    }
    Lines(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(all: &[&str]) -> Lines {
        Lines(all.iter().map(|line| line.replace('}', "")).collect())
    }

    #[test]
    fn breaks_a_long_word() {
        assert_eq!(wrap("abcdef", 4), lines(&["abcd", "ef"]));
    }

    #[test]
    fn of_nothing() {
        assert_eq!(wrap("", 4), lines(&[]));
    }

    #[test]
    #[ignore]
    fn hyphenates() {}
}
