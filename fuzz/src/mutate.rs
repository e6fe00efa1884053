//! Mutators that keep enough of a format for an input to get past its first checks.
//!
//! Each changes `data[..size]` to at most `max` bytes and gives the new size. At times each leaves the
//! whole input to `plain`, libFuzzer's own mutator, so no input is out of reach.

use testkit::model::Choices;

type Plain = fn(&mut [u8], usize, usize) -> usize;

fn dice(seed: u32) -> [u8; 8] {
    u64::from(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes()
}

fn pick<'a, T>(dice: &mut Choices<'_>, items: &[&'a [T]]) -> &'a [T] {
    items[usize::from(u16::from_le_bytes([dice.byte(), dice.byte()])) % items.len()]
}

/// The place of `part` in `whole`.
fn place(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

fn store(data: &mut [u8], max: usize, changed: &[u8]) -> usize {
    let size = changed.len().min(max);
    data[..size].copy_from_slice(&changed[..size]);
    size
}

/// Changes one chunk of a `.beam` file, most often the code, and puts the lengths right.
pub fn chunks(plain: Plain, data: &mut [u8], size: usize, max: usize, seed: u32) -> usize {
    let (dice, mut chunks) = (dice(seed), Vec::new());
    let (mut dice, mut rest) = (Choices(&dice), data[..size].get(12..).unwrap_or_default());
    while let Some((&[.., a, b, c, d], after)) = rest.split_first_chunk::<8>()
        && let len = u32::from_be_bytes([a, b, c, d]) as usize
        && let Some(next) = after.get(len.next_multiple_of(4)..)
    {
        chunks.push(&rest[..8 + len]);
        rest = next;
    }
    if chunks.is_empty() || dice.one_in(16) {
        return plain(data, size, max);
    }
    let code = chunks.iter().find(|chunk| chunk.starts_with(b"Code")).filter(|_| !dice.one_in(3));
    let chosen = code.copied().unwrap_or_else(|| pick(&mut dice, &chunks));
    let mut file = b"FOR1....BEAM".to_vec();
    for chunk in chunks {
        let mut body = chunk[8..].to_vec();
        if std::ptr::eq(chunk, chosen) {
            let len = body.len();
            body.resize(len + 16, 0);
            let len = plain(&mut body, len, len + 16);
            body.truncate(len);
        }
        file.extend([&chunk[..4], &(body.len() as u32).to_be_bytes(), &body].concat());
        file.resize(file.len().next_multiple_of(4), 0);
    }
    let len = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&len.to_be_bytes());
    store(data, max, &file)
}

/// Copies a word over another that starts alike, or copies or removes a line.
pub fn words(plain: Plain, data: &mut [u8], size: usize, max: usize, seed: u32) -> usize {
    let (text, dice) = (&data[..size], dice(seed));
    let mut dice = Choices(&dice);
    let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let (old, new) = match dice.below(8) {
        _ if words.is_empty() => return plain(data, size, max),
        0 => (pick(&mut dice, &lines), &[][..]),
        1 => (&pick(&mut dice, &lines)[..0], pick(&mut dice, &lines)),
        2 | 3 => {
            let old = pick(&mut dice, &words);
            // Numbers, names, and each letter that is followed by a number.
            let sort =
                |word: &[u8]| (word[word.len() - 1].is_ascii_digit()).then_some(word[0].max(b'9'));
            words.retain(|word| sort(word) == sort(old));
            (old, pick(&mut dice, &words))
        }
        _ => return plain(data, size, max),
    };
    let start = place(text, old);
    let changed = [&text[..start], new, &text[start + old.len()..]].concat();
    store(data, max, &changed)
}
