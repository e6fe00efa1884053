//! Files that are cut, damaged or saved otherwise.

use term_inspect::{Analysis, Error};

use crate::support::{file_of, process_with, runtime};

fn sample() -> String {
    let mut process = process_with(&runtime(), |s| {
        s.dictionary().put(s.atom("é\"\n"), (s.binary(&[0; 5000]), [1, 2])).map(drop)
    });
    file_of(&mut [&mut process], Default::default())
}

#[test]
fn a_file_that_is_cut_anywhere_is_called_so() {
    let file = sample();
    for end in 0..file.trim_end().len() {
        assert!(matches!(Analysis::read(&file.as_bytes()[..end]), Err(Error::Cut)), "{end}");
    }
}

#[test]
fn a_mark_and_other_line_ends_change_nothing() {
    let (file, read) =
        (sample(), |file: &str| Analysis::read(file.as_bytes()).unwrap().largest(9).unwrap());
    assert_eq!(read(&format!("\u{feff}{}\r\n", file.replace('\n', "\r\n"))), read(&file));
    assert_eq!(read(&file)[0].path[2], "key 'é\"\\n'");
}

#[test]
fn each_fault_is_named() {
    let file = |nodes: &str, edges: &str, counts: [u64; 2]| {
        let (sample, [node_count, edge_count]) = (sample(), counts);
        let meta = &sample[..sample.find("\"node_count\"").unwrap()];
        let counts = format!(r#""node_count":{node_count},"edge_count":{edge_count}}}"#);
        format!(r#"{meta}{counts},"nodes":[{nodes}],"edges":[{edges}],"strings":["a"]}}"#)
            .into_bytes()
    };
    assert!(Analysis::read(&file("9,0,1,0,1", "2,0,0", [1, 1])[..]).is_ok());
    for (bytes, cause) in [
        (b"[1]".to_vec(), "expected a JSON object"),
        (b"{}".to_vec(), "no nodes"),
        (b"\x83h\x02".to_vec(), "line 1 column 1"),
        (b"\x1f\x8b\x08".to_vec(), "gzip"),
        (b"\xff\xfe{\0".to_vec(), "UTF-16"),
        (br#"{"nodes":[1]}"#.to_vec(), "no header lists `name`"),
        ((sample() + "{}").into_bytes(), "trailing characters"),
        (file("9,0,1,0", "", [1, 0]), "not whole"),
        (file("9,0,1,-1,0", "", [1, 0]), "-1"),
        (file("9,0,1,0,0", "", [u64::MAX, 0]), "another number of nodes"),
        (file("9,0,1,0,1", "2,0,0", [1, 2]), "header has another number of edges"),
        (file("9,0,1,0,2", "2,0,0", [1, 1]), "nodes have another number of edges"),
        (file("9,0,1,0,4294967296", "", [1, 0]), "2^32"),
        (file("9,1,1,0,0", "", [1, 0]), "not among the strings"),
        (file("9,0,1,0,1", "2,1,0", [1, 1]), "not among the strings"),
        (file("9,0,1,0,1", "7,0,0", [1, 1]), "type"),
        (file("9,0,1,0,1", "2,0,1", [1, 1]), "middle of a node"),
        (file("9,0,1,0,1", "2,0,5", [1, 1]), "leads to no node"),
    ] {
        let error = Analysis::read(&bytes[..]).unwrap_err();
        assert!(matches!(&error, Error::Malformed(why) if why.contains(cause)), "{cause}: {error}");
    }
}

#[test]
fn any_changed_digits_give_an_error_or_findings() {
    fn survives(changes: Vec<(u16, u8)>) {
        let mut file = sample().into_bytes();
        let digits: Vec<_> = (0..file.len()).filter(|&at| file[at].is_ascii_digit()).collect();
        for (at, digit) in changes {
            file[digits[usize::from(at) % digits.len()]] = b'0' + digit % 10;
        }
        if let Ok(analysis) = Analysis::read(&file[..]) {
            let findings = analysis.largest(100).unwrap();
            assert!(findings.is_sorted_by(|a, b| a.retained_bytes >= b.retained_bytes));
            assert!(findings.iter().all(|found| found.retained_bytes <= analysis.total_bytes()));
            assert_eq!(analysis.grown_since(&analysis, 100).unwrap(), []);
        }
    }
    testkit::check(500, 4, survives as fn(_));
}
