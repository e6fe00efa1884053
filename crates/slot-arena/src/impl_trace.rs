//! The macro that writes [`Trace`](crate::Trace).

/// Implements [`Trace`](crate::Trace) for a struct or an enum, from a pattern of its fields.
///
/// Each field that the pattern names is traced, and its owned bytes are counted. `_` and `..`
/// skip fields, as in any pattern. Without `..`, a field or variant that is added to the type
/// but not here is a compile error.
///
/// ```
/// use std::time::Instant;
/// use slot_arena::{Handle, impl_trace};
///
/// struct Table { rows: Vec<Value>, made: Instant }
/// impl_trace!(struct Table { rows, made: _ });
///
/// enum Value { Nil, Time(Instant), Table(Handle<Table>), Row { table: Handle<Table>, at: usize } }
/// impl_trace!(enum Value { Nil, Time(_), Table(table), Row { table, .. } });
///
/// struct Pair<A, B>(A, B);
/// impl_trace!(struct Pair<A, B>(first, second));
///
/// struct Plain { when: Instant }
/// impl_trace!(struct Plain { .. });
/// ```
#[macro_export]
macro_rules! impl_trace {
    (struct $name:ident $(<$($generic:ident),+>)? $(($($tuple:tt)*))? $({$($named:tt)*})?) => {
        $crate::impl_trace!(@impl $name [$($($generic)+)?]
            [Self $(($($tuple)*))? $({$($named)*})?] [$($($tuple)*)? $($($named)*)?]);
    };
    (enum $name:ident $(<$($generic:ident),+>)? {
        $($variant:ident $(($($tuple:tt)*))? $({$($named:tt)*})?),+ $(,)?
    }) => {
        $crate::impl_trace!(@impl $name [$($($generic)+)?] $(
            [Self::$variant $(($($tuple)*))? $({$($named)*})?] [$($($tuple)*)? $($($named)*)?]
        )+);
    };

    (@impl $name:ident [$($generic:ident)*] $([$pattern:pat] [$($fields:tt)*])+) => {
        impl<$($generic: $crate::Trace + 'static),*> $crate::Trace for $name<$($generic),*> {
            #[inline]
            fn trace(&self, _tracer: &mut $crate::Tracer<'_>) {
                match self {
                    $($pattern => { $crate::impl_trace!(@fields [trace _tracer] [] $($fields)*); })+
                }
            }

            #[inline]
            fn owned_bytes(&self) -> usize {
                match self {
                    $($pattern => $crate::impl_trace!(@fields [bytes] [] $($fields)*),)+
                }
            }
        }
    };

    // Gathers the names that a pattern binds, then does one job with them.
    (@fields $job:tt $found:tt $($field:ident :)? _ $(, $($rest:tt)*)?) => {
        $crate::impl_trace!(@fields $job $found $($($rest)*)?)
    };
    (@fields $job:tt $found:tt .. $(, $($rest:tt)*)?) => {
        $crate::impl_trace!(@fields $job $found $($($rest)*)?)
    };
    (@fields $job:tt [$($found:ident)*] $field:ident $(, $($rest:tt)*)?) => {
        $crate::impl_trace!(@fields $job [$($found)* $field] $($($rest)*)?)
    };
    (@fields [trace $tracer:ident] [$($found:ident)*]) => {
        $($crate::Trace::trace($found, $tracer);)*
    };
    (@fields [bytes] [$($found:ident)*]) => {
        0usize $(.saturating_add($crate::Trace::owned_bytes($found)))*
    };
}
