//! Random operations against a vector of rows, with a traversal going on among them.

use runtime::{Result, RuntimeOptions, Scope, Term};
use term_table::{CounterUpdate, Table, TableKind, TableOptions};

use crate::{KINDS, table_with};

/// Rows are `{Count, Key, Tag}`, in the order of their insertion.
struct Model<'h> {
    kind: TableKind,
    rows: Vec<[Term<'h>; 3]>,
}

/// Some keys are equal by value and not exactly, and some hold large binaries.
fn key<'h>(scope: &Scope<'h>, number: u8) -> Result<Term<'h>> {
    let value = number / 6 % 12;
    match number % 6 {
        0 => scope.term(value),
        1 => scope.term(f64::from(value)),
        2 => scope.term((value, [1.0])),
        3 => scope.term((f64::from(value), [1])),
        4 => scope.term(i128::from(i64::MIN) + i128::from(value) - 2),
        _ => scope.binary(&[value; 70]),
    }
}

impl<'h> Model<'h> {
    fn same_key(&self, left: Term<'_>, right: Term<'_>) -> bool {
        match self.kind {
            TableKind::OrderedSet => left.arithmetic_cmp(right).unwrap().is_eq(),
            _ => left == right,
        }
    }

    fn matching(&self, key: Term<'h>) -> Vec<[Term<'h>; 3]> {
        self.rows.iter().copied().filter(|row| self.same_key(row[1], key)).collect()
    }

    fn remove(&mut self, doomed: &[[Term<'h>; 3]]) -> usize {
        let before = self.rows.len();
        self.rows.retain(|row| !doomed.contains(row));
        before - self.rows.len()
    }

    fn insert(&mut self, row: [Term<'h>; 3]) {
        match self.kind {
            TableKind::Bag if self.rows.contains(&row) => return,
            TableKind::Bag | TableKind::DuplicateBag => {}
            _ => _ = self.remove(&self.matching(row[1])),
        }
        self.rows.push(row);
    }

    fn perform(
        &mut self,
        scope: &Scope<'h>,
        table: &Table,
        [operation, number, value]: [u8; 3],
    ) -> Result<()> {
        let (key, tag) = (key(scope, number)?, scope.term(f64::from(value / 2 % 2))?);
        let (row, found) = ([Term::from(value % 2), key, tag], self.matching(key));
        let list = scope.list_from_iter(found.iter().map(|row| scope.tuple(row)))?;
        let is_set = matches!(self.kind, TableKind::Set | TableKind::OrderedSet);
        assert_eq!(table.lookup(scope, key)?, list);
        assert_eq!(table.contains_key(key)?, !found.is_empty());
        match operation % 12 {
            0 => assert_eq!(table.delete(key)?, self.remove(&found)),
            1 => assert_eq!(table.delete_row(scope.tuple(&row)?)?, self.remove(&[row])),
            2 => assert_eq!((table.take(scope, key)?, self.remove(&found)), (list, found.len())),
            3 => {
                assert_eq!(table.insert_new(scope, scope.tuple(&row))?, found.is_empty());
                if found.is_empty() {
                    self.insert(row);
                }
            }
            4 => {
                let rows = [row, [row[0], self::key(scope, value)?, tag]];
                table.insert_all(scope, rows.map(|row| scope.tuple(&row)))?;
                rows.into_iter().for_each(|row| self.insert(row));
            }
            5 | 6 if is_set => {
                let (default, step) =
                    ((operation % 12 == 5).then_some(row), i128::from(value) << (value % 64));
                let tuple =
                    default.map(|[count, _, tag]| scope.tuple(&[count, tag, tag])).transpose()?;
                let counted =
                    table.update_counter(scope, key, CounterUpdate::new(0, step), tuple)?;
                let before = found.first().copied().or(default);
                assert_eq!(counted.is_some(), before.is_some());
                if let Some([count, key, tag]) = before {
                    let sum = scope.term(count.to::<i128>()? + step)?;
                    assert_eq!(counted, Some(sum));
                    self.insert([sum, key, tag]);
                }
            }
            7 if is_set => {
                assert_eq!(table.update_element(scope, key, 2, value, None)?, !found.is_empty());
                found
                    .into_iter()
                    .for_each(|[count, key, _]| self.insert([count, key, value.into()]));
            }
            _ => {
                table.insert(scope, scope.tuple(&row))?;
                self.insert(row);
            }
        }
        assert_eq!(table.len(), self.rows.len());
        Ok(())
    }

    fn agrees(&mut self, scope: &Scope<'h>, table: &Table) -> Result<()> {
        let rows =
            |terms: Vec<Term<'h>>| Vec::from_iter(terms.iter().map(|row| row.as_array().unwrap()));
        let mut listed = rows(table.to_list(scope)?.elements().collect());
        let mut walked = rows(table.rows().map(|row| scope.term(&row?)).collect::<Result<_>>()?);
        if self.kind == TableKind::OrderedSet {
            self.rows.sort_by(|a, b| a[1].arithmetic_cmp(b[1]).unwrap());
            let down =
                rows(table.rows_reversed().map(|row| scope.term(&row?)).collect::<Result<_>>()?);
            assert!(down.iter().rev().eq(&self.rows));
        } else {
            // The sort is stable, so it keeps the order of one key's rows.
            for rows in [&mut self.rows, &mut listed, &mut walked] {
                rows.sort_by_key(|row| row[1]);
            }
        }
        assert_eq!((&listed, &walked), (&self.rows, &self.rows));
        Ok(())
    }
}

#[test]
fn every_kind_of_table_does_what_the_model_does() {
    fn property(kind: u8, steps: Vec<(u8, u8, u8)>) -> Result<()> {
        let kind = KINDS[usize::from(kind) % KINDS.len()];
        let options = TableOptions::default().kind(kind).key_index(1);
        let (table, mut process) = table_with(RuntimeOptions::default(), options);
        process.enter(|scope| -> Result<()> {
            let mut model = Model { kind, rows: Vec::new() };
            let (before, during) = steps.split_at(steps.len() / 2);
            before.iter().try_for_each(|&step| model.perform(scope, &table, step.into()))?;

            let (mut staying, mut seen) =
                (Vec::from_iter(model.rows.iter().map(|row| row[1])), Vec::new());
            let mut during = during.iter();
            while let Some(key) = table.next_key(scope, seen.last().copied())? {
                assert!(!model.matching(key).is_empty());
                assert!(!seen.iter().any(|&earlier| model.same_key(earlier, key)));
                seen.push(key);
                if let Some(&step) = during.next() {
                    model.perform(scope, &table, step.into())?;
                    staying.retain(|&key| !model.matching(key).is_empty());
                }
            }
            assert!(
                staying.iter().all(|&key| seen.iter().any(|&other| model.same_key(key, other)))
            );
            model.agrees(scope, &table)?;
            model.rows.iter().try_for_each(|row| table.delete(row[1]).map(drop))
        })?;
        assert_eq!((table.len(), table.bytes()), (0, 0));
        process.verify()
    }
    testkit::check(60, 250, property as fn(_, _) -> _);
}
