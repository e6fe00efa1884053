//! Splits a line of the text form into words.

/// Whether a character may stand in a name with no quotes.
pub(super) fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// The rest of a line. Commas are like spaces, and `;` starts a comment.
pub(super) struct Words<'t>(pub(super) &'t str);

impl<'t> Words<'t> {
    pub(super) fn peek(&self) -> Option<&'t str> {
        Words(self.0).next()
    }

    pub(super) fn eat(&mut self, word: &str) -> bool {
        self.peek() == Some(word) && self.next().is_some()
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<(), String> {
        if self.eat(word) { Ok(()) } else { Err(format!("expected {word:?}")) }
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Result<T, String> {
        self.next()
            .and_then(|word| word.parse().ok())
            .ok_or_else(|| "expected a number in range".into())
    }

    /// `@name/arity`.
    pub(super) fn function(&mut self) -> Result<(String, u8), String> {
        self.expect("@")?;
        let word = self.next().unwrap_or_default();
        let name = match word.strip_prefix('"') {
            Some(quoted) => {
                quoted.strip_suffix('"').and_then(unescape).ok_or("the name is badly quoted")?
            }
            None => word.into(),
        };
        self.expect("/")?;
        Ok((name, self.number()?))
    }
}

impl<'t> Iterator for Words<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let rest = self.0.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let len = match rest.chars().next().filter(|&first| first != ';')? {
            quote @ ('`' | '"') => rest[1..].find(quote).map_or(rest.len(), |end| end + 2),
            first if is_plain(first) => rest.find(|c| !is_plain(c)).unwrap_or(rest.len()),
            first => first.len_utf8(),
        };
        self.0 = &rest[len..];
        Some(&rest[..len])
    }
}

/// Undoes `char::escape_debug`.
fn unescape(mut text: &str) -> Option<String> {
    let mut name = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        let (character, rest) = match after.split_at_checked(1)? {
            ("u", rest) => {
                let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest)
            }
            (letter, rest) => (b"\n\r\t\0\\'"["nrt0\\'".find(letter)?].into(), rest),
        };
        name.push_str(before);
        name.push(character);
        text = rest;
    }
    Some(name + text)
}
