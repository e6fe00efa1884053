//! `termheap convert`.

use indicatif::ProgressBar;
use runtime::{Error, Runtime, Scope, Term};
use term_codec::{etf, text};
use termheap_cli::failure::Failure;
use termheap_cli::output::Output;
use termheap_cli::terminal::input_name;

use crate::cli::{ConvertArgs, Format};
use crate::input::{Terms, read_file};
use crate::json;
use crate::progress::progress;

pub(crate) fn convert(args: &ConvertArgs) -> Result<(), Failure> {
    let mut output = Output::create(&args.output)?;
    let name = input_name(&args.file);
    pass_through(args, &name, &mut output).map_err(|failure| failure.about(&name))?;
    output.finish()
}

fn pass_through(args: &ConvertArgs, name: &str, output: &mut Output) -> Result<(), Failure> {
    let bytes = read_file(&args.file)?;
    // Terms that scroll past are progress enough.
    let progress = if output.is_terminal() { ProgressBar::hidden() } else { progress(name) };
    let process = &mut Runtime::new(args.memory.options())?.spawn()?;
    let mut terms = Terms::new(&bytes, args.from, &progress)?;
    let encoder = etf::Encoder::new().minor_version(args.minor_version);
    let mut writer = Writer { format: args.to, encoder, bytes: Vec::new(), output };

    if !args.sort {
        // Only one term is alive at a time.
        let mut number = 0;
        while let Some(root) = terms.next(process)? {
            number += 1;
            process.collect()?;
            process.enter(|scope| writer.write(scope, scope.get(&root)?, number))?;
        }
        return Ok(());
    }
    let roots = terms.rest(process)?;
    process.collect()?;
    process.enter(|scope| {
        progress.set_message("sorting");
        let mut numbered = Vec::new();
        numbered.try_reserve_exact(roots.len()).map_err(Error::from)?;
        for (root, number) in roots.iter().zip(1..) {
            numbered.push((scope.get(root)?, number));
        }
        let numbered = sorted(numbered)?;
        progress.set_message("writing");
        numbered.into_iter().try_for_each(|(term, number)| writer.write(scope, term, number))
    })
}

/// A stable merge sort. Comparing deep terms can run out of memory, which `slice::sort` cannot report.
fn sorted(mut items: Vec<(Term<'_>, usize)>) -> Result<Vec<(Term<'_>, usize)>, Error> {
    let mut merged = Vec::new();
    merged.try_reserve_exact(items.len())?;
    let mut run = 1;
    while run < items.len() {
        for pair in items.chunks(2 * run) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let ([(first, _), ..], [(second, _), ..]) = (left, right) {
                let least = if first.try_cmp(*second)?.is_le() { &mut left } else { &mut right };
                merged.extend(least.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut items, &mut merged);
        merged.clear();
        run *= 2;
    }
    Ok(items)
}

struct Writer<'a> {
    format: Format,
    encoder: etf::Encoder,
    bytes: Vec<u8>,
    output: &'a mut Output,
}

impl Writer<'_> {
    /// `number` is the term's place in the input, from 1.
    fn write<'h>(
        &mut self,
        scope: &Scope<'h>,
        term: Term<'h>,
        number: usize,
    ) -> Result<(), Failure> {
        let located = |failure: Failure| failure.about(format_args!("term {number}"));
        match self.format {
            Format::Etf => {
                self.bytes.clear();
                self.encoder
                    .encode_into(scope, term, &mut self.bytes)
                    .map_err(|error| located(error.into()))?;
                self.output.write(|out| out.write_all(&self.bytes))
            }
            Format::Json => {
                self.bytes.clear();
                json::write_line(term, &mut self.bytes).map_err(located)?;
                self.output.write(|out| out.write_all(&self.bytes))
            }
            Format::Text => {
                let line = text::display(term).map_err(|error| located(error.into()))?;
                self.output.print(format_args!("{line}\n")).map_err(located)
            }
        }
    }
}
