//! A C compiler compares the two headers. One program prints every number of the release's header and
//! declares each of its functions again, and must compile and print the same with either.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use super::Places;

const INCLUDE: &str = "crates/runtime-c/include";
/// The library owns it, and may append to it.
const GROWS: &str = "th_frame_state";

pub(super) fn check(sh: &Shell, places: &Places) -> Result<()> {
    let released = places.release.join(INCLUDE);
    let source = places.scratch.join("numbers.c");
    sh.write_file(&source, program(&sh.read_file(released.join("termheap.h"))?)?)?;
    let print = |include: &Path| {
        let program = places.scratch.join("numbers");
        cmd!(sh, "cc -std=c11 -Werror -I {include} {source} -o {program}").quiet().run()?;
        sh.cmd(program).read()
    };
    let (then, now) = (print(&released)?, print(Path::new(INCLUDE))?);
    match then.lines().zip(now.lines()).find(|(then, now)| then != now) {
        Some((then, now)) => bail!("the release has {then}, and today's header {now}"),
        None => Ok(()),
    }
}

fn program(header: &str) -> Result<String> {
    let mut text = String::from(
        "#include <stdio.h>\n#include \"termheap.h\"\n\
         #define SHOW(number) printf(\"%s = %lld\\n\", #number, (long long)(number));\n\
         int main(void) {\n",
    );
    // The functions come last, and a declaration may take several lines.
    let (types, functions) = header.split_once("extern \"C\" {").unwrap_or((header, ""));
    for number in numbers(types) {
        writeln!(text, "SHOW({number})")?;
    }
    let code: String = functions.lines().filter(|line| !line.starts_with(['/', '#'])).collect();
    for declaration in code.split(';') {
        if let Some((name, _)) = declaration.split_once('(') {
            // The first fails if the function has gone, and the second if its type has changed.
            writeln!(text, "(void)sizeof &{};\n{declaration};", last_word(name))?;
        }
    }
    Ok(text + "}\n")
}

/// An expression for each constant, and for the size of each struct and the place of each field.
fn numbers(types: &str) -> Vec<String> {
    let (mut numbers, mut inside) = (Vec::new(), None);
    for line in types.lines().map(str::trim) {
        match (inside, &line.split(' ').collect::<Vec<_>>()[..]) {
            (_, ["//", ..]) => {}
            (_, ["#define", name, _, ..] | [name, "=", _]) if !name.contains('(') => {
                numbers.push((*name).to_owned());
            }
            (_, &["typedef", "struct", name, "{"]) => {
                numbers.extend((name != GROWS).then(|| format!("sizeof({name})")));
                inside = Some(name);
            }
            (Some(_), ["}", ..]) => inside = None,
            (Some(name), _) => {
                let field = last_word(line.split([';', '[']).next().unwrap_or(line));
                if field != "reserved" {
                    numbers.push(format!("offsetof({name}, {field})"));
                    numbers.push(format!("sizeof(({name} *)0)->{field}"));
                }
            }
            _ => {}
        }
    }
    numbers
}

fn last_word(text: &str) -> &str {
    text.rsplit([' ', '*']).next().unwrap_or(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn constants_and_fields_are_numbers_but_macros_and_reserved_words_are_not() {
        let header = "#define GUARD\n#define A (1 << 2)\n#define F(x) x\n  B = 2,\n\
                      typedef struct s {\n  // Why.\n  const int *p;\n  size_t reserved[8];\n} s;";
        let expected = ["A", "B", "sizeof(s)", "offsetof(s, p)", "sizeof((s *)0)->p"];
        assert_eq!(super::numbers(header), expected);
    }
}
