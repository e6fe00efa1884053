//! What a file holds, and what to say of one that holds no terms.

use clap::ValueEnum;
use serde::de::IgnoredAny;
use term_codec::etf;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum InputFormat {
    Etf,
    Text,
    Packet2,
    Packet4,
    Json,
}

impl InputFormat {
    pub(crate) fn of(bytes: &[u8]) -> InputFormat {
        if bytes.first() == Some(&etf::VERSION) { InputFormat::Etf } else { InputFormat::Text }
    }

    /// Its name after `--from`, and for people.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            InputFormat::Etf => ("etf", "External Term Format"),
            InputFormat::Text => ("text", "term text"),
            InputFormat::Packet2 => ("packet2", "External Term Format with 2-byte lengths"),
            InputFormat::Packet4 => ("packet4", "External Term Format with 4-byte lengths"),
            InputFormat::Json => ("json", "JSON"),
        }
    }
}

/// Why a file whose first term could not be read as text is no text at all, if it is not.
pub(crate) fn foreign(bytes: &[u8], as_text: &str) -> Option<String> {
    let start = &bytes[..bytes.len().min(1024)];
    let has_controls = start.iter().any(|byte| matches!(byte, ..b'\t' | 0x0e..0x1b));
    let has_syntax = bytes.iter().any(|byte| b".{[<#%'\"(".contains(byte));
    let hint = match start {
        // UTF-16 is text, and its reader says what to do.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return None,
        [b'F', b'O', b'R', b'1', _, _, _, _, b'B', b'E', b'A', b'M', ..] => ": it is a .beam file",
        [0x1f, 0x8b, 8, ..] => ": it is a gzip file, so unpack it first",
        [1, 2, 3, 4, b'c', b'X', b'M', ..] => {
            ": it is a file of disk_log, which ets:tab2file uses too"
        }
        [_, _, _, _, 0, 0xab, 0xcd, 0xef, ..] => ": it is a file of dets",
        _ if has_controls => {
            "; for terms that each follow their length, use --from packet2 or packet4"
        }
        _ if is_json_object(bytes) => ": it is JSON, so use --from json",
        _ if has_syntax => return None,
        _ if bytes.is_ascii() => &format!(" ({as_text})"),
        _ => "",
    };
    Some(format!("the file is neither ETF, which starts with byte 131, nor term text{hint}"))
}

/// Whether the file starts with a JSON value that has a key, which no term text has.
fn is_json_object(bytes: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    matches!(values.next(), Some(Ok(_)))
        && bytes[..values.byte_offset()].windows(2).any(|pair| pair == b"\":")
}
