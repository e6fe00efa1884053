//! Reads just enough x86 and Arm assembly to find a load after a call.

use anyhow::{Result, ensure};

/// The load from `offset` that follows the first call of the safepoint, provided that one follows
/// every call of it before control can go elsewhere.
pub(super) fn reload(code: &str, offset: usize) -> Result<Option<String>> {
    let lines: Vec<Vec<&str>> =
        code.lines().map(|line| line.split_whitespace().collect()).collect();
    let calls = (0..lines.len()).filter(|&index| calls_safepoint(&lines[index]));
    let load_after = |call: usize| {
        let mut straight = lines[call + 1..].iter().take_while(|line| !jumps(line));
        straight.find(|line| loads(line, offset)).map(|line| line.join(" "))
    };
    let found: Vec<_> = calls.map(load_after).collect();
    ensure!(!found.is_empty(), "the safepoint is never called\n{code}");
    Ok(found.into_iter().reduce(|first, other| other.and(first)).flatten())
}

fn calls_safepoint(line: &[&str]) -> bool {
    matches!(line, [_, callee, ..] if jumps(line) && callee.contains("safepoint"))
}

fn jumps(line: &[&str]) -> bool {
    // Any Arm mnemonic in `b` counts, which can only make the check stricter.
    let starts = ["j", "call", "ret", "b", "cb", "tb"];
    line.first().is_some_and(|mnemonic| starts.iter().any(|start| mnemonic.starts_with(start)))
}

fn loads(line: &[&str], offset: usize) -> bool {
    match line {
        ["movl" | "movq", source, ..] => source.starts_with(&format!("{offset}(%")),
        ["ldr", _, _, displacement, ..] => *displacement == format!("#{offset}]"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::reload;

    #[test]
    fn finds_the_load_in_either_syntax() {
        let x86 = "\tcallq\tsafepoint@PLT\n\tmovq\t32(%rbx), %rax\n\tmovq\t408(%rax), %r15";
        assert_eq!(reload(x86, 408).unwrap().unwrap(), "movq 408(%rax), %r15");
        let arm = "\tbl\tsafepoint\n\tldr\tr6, [r0, #204]";
        assert_eq!(reload(arm, 204).unwrap().unwrap(), "ldr r6, [r0, #204]");
    }

    #[test]
    fn nothing_else_counts_as_the_load() {
        for code in [
            "movq 408(%rax), %r15\ncallq safepoint",
            "callq safepoint\nmovq %r15, 408(%rax)",
            "callq safepoint\nmovq 1408(%rax), %r15",
            "callq safepoint\njmp .L1\nmovq 408(%rax), %r15",
            "bl safepoint\nstr x1, [x0, #408]",
            "bl safepoint\nldr x1, [x0, #408]\nbl safepoint\nret",
        ] {
            assert_eq!(reload(code, 408).unwrap(), None, "{code}");
        }
        assert!(reload("movq 408(%rax), %r15", 408).is_err());
    }
}
