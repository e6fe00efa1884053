//! Writes units, and fills in targets and addresses once they are known.

use term_abi::{Word, word};

use super::opcode::Opcode;

#[derive(Clone, Copy)]
pub(super) struct Label(pub(super) usize);

/// An operand of any size.
pub(super) trait Operand {
    fn write(self, assembler: &mut Assembler);
}

/// The address of the resume point with this number.
pub(super) struct PointAt(pub(super) u32);

/// A place in the hot code or in the cold code, which follows it.
#[derive(Clone, Copy, Default)]
struct Position {
    is_cold: bool,
    unit: usize,
}

#[derive(Default)]
pub(super) struct Assembler {
    parts: [Vec<u16>; 2],
    pub(super) is_cold: bool,
    labels: Vec<Position>,
    targets: Vec<(Position, Label)>,
    points: Vec<(Position, u32)>,
    /// The last opcode and its place, unless a label has come since.
    last: Option<(Position, Opcode)>,
}

/// Writes an instruction.
macro_rules! emit {
    ($assembler:expr, $opcode:ident $(, $operand:expr)*) => {{
        $assembler.put($crate::eval::opcode::Opcode::$opcode);
        $($assembler.put($operand);)*
    }};
}
pub(super) use emit;

impl Assembler {
    pub(super) fn put(&mut self, operand: impl Operand) {
        operand.write(self);
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(Position::default());
        Label(self.labels.len() - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        (self.labels[label.0], self.last) = (self.position(), None);
    }

    pub(super) fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    fn position(&self) -> Position {
        Position { is_cold: self.is_cold, unit: self.parts[usize::from(self.is_cold)].len() }
    }

    fn index(&self, position: Position) -> usize {
        position.unit + if position.is_cold { self.parts[0].len() } else { 0 }
    }

    /// Where a label is in the [`units`](Self::units).
    pub(super) fn place(&self, label: Label) -> usize {
        self.index(self.labels[label.0])
    }

    /// The code with its targets, if they can all be reached.
    pub(super) fn units(&self) -> Option<Box<[u16]>> {
        let mut units = self.parts.concat().into_boxed_slice();
        for &(position, label) in &self.targets {
            let end = self.index(position) + 2;
            let distance = i32::try_from(self.place(label) as isize - end as isize).ok()?;
            fill(&mut units[end - 2..], &distance.to_ne_bytes());
        }
        Some(units)
    }

    pub(super) fn link(&self, units: &mut [u16], address: impl Fn(u32) -> usize) {
        for &(position, number) in &self.points {
            fill(&mut units[self.index(position)..], &address(number).to_ne_bytes());
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.parts[usize::from(self.is_cold)]
            .extend(bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)));
    }
}

fn fill(units: &mut [u16], bytes: &[u8]) {
    units
        .iter_mut()
        .zip(bytes.as_chunks().0)
        .for_each(|(unit, &pair)| *unit = u16::from_ne_bytes(pair));
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Operand for $number {
            fn write(self, assembler: &mut Assembler) {
                assembler.bytes(&self.to_ne_bytes());
            }
        }
    )*};
}
numbers!(u16, u32, i32, u64, Word);

impl Operand for Opcode {
    fn write(self, assembler: &mut Assembler) {
        let here = assembler.position();
        let last = assembler.last.filter(|last| last.0.is_cold == here.is_cold);
        let fused = last.and_then(|(position, last)| Some((position, last.fused(self)?)));
        let (position, opcode) = fused.unwrap_or_else(|| {
            assembler.put(0u16);
            (here, self)
        });
        assembler.parts[usize::from(position.is_cold)][position.unit] = opcode as u16;
        assembler.last = Some((position, opcode));
    }
}

impl Operand for Label {
    fn write(self, assembler: &mut Assembler) {
        assembler.targets.push((assembler.position(), self));
        assembler.put(0i32);
    }
}

impl Operand for PointAt {
    fn write(self, assembler: &mut Assembler) {
        assembler.points.push((assembler.position(), self.0));
        assembler.bytes(&[0; word::BYTES]);
    }
}
